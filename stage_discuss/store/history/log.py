"""The history's file: a versioned, append-only log of JSON lines, each with its own checksum."""

import contextlib
import datetime
import json
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stage_discuss.store.files import OPEN_FLAGS
from stage_discuss.store.locks import history_folder

VERSION = 1

Event = dict[str, Any]

_FORMAT = {"event": "format", "format": "stage-discuss-history", "version": VERSION}
_TAIL = len(', "crc": "00000000"}')


def read_raw(path: Path) -> bytes:
    """Raises OSError for a log that is there but cannot be read."""
    if path.parent.is_symlink() or path.is_symlink():
        raise OSError("it is behind a symlink, which is not followed")
    if os.path.lexists(path) and not path.is_file():
        raise OSError("it is not a regular file")
    return path.read_bytes() if os.path.lexists(path) else b""


class Log:
    """One log. `problem` says why it cannot be used; it is then left alone."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.raw = b""
        self.events: list[Event] = []
        self.damaged: list[int] = []  # line numbers
        self.problem = ""
        try:
            self.raw = read_raw(path)
        except OSError as error:
            self.problem = f"cannot be read ({error.strerror or error})"
        if (version := _version(self.raw)) > VERSION:
            self.problem = f"has format {version}, from a later discuss, and is left alone"
            return
        for number, line in enumerate(self.raw.splitlines(), 1):
            if event := _read_line(line):
                self.events.append(event)
                if event["event"] == "mended":
                    self.damaged.clear()
            elif line.strip():
                self.damaged.append(number)

    def append(self, events: Sequence[Event], *, durable: bool = False) -> bool:
        """Write events, all or none. On failure set `problem`, and return false."""
        if self.problem or not events:
            return not self.problem
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        stamped = [_FORMAT] * (not self.raw) + [event | {"at": now} for event in events]
        torn = b"\n" if self.raw and not self.raw.endswith(b"\n") else b""
        data = torn + b"".join(map(_line, stamped))
        try:
            history_folder(self.path.parent.parent)
            self._write(data, durable)
        except OSError as error:
            self.problem = f"cannot be written ({error.strerror or error})"
            return False
        self.raw += data
        return True

    def _write(self, data: bytes, durable: bool) -> None:
        file = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | OPEN_FLAGS, 0o666)
        try:
            while data:
                data = data[os.write(file, data) :]
            if durable:
                os.fsync(file)
        except OSError:
            with contextlib.suppress(OSError):
                os.ftruncate(file, len(self.raw))  # a full disk leaves no half line
            raise
        finally:
            os.close(file)


def _line(event: Event) -> bytes:
    body = json.dumps(event, ensure_ascii=False).encode("utf-8", "backslashreplace")[:-1]
    return body + b', "crc": "%08x"}\n' % zlib.crc32(body)


def _read_line(line: bytes) -> Event | None:
    if line[-_TAIL:] != b', "crc": "%08x"}' % zlib.crc32(line[:-_TAIL]):
        return None
    event: Event = json.loads(line)
    return event


def _version(raw: bytes) -> int:
    """Read without the checksum, which a later format may not have."""
    try:
        return int(json.loads(raw[:1000].partition(b"\n")[0])["version"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return VERSION
