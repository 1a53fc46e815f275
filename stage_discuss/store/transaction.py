"""The one way to change a discussion: lock, read, check, record in the history, replace."""

import contextlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, TypeVar

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import digest
from stage_discuss.store import backup, files, git
from stage_discuss.store.acting import require_own_rounds
from stage_discuss.store.git import Commits
from stage_discuss.store.history.events import Event
from stage_discuss.store.history.recording import unrecorded_events
from stage_discuss.store.history.replay import History
from stage_discuss.store.locks import locked
from stage_discuss.store.older_copies import notice_if_rounds_are_lacking, with_rounds_of_the_copy
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace, has_log, is_managed, references_folder

T = TypeVar("T")

_RETRIES = 4


class Result(NamedTuple):
    """A discussion after an operation, and what the user should know about it."""

    state: Snapshot
    remarks: Sequence[str] = ()


class Unreadable(DiscussError):
    """The file is not text, or is past a limit."""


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
        snapshot = read(path, workspace=workspace, commits=commits, deleted_ok=deleted_ok)
        if not snapshot.history.rounds:
            from stage_discuss.store.renames import with_history_of_old_name

            snapshot = with_history_of_old_name(snapshot)
        snapshot = with_rounds_of_the_copy(snapshot)
        snapshot.history.record(*unrecorded_events(snapshot))
        _keep_copies(snapshot)
        notice_if_rounds_are_lacking(snapshot)
        return action(snapshot)

    with files.errors_at(workspace.name(path)), locked(path.parent):
        for _ in range(_RETRIES):
            with contextlib.suppress(files.ChangedMeanwhile):
                return attempt()
        return attempt()


def read_and_record(
    path: Path, *, workspace: Workspace | None = None, commits: Commits | None = None
) -> Snapshot:
    """Read a discussion, and record what is new in it."""
    return change(path, lambda snapshot: snapshot, workspace=workspace, commits=commits)


def read(
    path: Path,
    *,
    workspace: Workspace | None = None,
    commits: Commits | None = None,
    deleted_ok: bool = False,
) -> Snapshot:
    """Read a discussion, and write nothing."""
    workspace = workspace or Workspace.of(path)
    name = workspace.name(path)
    if commits is None and workspace.is_git:
        commits = Commits(git.read_blobs(workspace.root, "HEAD", [name]))
    committed = commits.get(name) if commits else None
    workspace.notice_if_git_fails()

    raw = None
    try:
        if path.exists() or not deleted_ok:
            raw = files.read_bytes(path)
        history = History(path, digest(raw or b""))
        base = commits.base if commits is not None else None
        return Snapshot.from_bytes(workspace, path, raw, history, committed, base)
    except DiscussError as error:
        if not path.is_file() or not os.access(path, os.R_OK):
            raise
        advice = ""
        if is_managed(path) and (committed or has_log(path)):
            advice = f". Or run `discuss restore {shell_word(name)}`, for the recorded rounds."
        raise Unreadable(f"{error}{advice}") from None


def save(
    old: Snapshot,
    new: Snapshot,
    *events: Event,
    seal: bool = False,
    replaces: str = "",
    record: bool = True,
) -> Snapshot:
    """Write `new` in place of `old`, inside `change`. The events count only if it is written.

    `replaces` is text that the change takes out of the file. It is kept in the history first.
    Without `record`, its rounds stay open to correction until the next command reads them.
    """
    require_own_rounds(old, new)
    history = old.history
    new = new.with_history(history.with_events(events))
    assert new.raw is not None
    if new.lint.violations and not old.lint.violations:
        raise Refused(f"{old.name}: that would change a sealed round, so nothing was written")

    if record:
        events = (*events, *unrecorded_events(new, seal=seal))
    is_recorded = history.begin_change(digest(new.raw), events, replaces)
    if replaces and history.log and not is_recorded:
        raise Refused(
            f"{old.name}: its history {history.log.problem}, so the text that this would remove "
            "could not be kept. Nothing was written. Fix the history, and try again."
        )
    try:
        if new.raw != old.raw:
            files.replace(old.path, new.raw, old.raw)
    except (OSError, files.ChangedMeanwhile):
        history.end_change(written=False)
        raise
    history.end_change(written=True)
    _keep_copies(new)
    saved = new.with_history(history.with_events(events))
    notice_if_rounds_are_lacking(saved)
    return saved


def _keep_copies(snapshot: Snapshot) -> None:
    """Back up the history and the frozen references."""
    log = snapshot.history.log
    if log and not log.problem:
        backup.keep_file(log.path, log.raw)
    if folder := references_folder(
        snapshot.path.parent, snapshot.discussion.header.get("references")
    ):
        backup.keep_folder(folder)
