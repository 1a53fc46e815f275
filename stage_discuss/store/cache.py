"""What `lint` remembers between runs. It can save time, and can never change a result.

An entry's key is a digest of everything that the entry was worked out from: the file, its
history, its committed text, the settings, the modes and this package's code. Sizes and time
stamps of the user's files play no part.
"""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

import stage_discuss
from stage_discuss.markdown.text import digest
from stage_discuss.store.settings import Settings
from stage_discuss.store.workspace import FOLDER, HISTORY

_NAME = "lint-cache"


def circumstances(settings: Settings) -> str:
    """A digest of everything but the discussion that bears on its findings."""
    package = os.path.dirname(stage_discuss.__file__)
    code = [
        (entry.path, entry.stat().st_mtime_ns)  # two installs from git may share a version
        for layer in ("markdown", "protocol", "protocol/parse", "rules", "store", "store/history")
        for entry in os.scandir(os.path.join(package, layer))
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


class Cache:
    """The entries of one folder. A cache that is damaged or cannot be written is just empty."""

    def __init__(self, folder: Path, stamp: str) -> None:
        self.path = folder / HISTORY / _NAME
        self.usable = folder.name == FOLDER and not self.path.parent.is_symlink()
        self.stamp = stamp
        self.entries: dict[str, Any] = {}
        self.changed = False
        with contextlib.suppress(OSError):
            content = self.path.read_bytes() if self.usable and self.path.is_file() else b""
            check, _, data = content.partition(b"\n")
            if check == self._check(data):
                self.entries = json.loads(data)

    def _check(self, data: bytes) -> bytes:
        return digest(self.stamp.encode() + data).encode()

    def get(self, name: str, key: str) -> Any:
        stored_key, value = self.entries.get(name, ("", None))
        return value if stored_key == key else None

    def put(self, name: str, key: str, value: object) -> None:
        self.entries[name] = (key, value)
        self.changed = True

    def save(self) -> None:
        if self.usable and self.changed:
            data = json.dumps(self.entries).encode()
            with contextlib.suppress(OSError):
                self.path.unlink(missing_ok=True)
                with self.path.open("xb") as file:
                    file.write(self._check(data) + b"\n" + data)
