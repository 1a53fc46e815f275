"""Locks between processes, and the folder where they and our other working files live.

The system frees a lock when its holder dies.
"""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest
from stage_discuss.store.workspace import FOLDER, HISTORY

_LONGEST_WAIT = 120.0  # seconds


class Busy(DiscussError):
    """Another process holds the lock."""

    exit_code = 1


@contextlib.contextmanager
def locked(
    folder: Path, name: str = "lock", *, wait: float = _LONGEST_WAIT, busy: str = ""
) -> Iterator[None]:
    """Hold one of a folder's locks. `busy` is the message for when waiting takes too long."""
    import locket

    path = _create_lock_file(output_folder(folder) / name)
    lock = locket.lock_file(str(path), timeout=wait, retry_period=0.01)
    try:
        lock.acquire()
    except locket.LockError:
        default = f"another discuss command is still working in {folder}; try again when it ends"
        raise Busy(busy or default) from None
    try:
        yield
    finally:
        lock.release()


def _create_lock_file(path: Path) -> Path:
    if path.is_symlink():
        raise OSError(f"{path} is a symlink, and is not followed")
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))
    return path


def output_folder(folder: Path) -> Path:
    """Where a file of ours may go: the history's folder, or else a temporary one of the user's."""
    if folder.name == FOLDER:
        with contextlib.suppress(OSError):
            history = history_folder(folder)
            if os.access(history, os.W_OK):
                return history
    import tempfile

    owner = os.getuid() if hasattr(os, "getuid") else 0
    temporary = Path(tempfile.gettempdir(), f"discuss-{digest(f'{owner}{folder}')[:16]}")
    temporary.mkdir(mode=0o700, exist_ok=True)
    if temporary.is_symlink() or temporary.stat().st_uid != owner:
        raise OSError(f"{temporary} belongs to someone else; set TMPDIR to a folder of your own")
    return temporary


def history_folder(folder: Path) -> Path:
    """Make `.discuss/.history/`, which ignores itself. Raises OSError when it cannot."""
    history = folder / HISTORY
    if history.is_symlink():
        raise OSError(f"{HISTORY} is a symlink, and is not followed")
    gitignore = history / ".gitignore"
    if not os.path.lexists(gitignore) or not gitignore.lstat().st_size:
        history.mkdir(exist_ok=True)
        gitignore.write_bytes(b"*\n")
    return history
