"""The settings, from the user's and the repository's `discuss.toml`, checked by their schema."""

import json
import os
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import normalize_newlines
from stage_discuss.store import files

if TYPE_CHECKING:
    from jsonschema import ValidationError

SCHEMAS = Path(__file__).parent.parent / "schemas"


def validate(data: Any, schema_name: str, place: object) -> None:
    """Raise an error that names `place` if the data does not fit one of our schemas."""
    from jsonschema import Draft202012Validator, FormatChecker
    from jsonschema.exceptions import best_match

    schema = json.loads(files.read_text(SCHEMAS / f"{schema_name}.json").text)
    errors = Draft202012Validator(schema, format_checker=FormatChecker(["date"])).iter_errors(data)
    if error := best_match(errors):
        raise DiscussError(f"{place}: {_explain(error)}")


def _explain(error: "ValidationError") -> str:
    keys = [str(key) for key in error.absolute_path]
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        unknown = next(str(key) for key in value if key not in schema["properties"])
        return (
            f"unknown key {'.'.join([*keys, unknown])!r}. {suggest(unknown, schema['properties'])}"
        )
    where = ".".join(keys) or "the file"
    return f"{where}: {error.message}. {schema.get('description', '')}".rstrip()


def suggest(wrong: str, choices: Iterable[str]) -> str:
    """Write a sentence that names the nearest right choice, or else all of them."""
    from difflib import get_close_matches

    choices = list(choices)
    if close := get_close_matches(wrong.lower(), choices, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"The choices are: {', '.join(choices)}."


SETTINGS_FILE = "discuss.toml"
Level = Literal["error", "warning", "off"]
Levels = Mapping[str, Level]  # by the name of a rule

PROJECT_FOLDER = ".discuss.d"

Table = dict[str, Any]


def user_folder() -> Path:
    """Find where the user's own settings, roles, modes and templates are."""
    base = os.environ.get("XDG_CONFIG_HOME")
    if not base and os.name == "nt":
        base = os.environ.get("APPDATA")
    return Path(base or os.path.expanduser("~/.config"), "discuss")


class Settings:
    """The settings for one root. The files are read at once, and parsed when first needed."""

    def __init__(self, root: Path, source: Path | None = None) -> None:
        """Read them. `source` is a folder that stands in for the root's own settings files."""
        self.root = root
        self.source = source or root
        self._user_file = user_folder() / SETTINGS_FILE
        self._repository_file = self.source / SETTINGS_FILE
        self.raw: dict[Path, bytes] = {}
        for path in (self._user_file, self._repository_file):
            if path.exists():
                self.raw[path] = files.read_bytes(path)
        self.known_valid = False  # the hook sets this, to save importing the schema checker

    @cached_property
    def values(self) -> Table:
        return _merged(self._parse(self._user_file), self.from_repository)

    @cached_property
    def from_repository(self) -> Table:
        return self._parse(self._repository_file)

    def table(self, name: str) -> Table:
        """Copy one table of the settings; empty when it is not there."""
        return dict(self.values.get(name, {}))

    @property
    def track(self) -> bool:
        """Tell whether discussions are to be committed, and not ignored."""
        return bool(self.values.get("track", False))

    @property
    def mask_secrets(self) -> bool:
        """Tell whether to mask.

        The user's settings can turn it off. A repository's can force it on, but never off.
        """
        if self.from_repository.get("mask_secrets"):
            return True
        return bool(self._parse(self._user_file).get("mask_secrets", True))

    @property
    def levels(self) -> Levels:
        """Return the levels that the settings give to rules."""
        return self.table("rules")

    @property
    def folders(self) -> tuple[Path, Path]:
        """List where roles, modes and templates are looked up, before the bundled ones."""
        return self.source / PROJECT_FOLDER, user_folder()

    def _parse(self, path: Path) -> Table:
        """Read one file of settings, and check it against the schema."""
        if not self.raw.get(path):
            return {}
        import tomllib

        text = normalize_newlines(files.decode(self.raw[path], path).text)
        try:
            values = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            raise DiscussError(f"{path}: not valid TOML: {error}; correct that line") from None
        if not self.known_valid:
            validate(values, "settings", path)
        return values


def _merged(base: Table, overrides: Table) -> Table:
    """Lay settings over others. Tables merge, while arrays and all other values replace."""
    merged = base | overrides
    for key, value in overrides.items():
        if isinstance(value, dict) and key in base:
            merged[key] = _merged(base[key], value)
    return merged
