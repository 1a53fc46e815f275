"""The one way to change a discussion: lock, read, check, record in the history, replace."""

import contextlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

from stage_discuss.errors import Refused
from stage_discuss.markdown.text import digest
from stage_discuss.store import files, git
from stage_discuss.store.history.log import Event
from stage_discuss.store.history.replay import History
from stage_discuss.store.locks import locked
from stage_discuss.store.state import State
from stage_discuss.store.workspace import Workspace, log_path

T = TypeVar("T")

_ATTEMPTS = 5


def change(
    path: Path,
    action: Callable[[State], T],
    *,
    workspace: Workspace | None = None,
    commits: Mapping[str, bytes] | None = None,
    deleted_ok: bool = False,
) -> T:
    """Run `action` on a discussion under its lock, after recording what is new in it.

    The action writes with `save`. If an editor saved first, it is run again on the new text.
    """
    workspace = workspace or Workspace.of(path)
    with files.naming(workspace.name(path)), locked(path.parent):
        for attempt in range(_ATTEMPTS, 0, -1):
            state = read(path, workspace=workspace, commits=commits, deleted_ok=deleted_ok)
            state = _with_former_history(state)
            state.history.record(*state.news())
            try:
                return action(state)
            except files.Raced:
                if attempt == 1:
                    raise
    raise AssertionError("the last attempt returns or raises")


def inspect(path: Path) -> State:
    """Read a discussion and record what is new in it."""
    return change(path, lambda state: state)


def read(
    path: Path,
    *,
    workspace: Workspace | None = None,
    commits: Mapping[str, bytes] | None = None,
    deleted_ok: bool = False,
) -> State:
    """Read a discussion, and write nothing."""
    workspace = workspace or Workspace.of(path)
    name = workspace.name(path)
    if commits is None:
        commits = git.blobs(workspace.root, "HEAD", [name]) if workspace.is_git else {}
    raw = None if deleted_ok and not path.exists() else files.read_bytes(path)
    return State(workspace, path, raw, History(path, digest(raw or b"")), commits.get(name))


def save(state: State, new: State, *events: Event, seal: bool = False, replaces: str = "") -> State:
    """Write a revision of `state`, inside `change`. `events` count only if it is written.

    `replaces` is text that the change takes out of the file; it is kept in the history first.
    """
    new = new.with_history(state.history.after(events))
    assert new.raw is not None
    if new.subject.breaches and not state.subject.breaches:
        raise Refused(f"{state.name}: that would change a sealed round, so nothing was written")
    events = (*events, *new.news(seal))
    history = state.history
    kept: list[Event] = [{"event": "replaced", "text": replaces}] if replaces else []
    intent = {"event": "change", "file": digest(new.raw), "events": events}
    if not history.record(*kept, intent, durable=True) and kept and history.log:
        raise Refused(
            f"{state.name}: its history {history.log.problem}, so the text that this would "
            "take out could not be kept. Nothing was written; mend the history and try again."
        )
    try:
        if new.raw != state.raw:
            files.replace(state.path, new.raw, state.raw)
    except (OSError, files.Raced):
        history.record({"event": "undone"})
        raise
    history.record({"event": "done"})
    return new.with_history(history.after(events))


def _with_former_history(state: State) -> State:
    """A file without a history takes that of a deleted file with one of the same rounds."""
    log = state.history.log
    if not log or log.raw or not state.discussion.rounds:
        return state
    orphans = state.workspace.deleted
    digests = set(map(state.digest_of, state.discussion.rounds)) if orphans else set()
    for path in orphans:
        if any(record.digest in digests for record in History(path).rounds.values()):
            with contextlib.suppress(OSError):
                log_path(path).rename(log.path)
            return state.with_history(History(state.path, digest(state.raw or b"")))
    return state
