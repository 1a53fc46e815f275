"""Rules about points, and the responses to them."""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.checks.rule import Fault, RuleContext, rule
from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.citations import has_evidence, is_unverified
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import Entry, Response, ResponseFault, Round, id_list
from stage_discuss.protocol.similarity import find_restatements
from stage_discuss.protocol.succession import read_label
from stage_discuss.protocol.turns import Gap, find_gaps


@rule("duplicate-point", "error")
def check_duplicate_point(context: RuleContext) -> Iterator[Fault]:
    """An ID is raised twice, or a point has no ID.

    Bad:
        ### New points
        - P1: Put the build id in the key. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """
    discussion = context.discussion
    free_id = discussion.next_id
    for round_ in discussion.rounds:
        for entry in _uncounted_points(round_):
            fix = f"Write it as `- P{free_id}: …`."
            yield Fault(entry.start, _problem(discussion, entry), fix, round_.position)
            free_id += 1


def _uncounted_points(round_: Round) -> list[Entry]:
    skipped = {point.line for point in round_.points} | set(round_.placeholders)
    return [
        entry for entry in round_.entries if entry.kind == "point" and entry.start not in skipped
    ]


def _problem(discussion: Discussion, entry: Entry) -> str:
    if entry.ids is None:
        return f"The point `{shorten(entry.text, 40)}` has no ID."
    first = discussion.points[entry.ids.first]
    number = discussion.number_of(first.round)
    return f"The new point takes {first.id}, which Round {number} already used."


@rule("missing-evidence", "warning")
def check_missing_evidence(context: RuleContext) -> Iterator[Fault]:
    """A point has neither evidence nor the mark `unverified — presumed`.

    Bad:
        ### New points
        - P2: Put the build id in the key.
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """
    fix = "Add `evidence: …`, or mark it `unverified — presumed`."
    for round_ in context.rounds_to_warn_about:
        if round_.signer.is_user:
            continue
        for point in round_.points:
            if not has_evidence(point.text) and not is_unverified(point.text):
                yield Fault(point.line, f"{point.id} has no evidence.", fix, round_.position)


@rule("restated-point", "warning")
def check_restated_point(context: RuleContext) -> Iterator[Fault]:
    """A new point has nearly the same words as an earlier one, and does not say it replaces it.

    Bad:
        ### New points
        - P2: The entries outlive a deploy. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Sessions share the same store. — evidence: unverified — presumed
    """
    discussion = context.discussion
    new = {point.number for round_ in context.rounds_to_warn_about for point in round_.points}
    for point, earlier in find_restatements(list(discussion.points.values()), new):
        if earlier.number in read_label(point.text).replaces:
            continue  # an amendment is meant to be close to what it replaces
        seen = discussion.rounds[point.round - 1].seen
        if earlier.round <= seen or earlier.round == point.round:
            problem = f"{point.id} says the same as {earlier.id}."
            yield Fault(point.line, problem, f"Answer {earlier.id} instead.", point.round)


@rule("point-order", "warning")
def check_point_order(context: RuleContext) -> Iterator[Fault]:
    """The IDs of new points skip a number, or run backwards.

    Bad:
        ### New points
        - P5: Put the build id in the key. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """
    checked = {round_.position for round_ in context.rounds_to_warn_about}
    previous = 0
    highest = 0
    for point in context.discussion.points.values():
        if point.round in checked and point.number not in (previous + 1, highest + 1):
            problem = f"This is {point.id}, but P{highest + 1} comes next."
            yield Fault(point.line, problem, "Number new points in order.", point.round)
        previous = point.number
        highest = max(highest, point.number)


@rule("unknown-point", "error", needs_whole_round=True)
def check_unknown_point(context: RuleContext) -> Iterator[Fault]:
    """A round answers a point that does not exist, or that its writer could not see.

    Bad:
        ### Responses
        - P7 agree: the key holds no version.
    Good:
        ### Responses
        - P1 agree: the key holds no version.
    """
    for group in _faulty_responses(context.discussion):
        first = group[0]
        if first.fault != "unknown-point":
            continue
        number = context.discussion.number_of(first.round)
        ids = id_list(response.point for response in group)
        problem = f"Round {number} answers {ids}, but no round that it could see raised that."
        fix = "Correct the ID, or raise the point under `### New points`."
        yield Fault(first.line, problem, fix, first.round)


