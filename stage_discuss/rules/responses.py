"""Rules about responding to points."""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import Response, ResponseFault, id_list
from stage_discuss.protocol.turns import Gap, find_gaps
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.rule import Fault, TextRule


class UnknownPoint(TextRule):
    """A round answers a point that does not exist, or that its writer could not see.

    Bad:
        ### Responses
        - P7 agree: the key holds no version.
    Good:
        ### Responses
        - P1 agree: the key holds no version.
    """

    name = "unknown-point"
    level = "error"
    needs_whole_round = True

    def check(self, context: RuleContext) -> Iterator[Fault]:
        for group in _faulty_responses(context.discussion):
            first = group[0]
            if first.fault != "unknown-point":
                continue
            number = context.discussion.number_of(first.round)
            ids = id_list(response.point for response in group)
            problem = f"Round {number} answers {ids}, but no round that it could see raised that."
            fix = "Correct the ID, or raise the point under `### New points`."
            yield Fault(first.line, problem, fix, first.round)


class StanceRule(TextRule):
    """A response has no stance or no reason, or two responses contradict each other.

    Bad:
        ### Responses
        - P1 noted.
    Good:
        ### Responses
        - P1 hold: I need the deploy log first.
    """

    name = "stance"
    level = "error"

    def check(self, context: RuleContext) -> Iterator[Fault]:
        for group in _faulty_responses(context.discussion):
            first = group[0]
            if first.fault != "unknown-point":
                problem, fix = self._explain(context.discussion, group)
                yield Fault(first.line, problem, fix, first.round)

    def _explain(self, discussion: Discussion, group: Sequence[Response]) -> tuple[str, str]:
        """The problem and the fix, for responses that share one fault."""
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
    """The responses that have a fault. Those of one line, such as `P1, P2 noted`, come together."""
    for round_ in discussion.rounds:
        groups: dict[tuple[int, ResponseFault], list[Response]] = {}
        for response in round_.responses:
            if response.fault and response.line not in round_.placeholders:
                groups.setdefault((response.line, response.fault), []).append(response)
        yield from groups.values()


class UnansweredPoint(TextRule):
    """A round takes no stance on a point that its writer had to answer.

    Bad:
        ### Questions for the other side
        - Which deploys do you mean?
    Good:
        ### Responses
        - P1 hold: which deploys do you mean?
    """

    name = "unanswered-point"
    level = "error"
    forceable = True
    fixed_outside_round = True

    def check(self, context: RuleContext) -> Iterator[Fault]:
        for gap in find_gaps(context.discussion, strict=context.is_new_reply):
            round_ = gap.round
            ids = id_list(gap.points)
            problem = f"{round_.signer} left {ids} unanswered in Round {round_.number}."
            if in_prose := self._mentioned_in_prose(context.discussion, gap):
                problem += (
                    f" A stance on {id_list(in_prose)} is only in prose, where it does not count."
                )
            yield Fault(round_.start, problem, self._fix(context, gap), round_.position)

    def _fix(self, context: RuleContext, gap: Gap) -> str:
        if gap.round.position > context.sealed_count:
            return f"Add a line for each under Responses: `- P{gap.points[0]} <stance>: <reason>`."
        handoff = context.command("handoff")
        waive = context.waive_command(self.name, gap.round.number)
        return (
            f"They can answer in their next round, and {handoff} will ask them to. "
            f"To accept it as it is, run {waive}."
        )

    def _mentioned_in_prose(self, discussion: Discussion, gap: Gap) -> list[int]:
        """The unanswered points that a sentence names together with a verb. It is only a hint."""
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


class MixedStance(TextRule):
    """The last round has a mixed answer. It counts as an answer, but never as agreement.

    Bad:
        ### Responses
        - P1 partly agree: only on the web tier.
    Good:
        ### Responses
        - P1 hold: true of the web tier; I have not checked the workers.
    """

    name = "mixed-stance"
    level = "warning"

    def check(self, context: RuleContext) -> Iterator[Fault]:
        rounds = context.rounds_to_warn_about
        if not rounds:
            return
        for response in rounds[-1].responses:
            if response.is_qualified and not context.is_new_reply:
                continue  # the rule may be set to "error", and this round may have passed it before
            if response.stance == "mixed":
                problem = f"P{response.point} has a mixed answer, so it stays open."
                fix = "Use hold, and raise the disputed part as a new point."
                yield Fault(response.line, problem, fix, response.round)
