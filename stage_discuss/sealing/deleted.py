"""Discussions whose file is gone, while their history or its backup is still there.

Finding them changes nothing. Only `tidy_backups` and `adopt_from_removed_worktree` move files.
"""

import contextlib
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from stage_discuss.protocol import filenames
from stage_discuss.sealing import backup
from stage_discuss.store import revisions
from stage_discuss.store.workspace import HISTORY, LOG_SUFFIX, REFERENCES, Workspace, log_path


@lru_cache(maxsize=1)  # a workspace lasts for one operation
def deleted_discussions(workspace: Workspace) -> list[Path]:
    """List the discussions that have a history or a backup, but no file."""
    deleted = set(from_removed_worktrees(workspace))
    for folder in workspace.folders:
        if not folder.is_symlink():
            with contextlib.suppress(OSError):
                deleted.update(_with_history_only(folder))
    for path, copy in _with_backup_only(workspace):
        if _history_after_move(workspace, path, copy) is None:
            deleted.add(path)
    return sorted(deleted)


def lost_discussions(workspace: Workspace) -> list[Path]:
    """List the deleted discussions, but for those that a commit or a checkout took away."""
    deleted = deleted_discussions(workspace)
    return [path for path in deleted if not _was_removed_by_git(workspace, path)]


def _was_removed_by_git(workspace: Workspace, path: Path) -> bool:
    if not workspace.is_git or workspace.is_tracked(path):
        return False
    name = workspace.name(path)
    if workspace.ignores(path):  # it is unlikely to be committed, so search only the tips
        return bool(revisions.versions_on_branches(workspace.root, name))
    return revisions.was_ever_committed(workspace.root, name)


def _with_history_only(folder: Path) -> list[Path]:
    present = set(os.listdir(folder))
    logs = (name for name in os.listdir(folder / HISTORY) if name.endswith(LOG_SUFFIX))
    names = [log.removesuffix(LOG_SUFFIX) for log in logs]
    return [folder / name for name in names if name not in present]


def _with_backup_only(workspace: Workspace) -> Iterator[tuple[Path, Path]]:
    """Yield each discussion that has a backup and no file, with that backup."""
    if not workspace.is_git:
        return
    copies = backup.backup_root(workspace.root)
    for log in backup.histories_below(copies):
        path = _discussion_of(workspace.root / log)
        if not os.path.lexists(path):
            yield path, copies / log


def _discussion_of(log: Path) -> Path:
    return log.parent.parent / log.name.removesuffix(LOG_SUFFIX)


def _history_after_move(workspace: Workspace, old: Path, copy: Path) -> Path | None:
    """Find a discussion's history in another `.discuss/`, if the user has moved its folder."""
    if os.path.lexists(log_path(old)):
        return None
    with contextlib.suppress(OSError):
        for folder in workspace.folders:
            log = log_path(folder / old.name)
            if log.is_file() and log.read_bytes().startswith(backup.latest_history(copy)):
                return log
    return None


@lru_cache(maxsize=1)  # once for an operation is enough
def tidy_backups(workspace: Workspace) -> None:
    """Move backups into git's common folder, and make them follow a folder that was moved."""
    if not workspace.is_git:
        return
    backup.take_over_from_worktrees(workspace.root)
    for path, copy in list(_with_backup_only(workspace)):
        if log := _history_after_move(workspace, path, copy):
            with contextlib.suppress(OSError):
                backup.move(copy, backup.backup_of(log) or copy)
                backup.keep_file(log, log.read_bytes())


@lru_cache(maxsize=1)
def from_removed_worktrees(workspace: Workspace) -> dict[Path, Path]:
    """Find the backups of removed worktrees, by the path that each discussion would have here."""
    if not workspace.is_git:
        return {}
    backups: dict[Path, Path] = {}
    for copies in backup.of_removed_worktrees(workspace.root):
        for log in backup.histories_below(copies):
            path = _discussion_of(workspace.root / log)
            if workspace.is_tracked(path):
                continue
            if has_file_or_log(path) or path in backups:  # add the worktree's name to the topic
                topic = filenames.topic_of(path.name)
                longer_topic = f"{topic}-{filenames.slug(copies.name)}"
                path = path.with_name(path.name.replace(topic, longer_topic, 1))
            if not has_file_or_log(path):
                backups[path] = copies / log
    return backups


def adopt_from_removed_worktree(workspace: Workspace, path: Path) -> None:
    """Make a removed worktree's backup of a discussion, and of its attachments, this worktree's."""
    copy = from_removed_worktrees(workspace)[path]
    target = backup.backup_of(log_path(path))
    assert target, "only a repository has worktrees"
    for bundle in copy.parent.parent.glob(f"{REFERENCES}/*"):
        backup.copy_files(bundle, target.parent.parent / REFERENCES / bundle.name, overwrite=False)
    backup.move(copy, target)


def has_log(discussion: Path) -> bool:
    """Tell whether a discussion has a history, or a backup of one."""
    copy = backup.backup_of(log_path(discussion))
    return os.path.lexists(log_path(discussion)) or (copy is not None and copy.exists())


def has_file_or_log(discussion: Path) -> bool:
    return os.path.lexists(discussion) or has_log(discussion)


def move_log(old: Path, new: Path) -> None:
    """Give the history of one discussion's name to another."""
    backup.bring_back_file(log_path(old))
    log_path(new).parent.mkdir(exist_ok=True)
    log_path(old).replace(log_path(new))
    source, target = backup.backup_of(log_path(old)), backup.backup_of(log_path(new))
    if source and target:
        with contextlib.suppress(OSError):
            backup.move(source, target)
