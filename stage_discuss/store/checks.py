"""Giving the rules what they need from the disk: the baseline, and the mode."""

import contextlib
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.protocol.append_only import (
    Baseline,
    RecordedRound,
    committed_baseline,
    find_violations,
    with_uncommitted,
    without_held,
)
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.rules.check import LintResult, lint_discussion
from stage_discuss.rules.context import RuleContext
from stage_discuss.rules.modes import MissingSection
from stage_discuss.rules.past import AppendOnly, Conclusion
from stage_discuss.rules.rule import Finding
from stage_discuss.store import files, git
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
        base=snapshot.base,
    )
    return lint_discussion(context, snapshot.settings.levels)


def _baseline(snapshot: "Snapshot") -> Baseline:
    if snapshot.committed is not None:
        baseline = _committed_baseline(snapshot, snapshot.committed)
        recorded = snapshot.history.rounds
        later = {at: each for at, each in recorded.items() if at > baseline.committed_count}
        baseline = with_uncommitted(baseline, later, snapshot.discussion)
        if are_on_a_branch(
            snapshot, without_held(baseline.vanished.values(), snapshot.discussion.rounds)
        ):
            return baseline._replace(vanished={})
        return baseline

    baseline = snapshot.history.baseline(snapshot.discussion)
    count = len(snapshot.discussion.rounds)
    if (
        snapshot.raw
        and baseline.last_position > count
        and snapshot.workspace.is_tracked(snapshot.path)
    ):
        # It is staged, but not yet committed. pre-commit hides the rounds that came since.
        kept = {at: record for at, record in baseline.rounds.items() if at <= count}
        later = {at: record for at, record in baseline.rounds.items() if at > count}
        return with_uncommitted(baseline._replace(rounds=kept), later, snapshot.discussion)
    return baseline


def are_on_a_branch(snapshot: "Snapshot", records: Collection[RecordedRound]) -> bool:
    """Whether another branch has committed these rounds, and so protects them."""
    if not records:
        return True
    versions = git.versions_on_branches(snapshot.workspace.root, snapshot.name)
    texts = [version.replace(b"\r\n", b"\n") for version in versions]
    elsewhere = [each for each in records if not any(each.text.encode() in text for text in texts)]
    for text in texts:  # a rebase may have given them other numbers
        if elsewhere:
            with contextlib.suppress(DiscussError, limits.TooLarge):
                elsewhere = without_held(
                    elsewhere, parse(files.decode(text, snapshot.name).text).rounds
                )
    return not elsewhere


def _committed_baseline(snapshot: "Snapshot", committed: bytes) -> Baseline:
    place = f"{snapshot.name}, as committed"
    text = files.decode(committed, place).text
    if text == snapshot.file.text:
        return committed_baseline(snapshot.discussion, snapshot.discussion)
    with files.errors_at(place):
        return committed_baseline(parse(text), snapshot.discussion)


def required_sections(snapshot: "Snapshot") -> Sequence[str]:
    try:
        return mode_of(snapshot).sections
    except DiscussError:
        return ()  # `skipped_checks` reports it


def is_reopened_by_accident(snapshot: "Snapshot") -> bool:
    """Whether every trace of the ending is gone, as when an editor saves an older text."""
    head = snapshot.history.head
    discussion = snapshot.discussion
    if head is None or head.ended_after is None or discussion.header.status != "open":
        return False
    if len(discussion.rounds) > head.ended_after:
        return False
    if (
        snapshot.committed
        and _committed_baseline(snapshot, snapshot.committed).head == discussion.head
    ):
        return False  # a checkout or a pull brought this header
    ended = parse(head.text)
    has_fewer_fields = len(discussion.header.fields) < len(ended.header.fields)
    return has_fewer_fields or len(discussion.sections) < len(ended.sections)


def skipped_checks(snapshot: "Snapshot") -> Iterator[Finding]:
    """A warning for each check that could not be made, or whose outcome is in doubt."""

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

    command = snapshot.lint.context.command
    vanished = snapshot.lint.baseline.vanished.values()
    if vanished and snapshot.settings.levels.get(AppendOnly.name) != "off":
        names = ", ".join(f"Round {record.number}" for record in vanished)
        problem = f"The file no longer has {names}, which no branch has committed."
        fix = f"Unless git is only hiding it, as in a stash, run {command('restore')}."
        yield warning(AppendOnly.name, problem, fix)
    if snapshot.similar_deleted:
        names = ", ".join(map(snapshot.workspace.name, snapshot.similar_deleted))
        problem = f"It shares rounds with {names}, now deleted, but may be another discussion."
        yield warning(AppendOnly.name, problem, "It was not compared, and has a new history.")
    if is_reopened_by_accident(snapshot):
        problem = (
            "The discussion had ended, and is open again; an editor may have saved an old text."
        )
        fix = f"To end it again, run {command('restore')}. To go on, run {command('reopen')}."
        yield warning(Conclusion.name, problem, fix)

    try:
        mode_of(snapshot)
    except DiscussError as error:
        yield warning(MissingSection.name, "The mode's sections were not checked:", str(error))
