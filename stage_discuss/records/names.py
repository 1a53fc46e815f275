"""The file names of records: reading their numbers and dates, and making the next one."""

import datetime
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath
from typing import NamedTuple

from stage_discuss.records.markup import SUFFIXES

INDEX_STEMS = ("readme", "index", "_index", "toc", "log", "summary")
TRANSCRIPTS = "transcripts"

_INNER_STEMS = ("readme", "index", "adr", "decision")  # of a record that has a folder to itself
# `2025-03-04-use-a-queue`, `adr_20250304_queue`
_DATED = re.compile(
    r"(?P<prefix>(?:[A-Za-z]{1,12}[-_])?)"
    r"(?P<key>(?:19|20)\d\d([-_.]?)(?:0[1-9]|1[0-2])\3(?:0[1-9]|[12]\d|3[01]))(?P<separator>[-_]).+"
)
# `0004-use-a-queue`, `ADR004`. A long prefix needs a padded number, unlike `move-to-python-3`.
_NUMBERED = re.compile(
    r"(?P<prefix>(?:[A-Za-z]{1,12}[-_]?)??|(?:[A-Za-z]{1,12}[-_]){2,4}(?=\d{3}))"
    r"(?P<key>\d{1,9})(?:(?P<separator>[-_. ]).*)?"
)
_TEMPLATE = re.compile(
    r"(?:[a-z_-]*?(?:0++|x++|n++)[-_]?)?[_.]?(?:(?:adr|madr|decision|record)[-_])*template"
)
_AGENTS_FOLDERS = re.compile(
    r"(?:^|/)(?:\.(?:agents?|claude|clinerules|codex|continue|cursor|gemini|kiro|opencode|pi|roo"
    r"|windsurf)|\.github/(?:agents|chatmodes|instructions|prompts)|skills)/"
)
_AGENTS_FILES = re.compile(
    r"(?:agents?|claude|gemini|skill|copilot-instructions)(?:\.local|\.override)?\.md"
    r"|.*\.(?:instructions|prompt|agent)\.md"
)


class RecordName(NamedTuple):
    """A record's path from the root, and what that tells."""

    path: str
    folder: str  # of records; `.` for the root
    stem: str  # its file's, or its folder's if it has one to itself
    prefix: str = ""
    key: str = ""  # its number or date, as written
    separator: str = "-"  # empty when the name ends with the key
    number: int | None = None

    @property
    def age(self) -> tuple[list[int], str]:
        """Return a key that sorts the oldest first. Git's dates tie too often to serve."""
        return [int(digits) for digits in re.findall(r"\d+", self.key)], self.stem

    def successor(self, number: int, slug: str) -> str:
        """Name the next record, from its folder: with this number, or else today's date."""
        key = ""
        if self.number is not None:
            key = f"{number:0{len(self.key)}}"
        elif self.key:
            gap = re.sub(r"\d", "", self.key)[:1]
            key = datetime.date.today().strftime(f"%Y{gap}%m{gap}%d")
        if "_" in self.stem.removeprefix(self.prefix + self.key) and "-" not in self.stem:
            slug = slug.replace("-", "_")
        stem = slug
        if key:
            stem = self.prefix + key + (self.separator + slug if self.separator else "")
        return stem + self.path.rpartition(self.stem)[2]


@lru_cache(maxsize=20_000)
def read_name(path: str) -> RecordName | None:
    """Read a path as a record's. None for an index, a template, or a file of another kind."""
    file = PurePosixPath(path)
    if file.suffix.lower() not in SUFFIXES or is_template(path):
        return None
    if file.stem.lower() in _INNER_STEMS and not re.fullmatch(r"(?:19|20)\d\d", file.parent.name):
        name = _read_stem(path, file.parent)
        if name.key:
            return name
    if file.stem.lower() in INDEX_STEMS:
        return None
    return _read_stem(path, file.with_suffix(""))


def _read_stem(path: str, named: PurePosixPath) -> RecordName:
    plain = RecordName(path, str(named.parent), named.name)
    found = _DATED.fullmatch(named.name) or _NUMBERED.fullmatch(named.name)
    if found is None:
        return plain
    return plain._replace(
        prefix=found["prefix"],
        key=found["key"],
        separator=found["separator"] or "",
        number=int(found["key"]) if found.re is _NUMBERED else None,
    )


def records_among(paths: Iterable[str]) -> list[RecordName]:
    """Pick the records among a folder's files, the oldest first.

    Beside numbered or dated ones no other file is a record, not even a README in a numbered folder.
    """
    names = [name for path in paths if f"/{TRANSCRIPTS}/" not in path and (name := read_name(path))]
    occupied = {name.folder for name in names if name.key}
    names = [name for name in names if f"{name.folder}/{name.stem}" not in occupied]
    return sorted([name for name in names if name.key] or names, key=lambda name: name.age)


def is_template(path: str) -> bool:
    return _TEMPLATE.fullmatch(PurePosixPath(path).stem.lower()) is not None


def is_for_agents(path: str) -> bool:
    """Tell whether a coding agent reads a file as instructions. Such a file is no record."""
    path = path.lower()
    return bool(_AGENTS_FOLDERS.search(path) or _AGENTS_FILES.fullmatch(path.rpartition("/")[2]))
