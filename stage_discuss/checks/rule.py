"""What a rule is, what it is given, and what it yields. A rule is a function with `@rule`."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from stage_discuss.checks.findings import Finding
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.sealing.baseline import Baseline, Violation
from stage_discuss.store.settings import Level, Levels


class RuleContext(NamedTuple):
    """A discussion, its baseline, and the options that it is checked with."""

    path: str  # from the repository root
    discussion: Discussion
    baseline: Baseline
    violations: Sequence[Violation] = ()
    required_sections: Sequence[str] = ()  # by the discussion's mode
    show_all: bool = False
    base: str | None = None  # the `--base` that the baseline comes from
    is_new_reply: bool = False  # `add` is checking the last round, so stricter rules may apply

    @property
    def sealed_count(self) -> int:
        return self.baseline.sealed_count(self.discussion)

    @property
    def rounds_to_warn_about(self) -> Sequence[Round]:
        """Return the unsealed round, if there is one; with `show_all`, every round.

        Nobody can act on a warning about a sealed round, so it is shown only on request.
        """
        if self.show_all:
            return self.discussion.rounds
        return self.discussion.rounds[self.sealed_count :]

    def command(self, name: str, *options: str) -> str:
        """Write a command on this discussion, in backticks, for a message."""
        words = ["discuss", name, shell_word(self.path), *options]
        if self.base and name in ("restore", "waive"):
            words += ["--base", shell_word(self.base)]
        return f"`{' '.join(words)}`"

    def waive_command(self, rule: str, number: int) -> str:
        return self.command("waive", f"--rule {rule} --round {number} --reason TEXT")


class Surroundings(NamedTuple):
    """The facts about the files around a discussion, which the caller has looked up."""

    file_name: str
    open_twin: str = ""  # another open file on the same topic
    is_unignored: bool = False  # git should ignore it, but does not
    is_tracked: bool = False
    missing_record: tuple[int, str] | None = None  # the line and the target of its link
    broken_citations: Sequence[tuple[int, str]] = ()  # each line, and what is wrong


class Fault(NamedTuple):
    """What a rule yields: a place, what is wrong there, and how to fix it."""

    line: int  # from 0
    problem: str
    fix: str
    round: int = 0  # a position; 0 when it is not about one round
    detail: str = ""


class Rule(NamedTuple):
    """One check, with its level and its traits."""

    name: str
    level: Level
    check: Callable[[Any], Iterator[Fault]]  # its docstring is the rule's manual
    on_surroundings: bool = False  # it is given `Surroundings`, and not a `RuleContext`
    waivable: bool = True  # `discuss waive` can excuse it in one round
    fixable: bool = False  # `discuss lint --fix` fixes it
    forceable: bool = False  # `discuss add --force` accepts it
    blocks_new_rounds: bool = False  # unless its error is in the unsealed round
    blocks_recording: bool = False  # it is unclear which round this is, so it is not recorded
    fixed_outside_round: bool = False  # the header or a later round fixes it, without a waiver
    needs_whole_round: bool = False  # a repair must send the whole round again
    hides: tuple[str, ...] = ()  # rules that would only repeat this finding in the same round

    @property
    def manual(self) -> str:
        """Return the rule's manual: a summary line, a bad sample and a good one."""
        return inspect.getdoc(self.check) or ""

    def level_in(self, levels: Levels) -> Level:
        return levels.get(self.name, self.level)

    def findings(
        self, given: RuleContext | Surroundings, path: str, levels: Levels
    ) -> list[Finding]:
        """Run the rule on one file, unless it is turned off."""
        level = self.level_in(levels)
        faults = () if level == "off" else self.check(given)
        return [
            Finding(
                path,
                fault.line + 1,
                1,
                self.name,
                level,
                fault.problem,
                fault.fix,
                fault.round,
                fault.detail,
            )
            for fault in faults
        ]


def rule(
    name: str, level: Level, **traits: Any
) -> Callable[[Callable[[Any], Iterator[Fault]]], Rule]:
    """Make a function a rule. `traits` are the further fields of `Rule`."""
    return lambda check: Rule(name, level, check, **traits)
