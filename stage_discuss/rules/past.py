"""Rules about what must not change: sealed rounds, also in a merge, and an ended discussion."""

from collections.abc import Iterator, Sequence

from stage_discuss.markdown.text import has_words
from stage_discuss.protocol.append_only import APPEND_ONLY, Violation
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.rule import Fault, TextRule

_MOST_SHOWN_LINES = 30
_MOST_COMPARED_LINES = 500  # difflib takes quadratic time
_LONGEST_LINE = 400


class AppendOnly(TextRule):
    """A sealed round was changed, moved or deleted; or an unsealed one deleted or re-signed.

    Bad:
        (in Round 1, after it was handed off)
        - P1: Entries may outlive a deploy.
    Good:
        (in a new round)
        - P1 withdraw: they may, but I cannot show that they do.
    """

    name = APPEND_ONLY
    level = "error"
    blocks_file = True
    fixed_outside_round = True

    def check(self, context: RuleContext) -> Iterator[Fault]:
        gone = [violation for violation in context.violations if violation.kind == "gone"]
        others = [violation for violation in context.violations if violation.kind != "gone"]
        if context.discussion.hidden and others:
            gone = []  # the change only hides them
        was_wiped = bool(gone) and context.discussion.context is None

        for violation in others:
            if violation.now:
                yield self._changed_round(context, violation, violation.now)
            elif not was_wiped:
                yield self._changed_context(context, violation)
        if gone:
            yield self._gone_rounds(context, gone)

    def _changed_round(self, context: RuleContext, violation: Violation, now: Round) -> Fault:
        """Describe a recorded round that was moved, changed or signed anew."""
        recorded = violation.recorded
        name = f"Round {recorded.number}"
        fix = self._fix(context, violation)
        if violation.kind == "moved":
            return Fault(now.start, f"{name} was moved, or a round was put above it.", fix)

        if recorded.sealed:
            problem = f"{name} changed after it was sealed."
        elif now.position < len(context.discussion.rounds):
            problem = (
                f"{name} changed since it was last checked, and another round now follows it, "
                "so either writer may have changed it."
            )
        else:
            problem = f"{name} was signed by {recorded.signer}, and is now signed by someone else."
        line = now.start + (first_different_line(recorded.text, now.text) or 0)
        return Fault(line, problem, fix, detail=describe_difference(recorded.text, now.text))

    def _changed_context(self, context: RuleContext, violation: Violation) -> Fault:
        section = context.discussion.context
        return Fault(
            section.start if section else 0,
            "The Context section changed after it was sealed with Round 1.",
            self._fix(context, violation),
            detail=describe_difference(violation.recorded.text, context.discussion.body(section)),
        )

    def _gone_rounds(self, context: RuleContext, gone: Sequence[Violation]) -> Fault:
        numbers = ", ".join(str(violation.recorded.number) for violation in gone)
        subject = f"Round {numbers} is" if len(gone) == 1 else f"Rounds {numbers} are"
        lost_text = "\n".join(violation.recorded.text for violation in gone)
        rounds_up_to_it = context.discussion.rounds[: gone[0].position]
        return Fault(
            rounds_up_to_it[-1].start if rounds_up_to_it else 0,
            f"{subject} gone, or signed by someone else.",
            self._fix(context, gone[0]),
            detail=describe_difference(lost_text, ""),
        )

    def _fix(self, context: RuleContext, violation: Violation) -> str:
        restore = context.command("restore")
        waive = context.waive_command(self.name, violation.recorded.number)
        return (
            f"To put the recorded text back and keep newer rounds, run {restore}. "
            f"To keep the change, run {waive}."
        )


class MergeConflict(TextRule):
    """Git left conflict markers in the file, as when two branches each add a round.

    Bad:
        <<<<<<< HEAD
        - P1 agree: the key holds no version.
        =======
        - P1 hold: I need the deploy log first.
        >>>>>>> main
    Good:
        - P1 agree: the key holds no version.
    """

    name = "merge-conflict"
    level = "error"
    waivable = False
    blocks_file = True
    fixed_outside_round = True

    def check(self, context: RuleContext) -> Iterator[Fault]:
        if conflict := context.conflict:
            fix = f"To keep the rounds of both sides, run {context.command('restore')}."
            yield Fault(conflict.line, "Git left a merge conflict here.", fix)


class Conclusion(TextRule):
    """An ended discussion has no link to its record, no summary, or a round after its end.

    Bad:
        - Status: settled
    Good:
        - Status: settled
        - Promoted to: ../DESIGN.md
    """

    name = "conclusion"
    level = "error"
    fixed_outside_round = True

    def check(self, context: RuleContext) -> Iterator[Fault]:
        discussion = context.discussion
        if discussion.is_open:
            return
        header = discussion.header
        status_line = header.all("status")[0].start
        reopen = context.command("reopen")

        if header.status == "settled" and not header.record:
            problem = "The discussion is settled, but has no link to a record."
            fix = f"Add `- Promoted to: <link>`, or run {reopen} and then promote it."
            yield Fault(status_line, problem, fix)
        if header.status == "closed" and not _has_closing_summary(discussion):
            problem = "The discussion is closed without a summary of its open points."
            fix = f"Write one under the header, or run {reopen} and then close it."
            yield Fault(status_line, problem, fix)

        ended_after = context.baseline.ended_after
        if ended_after is not None and len(discussion.rounds) > ended_after:
            late = discussion.rounds[ended_after]
            problem = f"Round {late.number} was added after the discussion was {header.status}."
            fix = f"To keep it, run {reopen}. To remove it, run {context.command('undo')}."
            yield Fault(late.start, problem, fix, late.position)


def _has_closing_summary(discussion: Discussion) -> bool:
    """Whether there is a summary. Any text above the rounds will do, apart from the Context."""
    texts = [discussion.header.below]
    for field in discussion.header.fields:
        if "open" in field.key or field.key == "summary":
            texts.append(field.value)
    context = discussion.context
    for section in discussion.sections:
        is_in_context = context is not None and context.start <= section.start < context.end
        if not is_in_context:
            texts.append(discussion.body(section))
    return any(map(has_words, texts))


def describe_difference(old: str, new: str) -> str:
    """The removed and the added lines, each behind `-` or `+`."""
    from difflib import unified_diff

    before = _lines(old)
    after = _lines(new)
    start = first_different_line(old, new)
    if start is None:
        start = min(len(before), len(after))
    window = slice(start, start + _MOST_COMPARED_LINES)
    diff = list(unified_diff(before[window], after[window], n=0, lineterm=""))

    changes = [line for line in diff[2:] if not line.startswith("@@")]  # two lines name the files
    shown = [_shortened(line) for line in changes[:_MOST_SHOWN_LINES]]
    if len(changes) > _MOST_SHOWN_LINES:
        shown.append("… and more")
    return "\n".join(shown)


def first_different_line(old: str, new: str) -> int | None:
    """The first line on which two texts differ; None when they match as far as both go."""
    for number, (before, after) in enumerate(zip(_lines(old), _lines(new), strict=False)):
        if before != after:
            return number
    return None


def _lines(text: str) -> list[str]:
    if not text:
        return []
    return [line.rstrip() for line in text.split("\n")]


def _shortened(line: str) -> str:
    if len(line) < _LONGEST_LINE:
        return line
    return f"{line[:_LONGEST_LINE]}…"
