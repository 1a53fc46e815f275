"""The history's file: versioned, append-only JSON lines, each with its own checksum."""

import contextlib
import datetime
import json
import os
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stage_discuss.store import backup
from stage_discuss.store.files import OPEN_FLAGS
from stage_discuss.store.locks import history_folder

VERSION = 1

Line = dict[str, Any]

_FORMAT_LINE = {"event": "format", "format": "stage-discuss-history", "version": VERSION}
_DAMAGE_ACCEPTED = "mended"  # the name of this line in the stored format
_CHECKSUM = b', "crc": "%08x"}'
_CHECKSUM_LENGTH = len(_CHECKSUM % 0)


class Log:
    """The lines of one history's file, and the way to append to it."""

    def __init__(self, path: Path, raw: bytes | None = None) -> None:
        """Read the log at `path`; or parse `raw` in its place, in order to read a copy."""
        self.path = path
        self.raw = b""
        self.lines: list[Line] = []
        self.damaged_lines: list[int] = []  # their numbers
        self.problem = ""  # why it cannot be used; it is then left alone
        try:
            self.raw = read_raw(path) if raw is None else raw
        except OSError as error:
            self.problem = f"cannot be read ({error.strerror or error})"
        version = _version(self.raw)
        self.is_from_later_release = version > VERSION
        if self.is_from_later_release:
            self.problem = f"has format {version}, from a later discuss, and is left alone"
        else:
            self._read_lines()

    def _read_lines(self) -> None:
        for number, raw_line in enumerate(self.raw.splitlines(), 1):
            line = _decode(raw_line)
            if line is None:
                if raw_line.strip():
                    self.damaged_lines.append(number)
            elif line["event"] == _DAMAGE_ACCEPTED:
                self.damaged_lines.clear()
            else:
                self.lines.append(line)

    def append(self, lines: Sequence[Line], *, durable: bool = False) -> bool:
        """Write all the lines or none. On failure, set `problem` and return false."""
        if self.problem:
            return False
        if not lines:
            return True
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        data = b"".join(_encode(line | {"at": now}) for line in lines)
        if not self.raw:
            data = _encode(_FORMAT_LINE) + data
        elif not self.raw.endswith(b"\n"):
            data = b"\n" + data  # a kill cut the last line short
        try:
            history_folder(self.path.parent.parent)
            backup.bring_back_file(self.path)
            self._write(data, durable)
        except OSError as error:
            self.problem = f"cannot be written ({error.strerror or error})"
            return False
        self.raw += data
        backup.keep_file(self.path, self.raw)
        return True

    def catch_up(self, newer: bytes) -> bool:
        """Append the rest of a newer state of this same log. False when that fails."""
        try:
            self._write(newer.removeprefix(self.raw), durable=True)
        except OSError:
            return False
        return True

    def accept_damage(self) -> bool:
        """Stop reporting the lines that are damaged now. False when that cannot be written."""
        if not self.append([{"event": _DAMAGE_ACCEPTED}]):
            return False
        self.damaged_lines.clear()
        return True

    def _write(self, data: bytes, durable: bool) -> None:
        """Append bytes to the file. On failure, cut it back to what it held."""
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | OPEN_FLAGS, 0o666)
        try:
            while data:
                written = os.write(descriptor, data)
                data = data[written:]
            if durable:
                os.fsync(descriptor)
        except OSError:
            with contextlib.suppress(OSError):
                os.ftruncate(descriptor, len(self.raw))  # a full disk must leave no half line
            raise
        finally:
            os.close(descriptor)


def read_raw(path: Path) -> bytes:
    """Read a log, or its backup if it is gone or empty; without either, return no bytes.

    Raises OSError for a log that cannot be read.
    """
    if path.parent.is_symlink() or path.is_symlink():
        raise OSError("it is behind a symlink, which is not followed")
    if path.parent.is_file():
        raise OSError("a file is in the place of its folder")
    if not os.path.lexists(path):
        return backup.read_copy(path)
    if not path.is_file():
        raise OSError("it is not a regular file")
    return path.read_bytes() or backup.read_copy(path)


def _encode(line: Line) -> bytes:
    text = json.dumps(line, ensure_ascii=False).removesuffix("}")
    body = text.encode("utf-8", "backslashreplace")
    return body + _CHECKSUM % zlib.crc32(body) + b"\n"


def _decode(raw_line: bytes) -> Line | None:
    """Parse one line; None when its checksum is wrong."""
    body, checksum = raw_line[:-_CHECKSUM_LENGTH], raw_line[-_CHECKSUM_LENGTH:]
    if checksum != _CHECKSUM % zlib.crc32(body):
        return None
    line: Line = json.loads(raw_line)
    return line


def _version(raw: bytes) -> int:
    """A log's format version, read without the checksum, which a later format may not have."""
    first_line = raw[:1000].partition(b"\n")[0]
    try:
        return int(json.loads(first_line)["version"])
    except (ValueError, KeyError, TypeError, RecursionError):
        return VERSION
