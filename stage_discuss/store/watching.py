"""Following a discussion while others write it, and showing them that one is waiting.

Nothing here takes a lock or records anything, so a half-written round leaves no trace.
"""

import contextlib
import os
import time
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest
from stage_discuss.protocol.participants import Participant
from stage_discuss.store.files import OPEN_FLAGS
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import log_path, output_folder

POLL_SECONDS = 0.1

_SECONDS_BETWEEN_HEARTBEATS = 1.0
_SECONDS_UNTIL_GONE = 4.0  # a process that was killed leaves its file behind


class Watcher:
    """Reads a discussion again only when its file or its history has changed."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamps = self._current_stamps()
        self._latest = self._read()

    def latest(self) -> Snapshot | DiscussError:
        """Return the snapshot or the error in reading it; the same object until a change."""
        stamps = self._current_stamps()
        if stamps != self._stamps:
            self._stamps = stamps
            self._latest = self._read()
        return self._latest

    def _current_stamps(self) -> list[tuple[int, ...] | None]:
        return [_stamp(self.path), _stamp(log_path(self.path))]

    def _read(self) -> Snapshot | DiscussError:
        try:
            return read_snapshot(self.path)
        except DiscussError as error:
            return error


def _stamp(path: Path) -> tuple[int, ...] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns


class Heartbeat:
    """A small file that stays fresh for as long as a participant is in `wait`."""

    def __init__(self, discussion: Path, who: Participant) -> None:
        key = digest(f"{discussion.name}\n{who.name_key}\n{who.host_key}")[:16]
        self.path = output_folder(discussion.parent) / f"waiting-{key}"
        self._next_beat = 0.0

    def beat(self) -> None:
        if time.monotonic() < self._next_beat:
            return
        self._next_beat = time.monotonic() + _SECONDS_BETWEEN_HEARTBEATS
        with contextlib.suppress(OSError):  # `relay` then merely copies a needless prompt
            descriptor = os.open(self.path, os.O_WRONLY | os.O_CREAT | OPEN_FLAGS, 0o666)
            with open(descriptor, "wb") as file:
                file.write(b"\n")

    def stop(self) -> None:
        with contextlib.suppress(OSError):
            self.path.unlink()

    def is_alive(self) -> bool:
        try:
            age = time.time() - self.path.stat().st_mtime
        except OSError:
            return False
        return abs(age) < _SECONDS_UNTIL_GONE
