"""The one way to change a discussion: lock, read, check, record in the history, replace."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from stage_discuss.errors import Refused
from stage_discuss.markdown.text import digest
from stage_discuss.protocol.append_only import fingerprint
from stage_discuss.store import files, git
from stage_discuss.store.history.events import Event
from stage_discuss.store.history.recording import unrecorded_events
from stage_discuss.store.history.replay import History
from stage_discuss.store.locks import locked
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace, log_path

T = TypeVar("T")
Commits = Mapping[str, bytes]  # the committed content of files, by their path from the root

_RETRIES = 4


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
        snapshot = _with_history_of_old_name(snapshot)
        snapshot.history.record(*unrecorded_events(snapshot))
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
        commits = git.read_blobs(workspace.root, "HEAD", [name])
    committed = commits.get(name) if commits else None

    raw = None
    if path.exists() or not deleted_ok:
        raw = files.read_bytes(path)
    history = History(path, digest(raw or b""))
    return Snapshot.from_bytes(workspace, path, raw, history, committed)


def save(
    old: Snapshot, new: Snapshot, *events: Event, seal: bool = False, replaces: str = ""
) -> Snapshot:
    """Write `new` in place of `old`, inside `change`. The events count only if it is written.

    `replaces` is text that the change takes out of the file. It is kept in the history first.
    """
    history = old.history
    new = new.with_history(history.with_events(events))
    assert new.raw is not None
    if new.lint.violations and not old.lint.violations:
        raise Refused(f"{old.name}: that would change a sealed round, so nothing was written")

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
    return new.with_history(history.with_events(events))


def _with_history_of_old_name(snapshot: Snapshot) -> Snapshot:
    """A file without a history takes that of a deleted file with which it shares a round."""
    log = snapshot.history.log
    if log is None or log.raw or not snapshot.discussion.rounds or not snapshot.workspace.deleted:
        return snapshot
    digests = {fingerprint(round_.text) for round_ in snapshot.discussion.rounds}
    for old_path in snapshot.workspace.deleted:
        if any(record.digest in digests for record in History(old_path).rounds.values()):
            with contextlib.suppress(OSError):
                log_path(old_path).rename(log.path)
            return snapshot.with_history(History(snapshot.path, digest(snapshot.raw or b"")))
    return snapshot
