"""The one way to change a discussion: lock, read, check, record in the history, replace."""

import contextlib
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from stage_discuss.errors import Refused
from stage_discuss.markdown.text import digest
from stage_discuss.sealing.backup_sync import catch_up_with_backup, update_backup
from stage_discuss.sealing.deleted import tidy_backups
from stage_discuss.sealing.recording import events_before_appending, events_to_catch_up
from stage_discuss.sealing.renames import adopt_history_of_old_name
from stage_discuss.store import files
from stage_discuss.store.acting import require_own_rounds
from stage_discuss.store.history import Event, event
from stage_discuss.store.revisions import Commits
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import Workspace, locked

T = TypeVar("T")

_RETRIES = 4


class Result(NamedTuple):
    """A discussion after a command, and what the user should know about it."""

    state: Snapshot
    remarks: Sequence[str] = ()


def change(
    path: Path,
    action: Callable[[Snapshot], T],
    *,
    workspace: Workspace | None = None,
    commits: Commits | None = None,
    deleted_ok: bool = False,
) -> T:
    """Run `action` on a discussion under its lock, after recording what is new in it.

    The action writes with `save`. If an editor saved first, it is run again on the new text.
    """
    workspace = workspace or Workspace.of(path)

    def attempt() -> T:
        snapshot = read_snapshot(path, workspace=workspace, commits=commits, deleted_ok=deleted_ok)
        snapshot = catch_up_with_backup(adopt_history_of_old_name(snapshot))
        snapshot.history.record(*events_to_catch_up(snapshot))
        update_backup(snapshot)
        workspace.keep_own_ignore_file(path.parent)
        return action(snapshot)

    with files.errors_at(workspace.name(path)), locked(path.parent):
        tidy_backups(workspace)
        for _ in range(_RETRIES):
            with contextlib.suppress(files.ChangedMeanwhile):
                return attempt()
        return attempt()


def read_and_record(
    path: Path, *, workspace: Workspace | None = None, commits: Commits | None = None
) -> Snapshot:
    """Read a discussion, and record what is new in it."""
    return change(path, lambda snapshot: snapshot, workspace=workspace, commits=commits)


def save(
    before: Snapshot,
    after: Snapshot,
    *events: Event,
    seal: bool = False,
    replaces: str = "",
    record_rounds: bool = True,
) -> Snapshot:
    """Write `after` in place of `before`, inside `change`. The events count only if it is written.

    `replaces` is text that the change takes out of the file. It is kept in the history first.
    With `record_rounds=False`, new rounds can be corrected until the next command reads them.
    """
    require_own_rounds(before, after)
    history = before.history
    events = (*events_before_appending(before, after), *events)
    after = after.with_history(history.after(events))
    assert after.raw is not None
    if after.violations and not before.violations:
        raise Refused(f"{before.name}: that would change a sealed round, so nothing was written")
    if record_rounds:
        events = (*events, *events_to_catch_up(after, seal=seal))

    # The history is told first. After a kill, the file's digest shows whether the write happened.
    intent = [event("replaced", text=replaces)] if replaces else []
    intent.append(event("change", file=digest(after.raw), events=events))
    is_logged = history.append(intent, durable=True)
    if replaces and history.log and not is_logged:
        raise Refused(
            f"{before.name}: its history {history.log.problem}, so the text that this would remove "
            "could not be kept. Nothing was written. Fix the history, and try again."
        )
    try:
        if after.raw != before.raw:
            files.replace(before.path, after.raw, before.raw)
    except (OSError, files.ChangedMeanwhile):
        history.append([event("undone")])
        raise
    history.append([event("done")])
    saved = after.with_history(history.after(events))
    update_backup(saved)
    return saved
