"""Locks between processes. The system frees one when its holder dies."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.protocol.text import digest
from stage_discuss.store.workspace import FOLDER, HISTORY

PATIENCE = 120.0  # seconds


class Busy(DiscussError):
    exit_code = 1


def history_folder(folder: Path) -> Path:
    """Make `.discuss/.history/`, which ignores itself. Raises OSError when it cannot."""
    history = folder / HISTORY
    if history.is_symlink():
        raise OSError(f"{HISTORY} is a symlink, and is not followed")
    rule = history / ".gitignore"
    if not os.path.lexists(rule) or not rule.lstat().st_size:
        history.mkdir(exist_ok=True)
        rule.write_bytes(b"*\n")
    return history


def _lock_file(folder: Path, name: str) -> Path:
    """In the history's folder; where that cannot be, among the system's temporary files."""
    if folder.name == FOLDER:
        with contextlib.suppress(OSError):
            return _touched(history_folder(folder) / name)
    import tempfile

    owner = os.getuid() if hasattr(os, "getuid") else ""
    return _touched(Path(tempfile.gettempdir(), f"discuss-{digest(f'{owner}{folder}')[:16]}-{name}"))


def _touched(path: Path) -> Path:
    if path.is_symlink():
        raise OSError(f"{path} is a symlink, and is not followed")
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o666))
    return path


@contextlib.contextmanager
def locked(folder: Path, name: str = "lock", *, wait: float = PATIENCE, busy: str = "") -> Iterator[None]:
    import locket

    lock = locket.lock_file(str(_lock_file(folder, name)), timeout=wait, retry_period=0.01)
    try:
        lock.acquire()
    except locket.LockError:
        default = f"another discuss command is still working in {folder}; try again when it ends"
        raise Busy(busy or default) from None
    try:
        yield
    finally:
        lock.release()
