"""What a rule is, and what it finds."""

from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Generic, Literal, NamedTuple, TypeVar

if TYPE_CHECKING:  # the hook prints cached findings without loading the model
    from stage_discuss.rules.context import RuleContext  # noqa: F401

Level = Literal["error", "warning", "off"]
Levels = Mapping[str, Level]  # from the settings, by rule name

Input = TypeVar("Input")


class Fault(NamedTuple):
    """What a rule yields: a place, what is wrong there, and how to fix it."""

    line: int  # from 0
    problem: str
    fix: str
    round: int = 0  # a position; 0 when it is not about one round
    detail: str = ""


class Finding(NamedTuple):
    """A fault with its file, rule and level."""

    path: str
    line: int  # from 1
    column: int
    rule: str
    severity: Level
    problem: str
    fix: str
    round: int = 0
    detail: str = ""
    in_unsealed: bool = False  # it is in the unsealed round, whose writer can still fix it

    @property
    def message(self) -> str:
        if self.detail:
            return f"{self.problem} {self.fix}\n{self.detail}"
        return f"{self.problem} {self.fix}"

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


class Rule(Generic[Input]):
    """One check, with its name, its level and its traits.

    A subclass sets `name` and `level`, and writes `check`. Its docstring is its manual.
    """

    name: str
    level: Level
    # `discuss waive` can excuse it in one round.
    waivable = True
    # `discuss lint --fix` fixes it.
    fixable = False
    # `discuss add --force` accepts it.
    forceable = False
    # No round can be added while the file has this error outside its unsealed round.
    blocks_file = False
    # It is not clear which round this is, so the round is not recorded until it is fixed.
    blocks_recording = False
    # It is fixed in the header or by a later round, so a sealed round needs no waiver for it.
    fixed_outside_round = False
    # A repair must send the whole round again, and not only some lines.
    needs_whole_round = False
    # The names of rules that would only repeat this finding in the same round.
    hides: tuple[str, ...] = ()

    def check(self, context: Input, /) -> Iterator[Fault]:
        raise NotImplementedError

    def level_in(self, levels: Levels) -> Level:
        """Its level under some settings, which may leave it at the default."""
        return levels.get(self.name, self.level)

    def findings(self, context: Input, path: str, levels: Levels) -> list[Finding]:
        """Run the rule on one file, unless it is turned off."""
        level = self.level_in(levels)
        if level == "off":
            return []
        return [
            Finding(
                path=path,
                line=fault.line + 1,
                column=1,
                rule=self.name,
                severity=level,
                problem=fault.problem,
                fix=fault.fix,
                round=fault.round,
                detail=fault.detail,
            )
            for fault in self.check(context)
        ]


class TextRule(Rule["RuleContext"]):
    """A rule about what a discussion says."""


def error_lines(errors: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(
        f"{error.path}:{error.line}:{error.column}: error[{error.rule}] {error.message}"
        for error in errors
    )
