"""A second copy of each history and its frozen references, in the folder that git shares.

Neither `git clean` nor `git worktree remove` reaches it. Failing to keep a copy stops nothing.

    .git/discuss/<path>                       of the main worktree
    .git/discuss/.worktrees/<name>/<path>     of a linked one

A backup is only ever appended to. If the history no longer starts with the backup's content, as
after an older `.discuss/` came back, the backup gets a separator and then the whole history.
"""

import contextlib
import os
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path

from stage_discuss.store import git

_FOLDER = "discuss"
_WORKTREES = ".worktrees"
_SEPARATOR = b'\n{"event": "restart"}\n'


def backup_root(root: Path) -> Path:
    """Find a worktree's folder of copies."""
    own, common = git.git_folders(root)
    if own == common or (own / _FOLDER).is_dir():
        return own / _FOLDER
    return common / _FOLDER / _WORKTREES / own.name


def take_over_from_worktrees(root: Path) -> None:
    """Move the copies that releases before 0.4.0 kept in each linked worktree's own git folder.

    `git worktree remove` deletes that folder, and would take the backup with it.
    """
    common = git.git_folders(root)[1]
    for old in common.glob(f"worktrees/*/{_FOLDER}"):
        new = common / _FOLDER / _WORKTREES / old.parent.name
        with contextlib.suppress(OSError):
            for folder, _, names in os.walk(old, topdown=False):
                for name in names:
                    move(Path(folder, name), new / os.path.relpath(folder, old) / name)
                os.rmdir(folder)
        _folder_of_copies.cache_clear()


def of_removed_worktrees(root: Path) -> list[Path]:
    """List the backups of the linked worktrees that no longer exist, a folder for each."""
    _, common = git.git_folders(root)
    roots = git.linked_worktrees(common)
    own = backup_root(root)
    folders = (common / _FOLDER / _WORKTREES).glob("*")
    return sorted(folder for folder in folders if roots.get(folder.name) is None and folder != own)


def histories_below(copies: Path) -> Iterator[Path]:
    """List the histories in one worktree's backup, by their paths from that worktree's root."""
    for path in copies.glob("**/.discuss/.history/*.jsonl"):
        if path.relative_to(copies).parts[0] != _WORKTREES:
            yield path.relative_to(copies)


def backup_of(path: Path) -> Path | None:
    """Say where the copy of a file or a folder belongs; None outside git."""
    folder, name = os.path.split(path)
    root = git.repository_of(folder)
    return _folder_of_copies(root, folder) / name if root else None


@lru_cache(maxsize=64)
def _folder_of_copies(root: str, folder: str) -> Path:
    return backup_root(Path(root)) / Path(folder).relative_to(root)


def read_copy(path: Path) -> bytes:
    """Read the newest version of a history from its backup; empty when there is none."""
    backup = backup_of(path)
    return latest_history(backup) if backup else b""


def latest_history(backup: Path) -> bytes:
    return backup.read_bytes().rpartition(_SEPARATOR)[2] if backup.is_file() else b""


def is_behind(backup: Path | None, content: bytes) -> bool:
    """Tell whether a backup lacks something of a history with this content."""
    try:
        return backup is not None and (
            latest_history(backup) != content or backup.stat().st_nlink > 1
        )
    except OSError:
        return True


def keep_file(path: Path, content: bytes) -> None:
    """Bring the copy up to date with a history that has this content."""
    backup = backup_of(path)
    if backup is None or not content:
        return
    with contextlib.suppress(OSError):
        if backup.exists() and backup.stat().st_nlink > 1:
            _write(backup, backup.read_bytes())  # release 0.2.0 made a hard link
        copied = latest_history(backup)
        if not content.startswith(copied):
            # Write atomically: a part after the separator would be read as the whole history.
            _write(backup, backup.read_bytes() + _SEPARATOR + content)
        elif content != copied:
            backup.parent.mkdir(parents=True, exist_ok=True)
            with backup.open("ab") as file:
                file.write(content[len(copied) :])


def bring_back_file(path: Path) -> None:
    """Put the copy in the place of a history that is gone or empty. It may raise OSError."""
    is_lost = not os.path.lexists(path) or path.lstat().st_size == 0
    if is_lost and (copied := read_copy(path)):
        _write(path, copied)


def move(source: Path, target: Path) -> None:
    """Move a copy. A history goes after any that is there. It may raise OSError."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.suffix == ".jsonl" and target.exists():
        _write(target, target.read_bytes() + _SEPARATOR + source.read_bytes())
        source.unlink()
    else:
        source.replace(target)


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name[-50:]}.discuss-tmp")
    temporary.unlink(missing_ok=True)
    temporary.write_bytes(data)
    temporary.replace(path)


def keep_folder(folder: Path) -> None:
    """Copy a folder's files, once, so that a later edit cannot reach them."""
    if backup := backup_of(folder):
        with contextlib.suppress(OSError):
            copy_files(folder, backup, overwrite=False)


def bring_back_folder(folder: Path) -> bool:
    """Restore a folder's files from their copies. True when any was missing or had changed."""
    backup = backup_of(folder)
    return backup is not None and backup.is_dir() and copy_files(backup, folder, overwrite=True)


def copy_files(source: Path, target: Path, overwrite: bool) -> bool:
    """Copy the files that `target` lacks, or also those that differ. True if any was copied."""
    has_copied = False
    for path in source.iterdir():
        copy = target / path.name
        if path.is_symlink() or not path.is_file() or copy.is_symlink():
            continue
        if not copy.exists() or (overwrite and copy.read_bytes() != path.read_bytes()):
            _write(copy, path.read_bytes())
            has_copied = True
    return has_copied
