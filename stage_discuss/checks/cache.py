"""Remembering the files that had no error, so that the hook need not parse them again."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any, NamedTuple

import stage_discuss
from stage_discuss.checks.findings import Finding
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest
from stage_discuss.sealing import backup
from stage_discuss.store import files
from stage_discuss.store.history import read_log
from stage_discuss.store.settings import Settings
from stage_discuss.store.workspace import FOLDER, HISTORY, log_path


class FileFacts(NamedTuple):
    """Facts from a file's text, cached so that the rules on its surroundings need no parse."""

    is_open: bool
    record: tuple[int, str] | None  # the line and the target of its link to a record
    citations: list[tuple[str, int, int, int]]


class Checked(NamedTuple):
    findings: list[Finding]  # in the file's own text
    facts: FileFacts


class LintCache:
    """One folder's files with their warnings. It can save time, and can never change a result.

    A file's key is a digest of its text, its history and its commit. The checksum of the whole
    covers the settings, the modes and this package's code. A damaged cache is just empty.
    """

    def __init__(self, folder: Path, settings: Settings) -> None:
        self.path = folder / HISTORY / "lint-cache"
        self.copies = backup.backup_of(folder / HISTORY)
        self.entries: dict[str, Any] = {}  # each file's key, findings and facts, by its name
        self.has_changed = False
        package = Path(stage_discuss.__file__).parent
        code_times = sorted(  # two installs may share a version
            entry.stat().st_mtime_ns
            for layer in ("markdown", "protocol", "store", "sealing", "checks")
            for entry in os.scandir(package / layer)
            if entry.name.endswith(".py")
        )
        modes = [
            path for home in settings.folders for path in home.glob("modes/*.md") if path.is_file()
        ]
        self.environment = repr(
            (
                stage_discuss.__version__,
                code_times,
                settings.raw,
                [(path, path.read_bytes()) for path in sorted(modes)],
            )
        ).encode(errors="replace")
        with contextlib.suppress(OSError):
            if folder.name == FOLDER and self.path.is_file():
                checksum, _, data = self.path.read_bytes().partition(b"\n")
                if checksum == digest(self.environment + data).encode():
                    self.entries = json.loads(data)

    def get(self, path: Path, inputs: object) -> Checked | None:
        """Return what was found in a file with these inputs, if its backup is up to date."""
        if path.name not in self.entries:
            return None
        key, findings, facts = self.entries[path.name]
        log = log_path(path)
        try:
            history = read_log(log)
            is_same = key == _key(inputs, files.read_bytes(path), history)
        except (OSError, DiscussError):
            return None
        copy = self.copies / log.name if self.copies else None
        if not is_same or backup.is_behind(copy, history):
            return None
        return Checked([Finding(*fields) for fields in findings], FileFacts(*facts))

    def put(self, path: Path, inputs: object, raw: bytes, history: bytes, checked: Checked) -> None:
        self.entries[path.name] = _key(inputs, raw, history), *checked
        self.has_changed = True

    def save(self) -> None:
        if not self.has_changed or os.path.islink(self.path.parent):
            return
        data = json.dumps(self.entries).encode()
        with contextlib.suppress(OSError):
            self.path.unlink(missing_ok=True)
            with self.path.open("xb") as file:
                file.write(digest(self.environment + data).encode() + b"\n" + data)


def _key(inputs: object, raw: bytes, history: bytes) -> str:
    return digest(repr((inputs, digest(raw), digest(history))))
