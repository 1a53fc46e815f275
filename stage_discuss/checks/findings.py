"""What checking gives back: findings, and the report of `lint`."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from stage_discuss.store.settings import Level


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


class Report(NamedTuple):
    findings: list[Finding]
    unreadable: list[str]  # why a discussion could not be checked
    remarks: list[str]
    roots: dict[str, Path]  # for each finding's path, the root that it is relative to


def error_lines(errors: Iterable[Finding]) -> tuple[str, ...]:
    return tuple(
        f"{error.path}:{error.line}:{error.column}: error[{error.rule}] {error.message}"
        for error in errors
    )
