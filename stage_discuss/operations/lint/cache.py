"""What `lint` remembers between runs. It can save time, and can never change a result.

An entry's key is a digest of everything that the entry was worked out from: the file, its
history, its committed text, the settings, the modes and this package's code. Sizes and time
stamps of the user's files play no part.
"""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import stage_discuss
from stage_discuss.markdown.text import digest
from stage_discuss.rules.rule import Finding
from stage_discuss.rules.surroundings import RecordLink
from stage_discuss.store.settings import Settings
from stage_discuss.store.workspace import FOLDER, HISTORY

_FILE_NAME = "lint-cache"
_CODE_FOLDERS = (
    "markdown", "protocol", "protocol/parse", "rules", "store", "store/history", "operations/lint",
)  # fmt: skip


class CheckedFile(NamedTuple):
    """The findings in one file's text, and what the rules about its surroundings need of it."""

    findings: list[Finding]
    citations: list[tuple[str, int, int, int]]  # the fields of each `Citation` to check
    is_discussion: bool = True
    is_open: bool = False
    record: RecordLink | None = None

    @classmethod
    def from_json(cls, data: list[Any]) -> "CheckedFile":
        findings, citations, is_discussion, is_open, record = data
        return cls(
            findings=[Finding(*fields) for fields in findings],
            citations=[tuple(fields) for fields in citations],
            is_discussion=is_discussion,
            is_open=is_open,
            record=RecordLink(*record) if record else None,
        )


def environment_digest(settings: Settings) -> str:
    """A digest of everything, apart from the discussion, that affects its findings."""
    package = os.path.dirname(stage_discuss.__file__)
    # Two installs from git may share a version, so the code's time stamps count too.
    code = [
        (folder, entry.name, entry.stat().st_mtime_ns)
        for folder in _CODE_FOLDERS
        for entry in os.scandir(os.path.join(package, folder))
        if entry.name.endswith(".py")
    ]
    modes = [
        (str(path), digest(path.read_bytes()))
        for folder in settings.folders
        if (folder / "modes").is_dir()
        for path in sorted((folder / "modes").glob("*.md"))
        if path.is_file()
    ]
    return digest(repr((stage_discuss.__version__, sorted(code), settings.raw, modes)))


def input_digest(options: object, raw: bytes, history: bytes, committed: bytes | None) -> str:
    """A digest of one file's own inputs, which is the key of its entry."""
    committed_digest = None if committed is None else digest(committed)
    return digest(repr((options, digest(raw), digest(history), committed_digest)))


class Cache:
    """The entries of one folder. A cache that is damaged, or cannot be written, is just empty."""

    def __init__(self, folder: Path, environment: str) -> None:
        self.path = folder / HISTORY / _FILE_NAME
        self.is_usable = folder.name == FOLDER and not self.path.parent.is_symlink()
        self.environment = environment
        self.entries: dict[str, Any] = {}  # from a file's name to its key and its result
        self.has_changed = False
        with contextlib.suppress(OSError):
            if self.is_usable and self.path.is_file():
                checksum, _, data = self.path.read_bytes().partition(b"\n")
                if checksum == self._checksum(data):
                    self.entries = json.loads(data)

    def get(self, name: str, key: str) -> CheckedFile | None:
        """The stored result for a file; None unless it was stored with this key."""
        stored_key, result = self.entries.get(name, (None, None))
        return CheckedFile.from_json(result) if stored_key == key else None

    def put(self, name: str, key: str, result: CheckedFile) -> None:
        self.entries[name] = (key, result)
        self.has_changed = True

    def save(self) -> None:
        if not self.is_usable or not self.has_changed:
            return
        data = json.dumps(self.entries).encode()
        with contextlib.suppress(OSError):
            self.path.unlink(missing_ok=True)
            with self.path.open("xb") as file:
                file.write(self._checksum(data) + b"\n" + data)

    def _checksum(self, data: bytes) -> bytes:
        return digest(self.environment.encode() + data).encode()
