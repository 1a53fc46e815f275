"""Rules about raising points."""

from collections.abc import Iterator

from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.citations import has_evidence, is_unverified
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Entry, Round
from stage_discuss.protocol.parse.labels import read_label
from stage_discuss.protocol.similarity import find_restatements
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.rule import Fault, TextRule


class DuplicatePoint(TextRule):
    """An ID is raised twice, or a point has no ID.

    Bad:
        ### New points
        - P1: Put the build id in the key. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """

    name = "duplicate-point"
    level = "error"

    def check(self, context: RuleContext) -> Iterator[Fault]:
        discussion = context.discussion
        free_id = discussion.next_id
        for round_ in discussion.rounds:
            for entry in self._uncounted_points(round_):
                fix = f"Write it as `- P{free_id}: …`."
                yield Fault(entry.start, self._problem(discussion, entry), fix, round_.position)
                free_id += 1

    def _uncounted_points(self, round_: Round) -> list[Entry]:
        skipped = {point.line for point in round_.points} | set(round_.placeholders)
        return [
            entry
            for entry in round_.entries
            if entry.kind == "point" and entry.start not in skipped
        ]

    def _problem(self, discussion: Discussion, entry: Entry) -> str:
        if entry.ids is None:
            return f"The point `{shorten(entry.text, 40)}` has no ID."
        first = discussion.points[entry.ids.first]
        number = discussion.number_of(first.round)
        return f"The new point takes {first.id}, which Round {number} already used."


class MissingEvidence(TextRule):
    """A point has neither evidence nor the mark `unverified — presumed`.

    Bad:
        ### New points
        - P2: Put the build id in the key.
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """

    name = "missing-evidence"
    level = "warning"

    def check(self, context: RuleContext) -> Iterator[Fault]:
        fix = "Add `evidence: …`, or mark it `unverified — presumed`."
        for round_ in context.rounds_to_warn_about:
            if round_.signer.is_user:
                continue
            for point in round_.points:
                if not has_evidence(point.text) and not is_unverified(point.text):
                    yield Fault(point.line, f"{point.id} has no evidence.", fix, round_.position)


class RestatedPoint(TextRule):
    """A new point has nearly the same words as an earlier one, and does not say it replaces it.

    Bad:
        ### New points
        - P2: The entries outlive a deploy. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Sessions share the same store. — evidence: unverified — presumed
    """

    name = "restated-point"
    level = "warning"

    def check(self, context: RuleContext) -> Iterator[Fault]:
        discussion = context.discussion
        new = {point.number for round_ in context.rounds_to_warn_about for point in round_.points}
        for point, earlier in find_restatements(list(discussion.points.values()), new):
            if earlier.number in read_label(point.text).replaces:
                continue  # an amendment is meant to be close to what it replaces
            seen = discussion.rounds[point.round - 1].seen
            if earlier.round <= seen or earlier.round == point.round:
                problem = f"{point.id} says the same as {earlier.id}."
                yield Fault(point.line, problem, f"Answer {earlier.id} instead.", point.round)


class PointOrder(TextRule):
    """The IDs of new points skip a number, or run backwards.

    Bad:
        ### New points
        - P5: Put the build id in the key. — evidence: unverified — presumed
    Good:
        ### New points
        - P2: Put the build id in the key. — evidence: unverified — presumed
    """

    name = "point-order"
    level = "warning"

    def check(self, context: RuleContext) -> Iterator[Fault]:
        checked = {round_.position for round_ in context.rounds_to_warn_about}
        previous = 0
        highest = 0
        for point in context.discussion.points.values():
            if point.round in checked and point.number not in (previous + 1, highest + 1):
                problem = f"This is {point.id}, but P{highest + 1} comes next."
                yield Fault(point.line, problem, "Number new points in order.", point.round)
            previous = point.number
            highest = max(highest, point.number)
