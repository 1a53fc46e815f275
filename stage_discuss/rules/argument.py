"""Rules about points and the responses to them."""

import re
from collections.abc import Iterator

from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.citations import has_evidence, is_unverified
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Response, Round, id_list
from stage_discuss.protocol.similarity import find_restatements
from stage_discuss.protocol.turns import find_gaps
from stage_discuss.rules.registry import Fault
from stage_discuss.rules.subject import Subject


def duplicate_point(subject: Subject) -> Iterator[Fault]:
    """An ID raised twice, or a point without an ID.

    Bad:
        ### New points
        - P1: Put the build id in the key. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """
    discussion = subject.discussion
    free = discussion.next_id
    for round_ in discussion.rounds:
        counted = {point.line for point in round_.points}
        for entry in round_.entries:
            if (
                entry.kind != "point"
                or entry.start in counted
                or entry.start in round_.placeholders
            ):
                continue
            if entry.ids:
                first = discussion.points[entry.ids.first]
                where = f"Round {discussion.number_of(first.round)}"
                problem = f"The new point takes {first.id}, which is in use since {where}."
            else:
                problem = f"The point `{shorten(entry.text, 40)}` has no ID."
            yield Fault(entry.start, problem, f"Raise it as `- P{free}: …`.", round_.position)
            free += 1


def unknown_point(subject: Subject) -> Iterator[Fault]:
    """A response to a point that its round could not have seen.

    Bad:
        ### Responses
        - P7 agree: the key holds no version.
    Good:
        ### Responses
        - P1 agree: the key holds no version.
    """
    for round_, group in _faulty(subject.discussion):
        if group[0].fault == "unknown-point":
            ids = id_list(response.point for response in group)
            problem = f"Round {round_.number} answers {ids}, which it could not have seen."
            fix = "Correct the ID, or raise it under `### New points`."
            yield Fault(group[0].line, problem, fix, round_.position)


def stance(subject: Subject) -> Iterator[Fault]:
    """A response without a stance or a reason; two that contradict each other.

    Bad:
        ### Responses
        - P1 noted.
    Good:
        ### Responses
        - P1 hold: I need the deploy log first.
    """
    for round_, group in _faulty(subject.discussion):
        first, ids = group[0], id_list(response.point for response in group)
        own = (
            first.fault != "unknown-point"
            and subject.discussion.points[first.point].author == first.who
        )
        verbs = "maintain, withdraw or hold" if own else "agree, refute or hold"
        phrase = shorten(first.phrase, 40)
        messages = {
            "no-verb": (
                f"{ids} has no stance" + (f": `{phrase}` is none." if phrase else "."),
                f"Put {verbs} right after the ID, then a colon and the reason.",
            ),
            "not-author": (
                f"`{phrase}` on {ids} is no stance: only its author can withdraw or maintain it.",
                f"Use {verbs}.",
            ),
            "no-reason": (f"{ids} has no reason.", f"Write `- {ids} {phrase}: <reason>`."),
            "contradiction": (f"{ids} is answered twice, with different stances.", "Keep one."),
        }
        if first.fault in messages:
            yield Fault(first.line, *messages[first.fault], round_.position)


def _faulty(discussion: Discussion) -> Iterator[tuple[Round, list[Response]]]:
    """Faulty responses, those of one line together."""
    for round_ in discussion.rounds:
        groups: dict[tuple[int, str], list[Response]] = {}
        for response in round_.responses:
            if response.fault and response.line not in round_.placeholders:
                groups.setdefault((response.line, response.fault), []).append(response)
        yield from ((round_, group) for group in groups.values())


def unanswered_point(subject: Subject) -> Iterator[Fault]:
    """A gap in coverage: a round without a stance on a point that its signer owed.

    Bad:
        ### Questions for the other side
        - Which deploys do you mean?
    Good:
        ### Responses
        - P1 hold: which deploys do you mean?
    """
    for round_, missed in find_gaps(subject.discussion):
        problem = f"{round_.signer} left {id_list(missed)} unanswered in Round {round_.number}."
        if loose := _in_prose(subject.discussion, round_, missed):
            problem += f" A stance on {id_list(loose)} stands only in prose, which is not read."
        fix = f"Add a line for each under Responses: `- P{missed[0]} <stance>: <reason>`."
        if round_.position <= subject.sealed:
            fix = (
                f"Their next round mends it ({subject.command('handoff')} asks for it when "
                f"their turn comes), or {subject.waive('unanswered-point', round_.number)}."
            )
        yield Fault(round_.start, problem, fix, round_.position)


def _in_prose(discussion: Discussion, round_: Round, missed: list[int]) -> list[int]:
    entries = {line for entry in round_.entries for line in range(entry.start, entry.end)}
    named = {
        int(number)
        for at, line in enumerate(discussion.lines[round_.start : round_.end], round_.start)
        if at not in entries
        and at not in discussion.code_lines
        and re.search(r"(?i)agree|refute|\bhold\b", line)
        for number in re.findall(r"\bP(\d{1,9})\b", line)
    }
    return [number for number in missed if number in named]


def mixed_stance(subject: Subject) -> Iterator[Fault]:
    """A mixed answer in the last round. It is an answer, but never agreement.

    Bad:
        ### Responses
        - P1 partly agree: only on the web tier.
    Good:
        ### Responses
        - P1 hold: true of the web tier; I have not checked the workers.
    """
    for round_ in subject.advised[-1:]:
        for response in round_.responses:
            if response.stance == "mixed":
                problem = f"P{response.point} has a mixed answer, so it stays open."
                yield Fault(response.line, problem, "Split the point, or hold.", round_.position)


def missing_evidence(subject: Subject) -> Iterator[Fault]:
    """A point with neither evidence nor the mark `unverified — presumed`.

    Bad:
        ### New points
        - P2: Put the build id in the key.
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """
    for round_ in subject.advised:
        for point in () if round_.signer.is_user else round_.points:
            if not (has_evidence(point.text) or is_unverified(point.text)):
                fix = "Add `evidence: …`, or mark it `unverified — presumed`."
                yield Fault(point.line, f"{point.id} has no evidence.", fix, round_.position)


def restated_point(subject: Subject) -> Iterator[Fault]:
    """A new point in nearly an earlier one's words.

    Bad:
        ### New points
        - P2: The entries outlive a deploy. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Sessions share the same store. — evidence: unverified — presumed
    """
    rounds = subject.discussion.rounds
    new = {point.number for round_ in subject.advised for point in round_.points}
    for point, earlier in find_restatements(list(subject.discussion.points.values()), new):
        if earlier.round <= rounds[point.round - 1].seen or earlier.round == point.round:
            problem = f"{point.id} says what {earlier.id} says."
            yield Fault(point.line, problem, f"Answer {earlier.id} instead.", point.round)


def point_order(subject: Subject) -> Iterator[Fault]:
    """IDs that skip or run backwards.

    Bad:
        ### New points
        - P5: Put the build id in the key. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """
    advised = {round_.position for round_ in subject.advised}
    previous = highest = 0
    for point in subject.discussion.points.values():
        if point.round in advised and point.number not in (previous + 1, highest + 1):
            problem = f"{point.id} stands where P{highest + 1} should."
            yield Fault(point.line, problem, "Number new points in order.", point.round)
        previous, highest = point.number, max(highest, point.number)
