"""Findings as text, as JSON and as GitHub annotations."""

from typing import Any

from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.rules.registry import Finding

_COLOURS = {"error": "31", "warning": "33"}


def as_text(finding: Finding, path: str | None = None, colour: bool = False) -> str:
    """One line, and the lines of a difference behind a bar, where none can pass for a command."""
    label = f"{finding.severity}[{finding.rule}]"
    label = f"\x1b[{_COLOURS[finding.severity]}m{label}\x1b[0m" if colour else label
    place, message = (
        escape_controls(text).replace("\n", "\\n")
        for text in (path or finding.path, f"{finding.problem} {finding.fix}")
    )
    detail = "".join(
        f"\n    | {line}" for line in escape_controls(finding.detail).split("\n") if line
    )
    return f"{place}:{finding.line}:{finding.column}: {label} {message}{detail}"


def as_data(finding: Finding) -> dict[str, Any]:
    keys = ("path", "line", "column", "rule", "severity", "message")
    return {key: getattr(finding, key) for key in keys}


def as_annotation(finding: Finding) -> str:
    def escaped(text: str, more: str = "") -> str:
        return "".join(f"%{ord(c):02X}" if c in f"%\n{more}" else c for c in escape_controls(text))

    where = f"file={escaped(finding.path, ':,')},line={finding.line},col={finding.column}"
    return f"::{finding.severity} {where},title={finding.rule}::{escaped(finding.message)}"
