"""Running `lint` and printing its report, without click: this is what every commit waits for."""

import sys
from collections.abc import Sequence

from stage_discuss.cli import console
from stage_discuss.markdown.text import plural
from stage_discuss.operations.lint import lint
from stage_discuss.views import findings


def check(
    paths: Sequence[str] = (),
    output: str = "text",
    strict: bool = False,
    show_all: bool = False,
    fix: bool = False,
    base: str | None = None,
) -> int:
    """Returns the exit code. Prints nothing when all is well."""
    report = lint(paths, show_all=show_all, fix=fix, base=base)
    if output == "json":
        console.say_json({"version": 1, "findings": list(map(findings.as_data, report.findings))})
    for finding in report.findings if output != "json" else ():
        path = console.from_here(report.roots[finding.path] / finding.path)
        text = (
            findings.as_annotation(finding)
            if output == "github"
            else findings.as_text(finding, path, console.has_colour())
        )
        console.write(sys.stdout, f"{text}\n")
    remarks = [*report.remarks, *(f"Error: {problem}" for problem in report.unreadable)]
    console.tell(*(remark.replace("\n", "\\n") for remark in remarks))
    errors = sum(finding.is_error for finding in report.findings) + len(report.unreadable)
    if errors and output == "text":
        console.tell(f"\n{plural(errors, 'error')}. `discuss rules NAME` explains a rule.")
        if any(finding.is_error and "`discuss " not in finding.fix for finding in report.findings):
            console.tell("`discuss handoff` asks the last round's writer to mend an error in it.")
        console.tell("To commit before mending: SKIP=discuss-lint git commit")
    return 2 if report.unreadable else int(bool(errors or (strict and report.findings)))
