"""A second copy of each history and its frozen references, inside git's own folder.

`git clean` deletes `.discuss/`, but never looks there. Failing to keep a copy stops nothing.

The copy of a history only gains. When the history no longer continues it, as after an older
`.discuss/` came back, the copy gets a separator and then the history anew.
"""

import contextlib
import os
from pathlib import Path
from typing import NamedTuple

from stage_discuss.store import git

_FOLDER = "discuss"
_SEPARATOR = b'\n{"event": "restart"}\n'


class _Place(NamedTuple):
    git_folder: Path
    copies: Path


_places: dict[str, _Place] = {}  # by folder; the hook asks a dozen times for each of its files


def backup_root(root: Path) -> Path:
    """A repository's folder of copies. In a linked worktree, `.git` is a file that leads there."""
    git_folder = root / ".git"
    with contextlib.suppress(OSError):
        if git_folder.is_file():
            git_folder = root / os.fsdecode(git_folder.read_bytes()).removeprefix("gitdir:").strip()
    return git_folder / _FOLDER


def backup_of(path: Path) -> Path | None:
    """Where the copy of a file or a folder belongs; None outside git."""
    folder = os.path.dirname(path)
    place = _places.get(folder)
    if place is None or not os.path.isdir(place.git_folder):
        root = git.repository_of(folder)
        if root is None:
            return None
        copies = backup_root(Path(root))
        place = _places[folder] = _Place(copies.parent, copies / path.parent.relative_to(root))
    return place.copies / path.name


def read_copy(path: Path) -> bytes:
    """The latest history in a copy; empty when there is no copy."""
    backup = backup_of(path)
    if backup is None or not backup.is_file():
        return b""
    return backup.read_bytes().rpartition(_SEPARATOR)[2]


def copy_stamp(path: Path) -> tuple[int, ...] | None:
    """A value that changes whenever a history's copy does; None when there is no copy."""
    backup = backup_of(path)
    with contextlib.suppress(OSError):
        if backup:
            status = backup.stat()
            return status.st_size, status.st_nlink
    return None


def is_behind(path: Path, content: bytes) -> bool:
    """Whether a history with this content has yet to be copied."""
    try:
        return backup_of(path) is not None and read_copy(path) != content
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
        copied = read_copy(path)
        if content.startswith(copied):
            _append(backup, content[len(copied) :])
        else:  # in one step, since half of it would stand for the whole history
            _write(backup, backup.read_bytes() + _SEPARATOR + content)


def bring_back_file(path: Path) -> None:
    """Put the copy in the place of a history that is gone or empty. It may raise OSError."""
    is_lost = not os.path.lexists(path) or path.lstat().st_size == 0
    if is_lost and (copied := read_copy(path)):
        _write(path, copied)


def move_file(old: Path, new: Path) -> None:
    """Give the copy of one history to another name, after any that this name has."""
    source, target = backup_of(old), backup_of(new)
    if source and target and source.is_file():
        with contextlib.suppress(OSError):
            _append(target, (_SEPARATOR if target.exists() else b"") + source.read_bytes())
            source.unlink()


def _append(path: Path, data: bytes) -> None:
    if data:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("ab") as file:
            file.write(data)


def _write(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{path.name[-50:]}.discuss-tmp")
    temporary.unlink(missing_ok=True)
    temporary.write_bytes(data)
    temporary.replace(path)


def keep_folder(folder: Path) -> None:
    """Copy a folder's files, once. They are not linked, so an edit in place cannot reach them."""
    if backup := backup_of(folder):
        with contextlib.suppress(OSError):
            _copy_files(folder, backup, overwrite=False)


def bring_back_folder(folder: Path) -> bool:
    """Restore a folder's files from their copies. True when any was missing or had changed."""
    backup = backup_of(folder)
    return backup is not None and backup.is_dir() and _copy_files(backup, folder, overwrite=True)


def _copy_files(source: Path, target: Path, overwrite: bool) -> bool:
    """Copy the files that `target` lacks, or also those that differ. True if any was copied."""
    has_copied = False
    for path in source.iterdir():
        copy = target / path.name
        if path.is_symlink() or not path.is_file() or copy.is_symlink():
            continue
        if copy.exists() and (not overwrite or copy.read_bytes() == path.read_bytes()):
            continue
        target.mkdir(parents=True, exist_ok=True)
        temporary = copy.with_name(".discuss-tmp")
        temporary.write_bytes(path.read_bytes())
        temporary.replace(copy)
        has_copied = True
    return has_copied
