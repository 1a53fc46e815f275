"""Findings as text, as JSON and as GitHub annotations."""

from typing import Any

from stage_discuss.checks.findings import Finding
from stage_discuss.markdown.escaping import escape_controls

_COLOURS = {"error": "31", "warning": "33"}


def as_text(finding: Finding, path: str | None = None, colour: bool = False) -> str:
    """Write a finding on one line, and any detail below it.

    Each line of the detail starts with `|`, so that CI cannot read it as a workflow command.
    """
    label = f"{finding.severity}[{finding.rule}]"
    if colour:
        label = f"\x1b[{_COLOURS[finding.severity]}m{label}\x1b[0m"
    place = _on_one_line(path or finding.path)
    message = _on_one_line(f"{finding.problem} {finding.fix}")
    lines = [f"{place}:{finding.line}:{finding.column}: {label} {message}"]
    lines += [f"    | {line}" for line in escape_controls(finding.detail).split("\n") if line]
    return "\n".join(lines)


def as_data(finding: Finding) -> dict[str, Any]:
    return {
        "path": finding.path,
        "line": finding.line,
        "column": finding.column,
        "rule": finding.rule,
        "severity": finding.severity,
        "message": finding.message,
    }


def as_annotation(finding: Finding) -> str:
    """Write a finding as a workflow command of GitHub Actions."""
    path = _percent_escaped(finding.path).replace(":", "%3A").replace(",", "%2C")
    place = f"file={path},line={finding.line},col={finding.column}"
    return f"::{finding.severity} {place},title={finding.rule}::{_percent_escaped(finding.message)}"


def _on_one_line(text: str) -> str:
    return escape_controls(text).replace("\n", "\\n")


def _percent_escaped(text: str) -> str:
    return escape_controls(text).replace("%", "%25").replace("\n", "%0A")
