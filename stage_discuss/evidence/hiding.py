"""What a team hides from its AI tools, by their ignore files and by Claude's deny rules.

`.aiderignore`, `.clineignore` and their like are not obeyed. They list noise, and often source.
"""

import json
import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import split_lines
from stage_discuss.store import files

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILES = (
    ".aiexclude", ".aiignore", ".cursorignore", ".rooignore", ".geminiignore", ".llmignore",
)  # fmt: skip
CLAUDE_SETTINGS = (".claude/settings.json", ".claude/settings.local.json")

_STRING_OR_COMMENT = r'(?P<string>"(?:[^"\\]|\\.)*+")|//.*|/\*(?s:.*?)\*/'
_EVERYTHING = ("*",)

# From a path to its content; None if there is no such file.
ReadFile = Callable[[str], bytes | None]


class _Pattern(NamedTuple):
    """One line of an ignore file."""

    line: str  # without its `!`
    lets_in: bool  # it had a `!`
    spec: "GitIgnoreSpec"

    def matches(self, path: str) -> bool:
        """Match a path. Pathspec lets `!a/` match all that is below `a/`, which git does not."""
        is_match = self.spec.match_file(path)
        if not is_match or not self.lets_in:
            return is_match
        parent = _parent_of(path)
        matches_parent = bool(parent) and self.spec.match_file(parent)
        line = self.line.rstrip("/ ")
        if line.endswith("/**"):  # all that is inside a folder, and not the folder itself
            return matches_parent
        return not matches_parent or ("/" not in line and self.spec.match_file(path[len(parent) :]))


class _Rules(NamedTuple):
    """The patterns of one file. Only those in one `group` can undo each other with `!`."""

    group: str
    reason: str
    folder: str  # where the patterns start: empty, or ending in a slash
    patterns: list["_Pattern"]
    is_absolute: bool = False  # they start at the file system's root instead


class Hiding:
    """Says which paths are hidden. A path need not exist, since a diff also has deleted files.

    `read` gives the rule files of the work tree or of a commit. `rule_files` are their names.
    """

    def __init__(self, root: Path, read: ReadFile, rule_files: Sequence[str]) -> None:
        self.root = root
        self.read = read
        self.rule_files = rule_files
        self._rules_by_folder: dict[str, list[_Rules]] = {}
        self._reasons_by_folder = {"": ""}

    def why_hidden(self, name: str) -> str:
        """Name what hides a path; empty if nothing does. A folder's path ends in a slash."""
        parent = _parent_of(name)
        if parent not in self._reasons_by_folder:
            self._reasons_by_folder[parent] = self.why_hidden(parent)
        # As in git, nothing below a hidden folder can be let in again.
        if self._reasons_by_folder[parent]:
            return self._reasons_by_folder[parent]
        rules = self._rules_for(parent)
        return self._match(name, rules) if rules else ""

    def _match(self, name: str, all_rules: Sequence[_Rules]) -> str:
        reason_by_group = {}
        for rules in all_rules:
            path = name.removeprefix(rules.folder)
            if rules.is_absolute:
                path = _from_top(self.root / name) + ("/" if name.endswith("/") else "")
            for pattern in rules.patterns:  # the last one that matches decides
                if pattern.matches(_fold(path)):
                    reason_by_group[rules.group] = "" if pattern.lets_in else rules.reason
        return next(filter(None, reason_by_group.values()), "")

    def _rules_for(self, folder: str) -> list[_Rules]:
        """Collect the rules that hold in a folder, the nearest last."""
        if folder not in self._rules_by_folder:
            above = self._rules_for(_parent_of(folder)) if folder else self._users_rules
            own = []
            for kind in self.rule_files:
                own += _read_rules(self.read, folder + kind, kind, folder)
            self._rules_by_folder[folder] = [*above, *own]
        return self._rules_by_folder[folder]

    @cached_property
    def _users_rules(self) -> list[_Rules]:
        folder = Path(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.expanduser("~/.claude"))
        name = "the user's Claude settings.json"
        return _read_rules(lambda _: read_rule_file(folder / "settings.json"), name, name, "")


def _parent_of(name: str) -> str:
    return name[: name.rfind("/", 0, -1) + 1]


def read_rule_file(path: Path) -> bytes | None:
    """Read a file of rules from the disk. Teams often make one a symlink to another."""
    return files.read_bytes(path) if os.path.isfile(path) else None


def _read_rules(read: ReadFile, name: str, kind: str, folder: str) -> list[_Rules]:
    """Read one file of rules. One that cannot be read hides its whole folder."""
    try:
        data = read(name)
        if data is None:
            return []
        text = files.decode(data, name, "replace").text
        if name.endswith(".json"):
            return list(_read_deny_rules(text, name, folder))
    except (DiscussError, ValueError, TypeError, AttributeError, RecursionError):
        reason = f"{name} cannot be read, so what it hides is unknown"
        return [_Rules(name, reason, folder, _compile(_EVERYTHING))]
    if kind == ".aiexclude" and not text.strip():
        return [_Rules(kind, f"{name} is empty, which hides all", folder, _compile(_EVERYTHING))]
    return [_Rules(kind, f"{name} hides it", folder, _compile(split_lines(text)))]


def _read_deny_rules(text: str, name: str, folder: str) -> Iterator[_Rules]:
    """Turn each `Read(...)` deny rule of Claude's settings into gitignore's syntax."""
    text = re.sub(_STRING_OR_COMMENT, lambda found: found["string"] or "", text)
    permissions = json.loads(text.strip() or "{}").get("permissions") or {}
    denied = permissions.get("deny") or []
    relative = []
    absolute = []
    for rule in [denied] if isinstance(denied, str) else denied:
        found = re.fullmatch(r"Read(?:\((.*)\))?", rule.strip())
        if found is None:
            continue
        pattern = (found[1] or "*").strip()
        if pattern.startswith("//"):
            absolute.append(pattern[1:])
        elif pattern.startswith("~/"):
            home = _from_top(Path(os.path.realpath(os.path.expanduser("~"))))
            absolute.append(posixpath.join("/", home, pattern[2:]))
        else:
            relative.append(re.sub(r"^\./", "/", pattern))
    reason = f"a deny rule in {name} hides it"
    if relative:
        yield _Rules(name, reason, folder, _compile(relative))
    if absolute:
        yield _Rules(f"{name}, absolute", reason, folder, _compile(absolute), is_absolute=True)


def _compile(lines: Iterable[str]) -> list[_Pattern]:
    from pathspec import GitIgnoreSpec

    patterns = []
    for line in lines:
        text = _fold(line).removeprefix("!")
        with suppress(ValueError, re.error):  # git passes over a broken pattern too
            spec = GitIgnoreSpec.from_lines([text])
            patterns.append(_Pattern(text, line.startswith("!"), spec))
    return patterns


def _fold(text: str) -> str:
    """Make case and composed letters count for nothing, as on the disks of macOS."""
    return unicodedata.normalize("NFC", text).lower()


def _from_top(path: Path) -> str:
    """Write an absolute path as Claude's rules do, without the first slash: `c/Users` for `C:`."""
    return path.as_posix().replace(":", "", 1 if path.drive else 0).lstrip("/")
