"""Every rule, by its public name. A rule's function is loaded only when it is run."""

from collections.abc import Callable, Iterator, Mapping
from importlib import import_module
from typing import Any, NamedTuple


class Fault(NamedTuple):
    """What a rule yields. `line` counts from 0; `round` is a position, 0 for none."""

    line: int
    problem: str
    fix: str
    round: int = 0
    detail: str = ""


class Finding(NamedTuple):
    """A fault with its file, rule and level. `line` and `column` count from 1."""

    path: str
    line: int
    column: int
    rule: str
    severity: str
    problem: str
    fix: str
    round: int = 0
    detail: str = ""

    @property
    def message(self) -> str:
        return f"{self.problem} {self.fix}" + (f"\n{self.detail}" if self.detail else "")

    @property
    def is_error(self) -> bool:
        return self.severity == "error"


class Rule(NamedTuple):
    name: str
    level: str
    module: str
    fixable: bool = False

    @property
    def check(self) -> Callable[[Any], Iterator[Fault]]:
        """The rule's generator. Its docstring is the rule's manual."""
        module = import_module(f"stage_discuss.rules.{self.module}")
        function: Callable[[Any], Iterator[Fault]] = getattr(module, self.name.replace("-", "_"))
        return function

    def findings(self, subject: object, path: str, levels: Mapping[str, str]) -> list[Finding]:
        level = levels.get(self.name, self.level)
        faults = () if level == "off" else self.check(subject)
        return [Finding(path, f.line + 1, 1, self.name, level, *f[1:]) for f in faults]


RULES = {
    rule.name: rule
    for rule in (
        Rule("header", "error", "shape"),
        Rule("round-number", "error", "shape"),
        Rule("signature", "error", "shape"),
        Rule("hidden-round", "error", "shape"),
        Rule("empty-round", "error", "shape"),
        Rule("placeholder", "error", "shape"),
        Rule("duplicate-point", "error", "argument"),
        Rule("unknown-point", "error", "argument"),
        Rule("stance", "error", "argument"),
        Rule("unanswered-point", "error", "argument"),
        Rule("missing-section", "error", "shape"),
        Rule("append-only", "error", "past"),
        Rule("conclusion", "error", "past"),
        Rule("blank-round", "warning", "shape"),
        Rule("broken-link", "warning", "place"),
        Rule("mixed-stance", "warning", "argument"),
        Rule("missing-evidence", "warning", "argument"),
        Rule("broken-evidence", "warning", "place"),
        Rule("restated-point", "warning", "argument"),
        Rule("point-order", "warning", "argument"),
        Rule("date-order", "warning", "shape"),
        Rule("unlisted-participant", "warning", "shape", fixable=True),
        Rule("not-ignored", "warning", "place", fixable=True),
        Rule("file-name", "warning", "place"),
    )
}
