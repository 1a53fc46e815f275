"""A second copy of each history and its frozen references, inside git's own folder.

`git clean` deletes `.discuss/`, but never looks there. Failing to keep a copy stops nothing.
"""

import contextlib
import os
from pathlib import Path

from stage_discuss.store import git

_FOLDER = "discuss"


def backup_root(root: Path) -> Path:
    """In a linked worktree, `.git` is a file that names the real folder."""
    git_folder = root / ".git"
    with contextlib.suppress(OSError):
        if git_folder.is_file():
            git_folder = root / os.fsdecode(git_folder.read_bytes()).removeprefix("gitdir:").strip()
    return git_folder / _FOLDER


def backup_of(path: Path) -> Path | None:
    """Where the copy of a file or a folder belongs; None outside git."""
    root = git.repository_of(str(path.parent))
    if root is None:
        return None
    return backup_root(Path(root)) / path.relative_to(root)


def keep_file(path: Path) -> None:
    """A hard link costs nothing, and follows every later append."""
    backup = backup_of(path)
    if backup is None:
        return
    with contextlib.suppress(OSError):
        if not _is_current(backup, path):
            _link_or_copy(path, backup)


def _is_current(backup: Path, path: Path) -> bool:
    return backup.exists() and (backup.samefile(path) or backup.read_bytes() == path.read_bytes())


def bring_back_file(path: Path) -> None:
    """Raises OSError when there is a copy, and it cannot be put in place."""
    backup = backup_of(path)
    if backup and backup.is_file() and not os.path.lexists(path):
        _link_or_copy(backup, path)


def forget_file(path: Path) -> None:
    if backup := backup_of(path):
        backup.unlink(missing_ok=True)


def _link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    temporary = target.with_name(f".{target.name[-50:]}.discuss-tmp")
    temporary.unlink(missing_ok=True)
    try:
        os.link(source, temporary)
    except OSError:  # a file system without hard links, or another one
        temporary.write_bytes(source.read_bytes())
    temporary.replace(target)


def keep_folder(folder: Path) -> None:
    """Real copies, so that an edit in place does not reach them. Once made, they never change."""
    if backup := backup_of(folder):
        with contextlib.suppress(OSError):
            _copy_files(folder, backup, overwrite=False)


def bring_back_folder(folder: Path) -> bool:
    """True when any file was missing or had changed."""
    backup = backup_of(folder)
    return backup is not None and backup.is_dir() and _copy_files(backup, folder, overwrite=True)


def _copy_files(source: Path, target: Path, overwrite: bool) -> bool:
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
