"""The one way to change a discussion: lock, read, check, record in the history, replace."""

import contextlib
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple, TypeVar

from stage_discuss.checks.engine import lint_of
from stage_discuss.errors import Refused
from stage_discuss.evidence.citations import Sources
from stage_discuss.markdown.text import digest
from stage_discuss.protocol.append_only import APPEND_ONLY, match_rounds
from stage_discuss.store import files, sealed
from stage_discuss.store.acting import require_own_rounds
from stage_discuss.store.git import Commits
from stage_discuss.store.history import Event, event
from stage_discuss.store.renames import adopt_history_of_old_name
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
        snapshot = sealed.catch_up_with_backup(adopt_history_of_old_name(snapshot))
        snapshot.history.record(*_unrecorded_events(snapshot))
        sealed.keep_backup(snapshot)
        workspace.keep_own_ignore_file(path.parent)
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
    events = (*sealed.make_room(old, new), *events)
    new = new.with_history(history.after(events))
    assert new.raw is not None
    if new.violations and not old.violations:
        raise Refused(f"{old.name}: that would change a sealed round, so nothing was written")
    if record:
        events = (*events, *_unrecorded_events(new, seal=seal))

    intent = [event("replaced", text=replaces)] if replaces else []
    intent.append(event("change", file=digest(new.raw), events=events))
    if not history.append(intent, durable=True) and replaces and history.log:
        raise Refused(
            f"{old.name}: its history {history.log.problem}, so the text that this would remove "
            "could not be kept. Nothing was written. Fix the history, and try again."
        )
    try:
        if new.raw != old.raw:
            files.replace(old.path, new.raw, old.raw)
    except (OSError, files.ChangedMeanwhile):
        history.append([event("undone")])
        raise
    history.append([event("done")])
    saved = new.with_history(history.after(events))
    sealed.keep_backup(saved)
    return saved


def _unrecorded_events(snapshot: Snapshot, *, seal: bool = False) -> list[Event]:
    """The events that bring the history up to date with the file. `seal` seals every round.

    A round that is misnumbered, unsigned, or unsealed and faulty is only set aside, so that its
    writer can still take it back.
    """
    history = snapshot.history
    rounds = snapshot.discussion.rounds
    if snapshot.raw is None or history.log is None or snapshot.conflict:
        return []
    if snapshot.violations and snapshot.settings.levels.get(APPEND_ONLY) != "off":
        known = {
            each.position for each in match_rounds(snapshot.discussion, snapshot.baseline).values()
        }
        return list(
            sealed.set_aside_events(
                history, [each for each in rounds if each.position not in known]
            )
        )

    lint = lint_of(snapshot)
    sealed_count = len(rounds) if seal else snapshot.sealed_count
    fit_count = lint.recordable_count
    if fit_count > sealed_count and any(error.round == fit_count for error in lint.errors):
        fit_count -= 1
    ended_after = None
    if lint.has_round_after_the_end:  # such a round does not move the end
        fit_count = min(fit_count, snapshot.baseline.ended_after or 0)
        ended_after = (
            history.head.ended_after if history.head and snapshot.committed is None else None
        )

    events = []
    head = sealed.head_of(snapshot, ended_after)
    is_intact = snapshot.discussion.header.get("status") and not sealed.is_reopened_by_accident(
        snapshot
    )
    if history.head is None or (is_intact and head != history.head):
        events.append(head.event)
    cited = partial(Sources(snapshot.workspace, snapshot.path).cited_in, snapshot.discussion)
    events += sealed.events_for_rounds(snapshot, max(fit_count, 0), sealed_count, cited)
    return events
