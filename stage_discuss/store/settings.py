"""`discuss.toml`: the repository's over the user's own over the defaults."""

import os
from functools import cached_property
from pathlib import Path
from typing import Any

from stage_discuss.errors import DiscussError
from stage_discuss.store import files

NAME = "discuss.toml"
PROJECT_FOLDER = ".discuss.d"


def user_folder() -> Path:
    """Where the user's own settings, roles, modes and templates are."""
    base = os.environ.get("XDG_CONFIG_HOME") or (os.name == "nt" and os.environ.get("APPDATA"))
    return Path(base or os.path.expanduser("~/.config"), "discuss")


class Settings:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.paths = (user_folder() / NAME, root / NAME)
        self.raw = [files.read_bytes(path) if path.exists() else b"" for path in self.paths]
        self.known_valid = False  # the hook sets this, to save importing the schema checker

    @cached_property
    def layers(self) -> list[dict[str, Any]]:
        """The user's settings, then the repository's."""
        return [self._read(path, raw) for path, raw in zip(self.paths, self.raw, strict=True)]

    def _read(self, path: Path, raw: bytes) -> dict[str, Any]:
        if not raw:
            return {}
        import tomllib

        text = files.decode(raw, path).text
        try:
            values = tomllib.loads(text.replace("\r\n", "\n").replace("\r", "\n"))
        except (ValueError, RecursionError) as error:
            raise DiscussError(f"{path}: not valid TOML: {error}; correct that line") from None
        if not self.known_valid:
            from stage_discuss.store.schemas import validate

            validate(values, "settings", path)
        return values

    @cached_property
    def values(self) -> dict[str, Any]:
        return _merged(*self.layers)

    def table(self, name: str) -> dict[str, Any]:
        return dict(self.values.get(name, {}))

    @property
    def track(self) -> bool:
        return bool(self.values.get("track", False))

    @property
    def levels(self) -> dict[str, str]:
        return self.table("rules")

    @property
    def folders(self) -> tuple[Path, Path]:
        """Where roles, modes and templates are looked up, before the bundled ones."""
        return self.root / PROJECT_FOLDER, user_folder()


def _merged(under: dict[str, Any], over: dict[str, Any]) -> dict[str, Any]:
    """Tables merge; arrays and everything else replace."""
    tables = [key for key in over if isinstance(over[key], dict) and key in under]
    return under | over | {key: _merged(under[key], over[key]) for key in tables}
