"""Warnings about checks that could not be made, or whose outcome is in doubt."""

from collections.abc import Iterator

from stage_discuss.errors import DiscussError
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.rules.past import AppendOnly, Conclusion
from stage_discuss.rules.rounds import MissingSection
from stage_discuss.rules.rule import Finding
from stage_discuss.store.modes import load_mode
from stage_discuss.store.snapshot import Snapshot, baseline_of_commit


def check_warnings(snapshot: Snapshot) -> Iterator[Finding]:
    """A warning for each check that could not be made, or whose outcome is in doubt."""

    def warning(rule: str, problem: str, fix: str) -> Finding:
        return Finding(snapshot.name, 1, 1, rule, "warning", problem, fix)

    command = snapshot.lint.context.command
    log = snapshot.history.log
    if log and log.problem:
        problem = f"The history {snapshot.workspace.name(log.path)} {log.problem}."
        fix = "Upgrade discuss." if log.is_from_later_release else "Make it a writable file."
        yield warning(AppendOnly.name, problem, f"{fix} Until then, rounds are not protected.")
    elif log and log.damaged_lines:
        numbers = ", ".join(map(str, log.damaged_lines[:10]))
        problem = f"The history {snapshot.workspace.name(log.path)} is damaged at line {numbers}."
        fix = f"The rest of it is still used. To end this warning, run {command('restore')}."
        yield warning(AppendOnly.name, problem, fix)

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
        load_mode(snapshot.settings, snapshot.discussion.header.mode.name)
    except DiscussError as error:
        yield warning(MissingSection.name, "The mode's sections were not checked:", str(error))


def is_reopened_by_accident(snapshot: Snapshot) -> bool:
    """Whether an ended discussion is open with no trace of its end, as if from an older text.

    That happens when an editor saves what it had loaded before.
    """
    head = snapshot.history.head
    discussion = snapshot.discussion
    if head is None or head.ended_after is None or discussion.header.status != "open":
        return False
    if len(discussion.rounds) > head.ended_after:
        return False
    committed = snapshot.committed
    if committed and baseline_of_commit(snapshot, committed).head == discussion.head:
        return False  # a checkout or a pull brought this header
    ended = parse(head.text)
    has_fewer_fields = len(discussion.header.fields) < len(ended.header.fields)
    return has_fewer_fields or len(discussion.sections) < len(ended.sections)
