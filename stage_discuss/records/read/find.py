"""Finding a repository's decision records by what they are, wherever they lie."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.records.read.document import Document
from stage_discuss.records.read.naming import SUFFIXES, RecordFile, is_template, read_name
from stage_discuss.records.read.vocabulary import Roles
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace

TRANSCRIPTS = "transcripts"

# Records in these are samples, or someone else's.
_FOREIGN_FOLDER = re.compile(
    r"(?i)(?:.*[-_.])?(?:tests?|__tests__|testdata|fixtures?|examples?|samples?|templates?|assets)"
    rf"|vendor|third[-_]party|node_modules|{TRANSCRIPTS}"
)
_NAMES_DECISIONS = re.compile(r"(?i)(?<![a-z])(?:m?adrs?|decisions?)(?![a-z])")
_LOG_NAME = re.compile(
    r"(?i)(?:\w+[-_ ])?(?:decisions|adrs|(?:decision|adr)s?[-_ ]?(?:log|records))|adr"
)
_DOCUMENTATION = re.compile(r"(?i)docs?|documentation|website|wiki|\..+")
_NOT_CODE = (*SUFFIXES, "", ".txt", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".drawio")
_OTHER_TEXT = (".txt", ".org", ".textile", ".tex", ".typ", ".wiki")
_SAMPLES = 5
_FEWEST_UNNAMED = 3  # records in a folder where no name says what they are


class Series(NamedTuple):
    """A folder of records."""

    folder: Path
    records: list[RecordFile]  # the oldest first, with those of its subfolders


def records_among(paths: Iterable[Path]) -> list[RecordFile]:
    """The records among a folder's files. Beside numbered or dated ones, no other file is one."""
    named = [read_name(path) for path in paths if not is_template(path)]
    records = [each for each in named if each and each.path.parent.name != TRANSCRIPTS]
    keyed = [record for record in records if record.has_key]
    # Beside a record, a README only introduces it.
    occupied = {record.path.parent for record in keyed if not record.naming.inner_stem}
    keyed = [
        each for each in keyed if not (each.naming.inner_stem and each.path.parent in occupied)
    ]
    return sorted(keyed or records, key=lambda record: record.age)


class Finder:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.roles = Roles(workspace.settings.table("promote").get("headings"))

    @cached_property
    def pages(self) -> list[Path]:
        """The text files that git does not ignore, apart from samples and other people's."""
        root = self.workspace.root
        pages = []
        for name in self.workspace.source_files:
            if not name.lower().endswith(SUFFIXES):
                continue
            folders = name.split("/")[:-1]
            if not any(map(_FOREIGN_FOLDER.fullmatch, folders)):
                pages.append(root / name)
        return pages

    def read(self, path: Path) -> Document | None:
        """None for a file that is not text, or is behind a symlink."""
        if not files.is_inside(path, self.workspace.root):
            return None
        try:
            with files.errors_at(path):
                return Document.read(path, self.roles).parsed()
        except DiscussError:
            return None

    @cached_property
    def series(self) -> list[Series]:
        by_folder = defaultdict(list)
        for path in self.pages:
            if record := read_name(path):
                by_folder[record.folder].append(path)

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
        if not records:
            return False
        newest = records[-1]
        is_named_so = names_decisions(f"{self.workspace.name(folder)}/{newest.naming.prefix}")
        if is_named_so and newest.has_key:
            return True
        fewest = 2 if newest.has_key else _FEWEST_UNNAMED
        if len(records) < fewest and not is_named_so:
            return False

        samples = records[-_SAMPLES:]
        needs_status = not is_named_so and not newest.has_key
        misses = 0
        for sample in samples:
            document = self.read(sample.path)
            if (
                not document
                or not document.looks_like_a_record
                or (needs_status and not document.status)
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
        known = {record.path for series in self.series for record in series.records}
        known.update(self.logs)
        strays = defaultdict(list)
        for name in self.workspace.source_files:
            path = self.workspace.root / name
            is_foreign = any(map(_FOREIGN_FOLDER.fullmatch, name.split("/")[:-1]))
            if not is_foreign and path not in known and (folder := self._folder_of_stray(path)):
                strays[folder].append(path)
        return strays

    def _folder_of_stray(self, path: Path) -> Path | None:
        if path.suffix.lower() not in (*SUFFIXES, *_OTHER_TEXT) or is_template(path):
            return None
        record = read_name(path.with_suffix(".md"))
        folder = record.folder if record else path.parent.parent  # an index may be a record
        if not folder.is_relative_to(self.workspace.root):
            return None
        if folder != self.workspace.root and _LOG_NAME.fullmatch(folder.name.lstrip("_.")):
            return folder
        if record is None or not record.has_key:
            return None
        if re.match(r"(?i)(?:\d+[-_])?adr(?![a-z])", record.stem):
            return folder
        document = self.read(path)
        return folder if document and document.looks_like_a_record else None

    def component_of(self, place: Path) -> Path:
        """The folder whose decisions are kept in a place: the nearest with code, above any docs."""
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


def names_decisions(path: str) -> bool:
    return _NAMES_DECISIONS.search(path) is not None
