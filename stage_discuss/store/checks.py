"""Giving the rules what they need from the disk: the baseline, and the mode."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from stage_discuss.errors import DiscussError
from stage_discuss.protocol.append_only import Baseline, committed_baseline, find_violations
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.rules.check import LintResult, lint_discussion
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.modes import MissingSection
from stage_discuss.rules.past import AppendOnly
from stage_discuss.rules.rule import Finding
from stage_discuss.store import files
from stage_discuss.store.modes import mode_of

if TYPE_CHECKING:
    from stage_discuss.store.snapshot import Snapshot


def lint_snapshot(snapshot: "Snapshot") -> LintResult:
    baseline = _baseline(snapshot)
    context = RuleContext(
        path=snapshot.name,
        discussion=snapshot.discussion,
        baseline=baseline,
        violations=find_violations(snapshot.discussion, baseline),
        required_sections=required_sections(snapshot),
    )
    return lint_discussion(context, snapshot.settings.levels)


def _baseline(snapshot: "Snapshot") -> Baseline:
    if snapshot.committed is None:
        return snapshot.history.baseline(snapshot.discussion)
    place = f"{snapshot.name}, as committed"
    text = files.decode(snapshot.committed, place).text
    if text == snapshot.file.text:
        return committed_baseline(snapshot.discussion, snapshot.discussion)
    with files.errors_at(place):
        return committed_baseline(parse(text), snapshot.discussion)


def required_sections(snapshot: "Snapshot") -> Sequence[str]:
    try:
        return mode_of(snapshot).sections
    except DiscussError:
        return ()  # `skipped_checks` reports it


def skipped_checks(snapshot: "Snapshot") -> Iterator[Finding]:
    """A warning for each check that could not be made."""

    def warning(rule: str, problem: str, fix: str) -> Finding:
        return Finding(snapshot.name, 1, 1, rule, "warning", problem, fix)

    log = snapshot.history.log
    if log and log.problem:
        problem = f"The history {snapshot.workspace.name(log.path)} {log.problem}."
        fix = "Upgrade discuss." if log.is_from_later_release else "Make it a writable file."
        yield warning(AppendOnly.name, problem, f"{fix} Until then, rounds are not protected.")
    elif log and log.damaged_lines:
        numbers = ", ".join(map(str, log.damaged_lines[:10]))
        problem = f"The history {snapshot.workspace.name(log.path)} is damaged at line {numbers}."
        restore = snapshot.lint.context.command("restore")
        fix = f"The rest of it is still used. To end this warning, run {restore}."
        yield warning(AppendOnly.name, problem, fix)

    try:
        mode_of(snapshot)
    except DiscussError as error:
        yield warning(MissingSection.name, "The mode's sections were not checked:", str(error))
