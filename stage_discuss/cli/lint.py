"""The command `lint`, and its report. This is what every commit waits for."""

import os
import sys
from collections.abc import Sequence
from typing import Any

import click

from stage_discuss.checks.findings import Report
from stage_discuss.checks.run import lint
from stage_discuss.cli import console
from stage_discuss.cli.options import paths_argument
from stage_discuss.markdown.text import plural
from stage_discuss.views import findings


def check(
    paths: Sequence[str] = (),
    output: str = "text",
    strict: bool = False,
    show_all: bool = False,
    fix: bool = False,
    base: str | None = None,
) -> int:
    """Run `lint`, print its report and return the exit code. As text, a clean report is empty."""
    report = lint(paths, show_all=show_all, fix=fix, base=base)
    _print_findings(report, output)
    remarks = [*report.remarks, *(f"Error: {problem}" for problem in report.unreadable)]
    console.err(*(remark.replace("\n", "\\n") for remark in remarks))
    if output == "text":
        _print_advice(report)

    if report.unreadable:
        return 2
    if any(strict or finding.is_error for finding in report.findings):
        return 1
    return 0


def _print_findings(report: Report, output: str) -> None:
    if output == "json":
        console.out_json({"version": 1, "findings": list(map(findings.as_data, report.findings))})
        return
    for finding in report.findings:
        if output == "github":
            text = findings.as_annotation(finding)
        else:
            path = console.relative_path(report.roots[finding.path] / finding.path)
            text = findings.as_text(finding, path, console.has_colour())
        console.write(sys.stdout, f"{text}\n")


def _print_advice(report: Report) -> None:
    errors = [finding for finding in report.findings if finding.is_error]
    count = len(errors) + len(report.unreadable)
    if count == 0:
        return
    console.err(f"\n{plural(count, 'error')}. `discuss rules NAME` explains a rule.")
    if any(error.in_unsealed for error in errors):
        console.err(
            "`discuss handoff` prints a prompt that asks the last round's writer to fix it."
        )
    console.err(f"To commit without this check: {_command_to_skip_the_hook()}")


def _command_to_skip_the_hook() -> str:
    """Say how to commit without this check. Only pre-commit itself knows `SKIP`."""
    if "PRE_COMMIT" in os.environ and sys.platform != "win32":
        return "SKIP=discuss-lint git commit"
    if "GIT_INDEX_FILE" in os.environ:  # git sets it for any hook
        return "git commit --no-verify"
    return "git commit --no-verify (or, with pre-commit, SKIP=discuss-lint git commit)"


@click.command()
@paths_argument()
@click.option(
    "--format",
    "output",
    type=click.Choice(["text", "json", "github"]),
    default="text",
    help="How to print the findings.",
)
@click.option("--strict", is_flag=True, help="Exit with 1 for warnings too.")
@click.option(
    "--all", "show_all", is_flag=True, help="Also warn about rounds too old to be changed."
)
@click.option("--fix", is_flag=True, help="Add missing signers, and have git ignore .discuss/.")
@click.option(
    "--base", metavar="REF", help="Compare tracked files with the merge base of REF, not with HEAD."
)
def lint_command(**options: Any) -> None:
    """Check discussions: by default, those in every .discuss/. It prints nothing if all is well."""
    sys.exit(check(**options))