@rule("stance", "error")
def check_stance(context: RuleContext) -> Iterator[Fault]:
    """A response has no stance or no reason, or two responses contradict each other.

    Bad:
        ### Responses
        - P1 noted.
    Good:
        ### Responses
        - P1 hold: I need the deploy log first.
    """
    for group in _faulty_responses(context.discussion):
        first = group[0]
        if first.fault != "unknown-point":
            problem, fix = _explain(context.discussion, group)
            yield Fault(first.line, problem, fix, first.round)


def _explain(discussion: Discussion, group: Sequence[Response]) -> tuple[str, str]:
    """Word the problem and the fix, for responses that share one fault."""
    first = group[0]
    ids = id_list(response.point for response in group)
    phrase = shorten(first.phrase, 40)
    verbs = "agree, refute or hold"
    if discussion.points[first.point].author == first.who:
        verbs = "maintain, withdraw or hold"

    if first.fault == "contradiction":
        return f"{ids} is answered twice, with different stances.", "Keep one."
    if first.fault == "no-reason":
        return f"{ids} has no reason.", f"Write `- {ids} {phrase}: <reason>`."
    if first.fault == "not-author":
        return f"{ids}: only a point's author can say `{phrase}`.", f"Use {verbs}."
    fix = f"Write {verbs} right after the ID, then a colon and the reason."
    if phrase:
        return f"{ids}: `{phrase}` is not a stance.", fix
    return f"{ids} has no stance.", fix


def _faulty_responses(discussion: Discussion) -> Iterator[list[Response]]:
    """Yield the faulty responses, grouped by line, so that `P1, P2 noted` is one finding."""
    for round_ in discussion.rounds:
        groups: dict[tuple[int, ResponseFault], list[Response]] = {}
        for response in round_.responses:
            if response.fault and response.line not in round_.placeholders:
                groups.setdefault((response.line, response.fault), []).append(response)
        yield from groups.values()


@rule("unanswered-point", "error", forceable=True, fixed_outside_round=True)
def check_unanswered_point(context: RuleContext) -> Iterator[Fault]:
    """A round takes no stance on a point that its writer had to answer.

    Bad:
        ### Questions for the other side
        - Which deploys do you mean?
    Good:
        ### Responses
        - P1 hold: which deploys do you mean?
    """
    for gap in find_gaps(context.discussion, strict=context.is_new_reply):
        round_ = gap.round
        ids = id_list(gap.points)
        problem = f"{round_.signer} left {ids} unanswered in Round {round_.number}."
        if in_prose := _mentioned_in_prose(context.discussion, gap):
            problem += (
                f" A stance on {id_list(in_prose)} is only in prose, where it does not count."
            )
        yield Fault(round_.start, problem, _how_to_answer(context, gap), round_.position)


def _how_to_answer(context: RuleContext, gap: Gap) -> str:
    if gap.round.position > context.sealed_count:
        return f"Add a line for each under Responses: `- P{gap.points[0]} <stance>: <reason>`."
    handoff = context.command("handoff")
    waive = context.waive_command("unanswered-point", gap.round.number)
    return (
        f"They can answer in their next round, and {handoff} will ask them to. "
        f"To accept it as it is, run {waive}."
    )


def _mentioned_in_prose(discussion: Discussion, gap: Gap) -> list[int]:
    """List the unanswered points that a sentence names together with a verb, as a hint."""
    round_ = gap.round
    entry_lines = {line for entry in round_.entries for line in range(entry.start, entry.end)}
    mentioned: set[int] = set()
    for number in range(round_.start, round_.end):
        if number in entry_lines or number in discussion.code_lines:
            continue
        line = discussion.lines[number]
        if re.search(r"(?i)agree|refute|\bhold\b", line):
            mentioned.update(mentioned_points(line))
    return [number for number in gap.points if number in mentioned]


@rule("mixed-stance", "warning")
def check_mixed_stance(context: RuleContext) -> Iterator[Fault]:
    """The last round has a mixed answer. It counts as an answer, but never as agreement.

    Bad:
        ### Responses
        - P1 partly agree: only on the web tier.
    Good:
        ### Responses
        - P1 hold: true of the web tier; I have not checked the workers.
    """
    rounds = context.rounds_to_warn_about
    if not rounds:
        return
    for response in rounds[-1].responses:
        if response.is_qualified and not context.is_new_reply:
            continue  # older versions accepted these, and an upgrade must fail no stored round
        if response.stance == "mixed":
            problem = f"P{response.point} has a mixed answer, so it stays open."
            fix = "Use hold, and raise the disputed part as a new point."
            yield Fault(response.line, problem, fix, response.round)
