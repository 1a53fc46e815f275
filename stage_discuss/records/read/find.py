"""Finding a repository's decision records by what they are, wherever they lie."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.records.read.document import Document
from stage_discuss.records.read.markup import MARKER_WORDS
from stage_discuss.records.read.naming import SUFFIXES, RecordFile, is_template, read_name
from stage_discuss.records.read.vocabulary import Purposes
from stage_discuss.store import files, git
from stage_discuss.store.workspace import Workspace

TRANSCRIPTS = "transcripts"

# Records in these are samples, or someone else's.
_FOREIGN_FOLDER = lazy_pattern(
    r"(?i)(?:.*[-_.])?(?:tests?|__tests__|testdata|fixtures?|examples?|samples?|templates?|assets)"
    rf"|vendor|third[-_]party|node_modules|{TRANSCRIPTS}"
)
_NAMES_DECISIONS = lazy_pattern(r"(?i)(?<![a-z])(?:m?adrs?|decisions?)(?![a-z])")
_LOG_NAME = lazy_pattern(
    r"(?i)(?:\w+[-_ ])?(?:decisions|adrs|(?:decision|adr)s?[-_ ]?(?:log|records))|adr"
)
_DOCUMENTATION = lazy_pattern(r"(?i)docs?|documentation|website|wiki|\..+")
_NOT_CODE = (*SUFFIXES, "", ".txt", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".drawio")
_OTHER_TEXT = (".txt", ".org", ".textile", ".tex", ".typ", ".wiki")
_SAMPLE_COUNT = 5
_FEWEST_UNNAMED = 3  # records in a folder where no name says what they are


class Series(NamedTuple):
    """A folder of records."""

    folder: Path
    records: list[RecordFile]  # the oldest first, with those of its subfolders


class Finder:
    """Finds the series, logs and stray records of a workspace, each when first asked for."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.purposes = Purposes(workspace.settings.table("promote").get("headings"))

    @cached_property
    def pages(self) -> list[Path]:
        """The text files that git does not ignore, apart from samples and other people's."""
        return [self.workspace.root / name for name in self._own_files(SUFFIXES)]

    def _own_files(self, suffixes: tuple[str, ...]) -> Iterator[str]:
        for name in self.workspace.source_files:
            if not name.lower().endswith(suffixes):
                continue
            folders = name.split("/")[:-1]
            if not any(map(_FOREIGN_FOLDER.fullmatch, folders)):
                yield name

    def read(self, path: Path) -> Document | None:
        """Parse a page. Return None for a file that is not text, or is behind a symlink."""
        if not files.is_inside(path, self.workspace.root):
            return None
        try:
            return Document.read_within_limits(path, self.purposes)
        except DiscussError:
            return None

    @cached_property
    def series(self) -> list[Series]:
        """The folders of records. One directly below another, except the root, is part of it."""
        by_folder = defaultdict(list)
        for record in _without_introductions(list(filter(None, map(read_name, self.pages)))):
            by_folder[record.folder].append(record.path)

        found: dict[Path, list[RecordFile]] = {}
        for folder in sorted(by_folder):
            records = records_among(by_folder[folder])
            if not self.are_decisions(folder, records):
                continue
            parent = folder.parent
            is_subfolder = parent in found and parent != self.workspace.root
            found.setdefault(parent if is_subfolder else folder, []).extend(records)
        return [
            Series(folder, sorted(records, key=lambda record: record.age))
            for folder, records in found.items()
        ]

    def are_decisions(self, folder: Path, records: Sequence[RecordFile]) -> bool:
        """Whether a folder's files are decision records, by their names or by the newest few."""
        if not records:
            return False
        newest = records[-1]
        is_named_so = names_decisions(f"{self.workspace.name(folder)}/{newest.naming.prefix}")
        if is_named_so and newest.has_key:
            return True
        fewest = 2 if newest.has_key else _FEWEST_UNNAMED
        if len(records) < fewest and not is_named_so:
            return False

        samples = records[-_SAMPLE_COUNT:]
        if folder != self.workspace.root and _is_named_for_records(folder):
            documents = filter(None, (self.read(sample.path) for sample in samples))
            hits = sum(bool(each.parts or each.has_status) for each in documents)
            if hits * 2 > len(samples):
                return True
        needs_status = not is_named_so and not newest.has_key
        misses = 0
        for sample in samples:
            document = self.read(sample.path)
            if (
                not document
                or not document.looks_like_a_record
                or (needs_status and not document.has_status)
            ):
                misses += 1
            if misses * 2 >= len(samples):
                return False
        return True

    @cached_property
    def logs(self) -> list[Path]:
        """The files whose name says that each holds many decisions."""
        folders = {series.folder for series in self.series} - {self.workspace.root}
        named = [path for path in self.pages if _LOG_NAME.fullmatch(path.stem)]
        logs = [path for path in named if folders.isdisjoint(path.parents)]
        return [
            path for path in logs if files.is_inside(path, self.workspace.root) and path.is_file()
        ]

    @cached_property
    def strays(self) -> dict[Path, list[Path]]:
        """Files that look like records but are in no series or log, by their folders."""
        strays = defaultdict(list)
        for path in self._loose_files:
            if folder := self._folder_by_name(path) or self._folder_by_text(path):
                strays[folder].append(path)
        return strays

    @property
    def strays_by_name(self) -> list[Path]:
        """The strays that can be told by their names, without reading any."""
        return [path for path in self._loose_files if self._folder_by_name(path)]

    @cached_property
    def _loose_files(self) -> list[Path]:
        """The text files that are no known record, and lie in no folder of known records."""
        known = {record.path for series in self.series for record in series.records}
        homes = {series.folder for series in self.series}
        own_folders = {path.parent for path in known} - homes
        paths = (self.workspace.root / name for name in self._own_files((*SUFFIXES, *_OTHER_TEXT)))
        return [
            path
            for path in paths
            if path not in known and path not in self.logs and not is_template(path)
            if path.parent not in own_folders and path.parent not in homes
        ]

    def _folder_by_name(self, path: Path) -> Path | None:
        """Return a stray's folder of records, if its path says that it is a record."""
        record = read_name(path.with_suffix(".md"))
        folder = record.folder if record else path.parent.parent  # an index may be a record
        if self.workspace.root in folder.parents and _is_named_for_records(folder):
            return folder
        is_named_so = re.match(r"(?i)(?:\d+[-_])?adr(?![a-z])", path.stem)
        return folder if record and record.has_key and is_named_so else None

    def _folder_by_text(self, path: Path) -> Path | None:
        """Return a stray's folder of records, if it has a number or a date and reads as one."""
        record = read_name(path)
        if record is None or not record.has_key:
            return None
        document = self.read(path)
        return record.folder if document and document.looks_like_a_record else None

    @cached_property
    def marked(self) -> list[Path]:
        """The pages that hold a record of ours, wherever they lie."""
        if not self.workspace.is_git:
            return []
        root = self.workspace.root
        names = git.files_matching(root, f"{MARKER_WORDS}: [0-9a-f]{{12}}-", SUFFIXES)
        return sorted({root / name for name in names}.intersection(self.pages))

    def component_of(self, place: Path) -> Path:
        """Return the folder whose decisions a place keeps: the nearest with code, above docs."""
        root = self.workspace.root
        folder = root
        for name in place.relative_to(root).parts[:-1]:
            if _DOCUMENTATION.fullmatch(name) or folder / name not in self._folders_with_code:
                break
            folder /= name
        return folder

    @cached_property
    def _folders_with_code(self) -> set[Path]:
        names = {name.rpartition("/")[0] for name in self._code_files()}
        folders = {self.workspace.root / name for name in names}
        return folders.union(*(folder.parents for folder in folders))

    def _code_files(self) -> Iterator[str]:
        for name in self.workspace.source_files:
            if Path(name).suffix.lower() not in _NOT_CODE:
                yield name


def records_among(paths: Iterable[Path]) -> list[RecordFile]:
    """Return the records among a folder's files, the oldest first.

    Beside numbered or dated ones, no other file is a record.
    """
    named = [read_name(path) for path in paths if not is_template(path)]
    records = [each for each in named if each and each.path.parent.name != TRANSCRIPTS]
    keyed = [record for record in _without_introductions(records) if record.has_key]
    return sorted(keyed or records, key=lambda record: record.age)


def _without_introductions(records: Sequence[RecordFile]) -> list[RecordFile]:
    """Leave out a README or an index beside numbered or dated records, which it introduces."""
    numbered = (each for each in records if each.has_key and not each.naming.inner_stem)
    occupied = {record.path.parent for record in numbered}
    return [
        each for each in records if not each.naming.inner_stem or each.path.parent not in occupied
    ]


def names_decisions(path: str) -> bool:
    """Whether a path has a word such as `adr` or `decisions` in it."""
    return _NAMES_DECISIONS.search(path) is not None


def _is_named_for_records(folder: Path) -> bool:
    return _LOG_NAME.fullmatch(folder.name.lstrip("_.")) is not None
