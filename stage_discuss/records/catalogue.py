"""Finding a repository's records by what they are, wherever they lie."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.blocks import may_be_too_large
from stage_discuss.protocol.header import first_link
from stage_discuss.protocol.headings import section_name
from stage_discuss.records.lineage import Lineage
from stage_discuss.records.log import read_entries
from stage_discuss.records.markup import MARKER_WORDS, SUFFIXES
from stage_discuss.records.names import (
    TRANSCRIPTS,
    RecordName,
    is_for_agents,
    is_template,
    read_name,
    records_among,
)
from stage_discuss.records.record import Record
from stage_discuss.records.revised import revised_sections
from stage_discuss.store import files, git, revisions
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace, linked_path

DESIGN_DOCUMENTS = ("DESIGN.md", "ARCHITECTURE.md", "docs/design.md")
NAMES_DECISIONS = re.compile(r"(?i)(?<![a-z])(?:m?adrs?|decisions?)(?![a-z])")

# Records in these are samples, or someone else's.
_FOREIGN_FOLDER = re.compile(
    r"(?i)(?:^|/)(?:(?:[^/]*[-_.])?(?:tests?|__tests__|testdata|fixtures?|examples?|samples?"
    rf"|templates?|assets)|vendor|third[-_]party|node_modules|\.discuss\.d|{TRANSCRIPTS})/"
)
_LOG_NAME = re.compile(
    r"(?i)[_.]*(?:(?:\w+[-_ ])?(?:decisions|adrs|(?:decision|adr)s?[-_ ]?(?:log|records))|adr)"
)
_OTHER_TEXT = (".txt", ".org", ".textile", ".tex", ".typ", ".wiki")
_SAMPLE_COUNT = 5


class Catalogue:
    """All the records of a workspace, by their paths from the root. Each file is read once.

    `planned` has the texts that files would have after a promotion, or had before a change.
    `without` names files that count as absent.
    """

    def __init__(
        self,
        workspace: Workspace,
        planned: Mapping[str, str] | None = None,
        without: Container[str] = (),
    ) -> None:
        self.workspace = workspace
        self.planned = planned or {}
        self.without = without
        self.unreadable: dict[str, str] = {}  # why, for each file that was passed over
        headings = workspace.settings.table("promote").get("headings", {})
        self.headings = {section_name(title): purpose for title, purpose in headings.items()}
        self._files: dict[str, Record | None] = {}
        self._hidden_folders: dict[str, dict[str, bytes]] = {}  # each is one call to git

    def after(self, planned: Mapping[str, str]) -> "Catalogue":
        """Make the catalogue as it would be with some files changed.

        The others are not read again.
        """
        changed = Catalogue(self.workspace, dict(planned))
        changed._files = {name: file for name, file in self._files.items() if name not in planned}
        return changed

    def read(self, name: str) -> Record | None:
        """Read a file as one record. None when it is gone, is no text, or is behind a symlink."""
        if name not in self._files:
            try:
                self._files[name] = self._read(name)
            except DiscussError as error:
                self._files[name] = None
                self.unreadable[name] = str(error).replace(f"{self.workspace.root}{os.sep}", "")
        return self._files[name]

    def _read(self, name: str) -> Record | None:
        path = self.workspace.root / name
        if name in self.without:
            return None
        if name in self.planned:
            text = self.planned[name]
        elif os.path.isfile(path) and os.path.realpath(path) == str(path):
            text = files.read_text(path).text
        elif not os.path.lexists(path) and name in self.workspace.sparse_files:
            text = files.decode(self._hidden_folder(posixpath.dirname(name))[name], name).text
        else:
            return None
        record = Record(name, text, self.headings)
        with files.errors_at(name):
            if may_be_too_large(record.lines):  # fail now, while the error can name the file
                record.headings = list(record.headings)
        return record

    def _hidden_folder(self, folder: str) -> dict[str, bytes]:
        if folder not in self._hidden_folders:
            names = [name for name in self.pages if posixpath.dirname(name) == folder]
            blobs = revisions.read_blobs(self.workspace.root, "HEAD", names)
            self._hidden_folders[folder] = defaultdict(bytes, blobs)
        return self._hidden_folders[folder]

    def is_private(self, name: str) -> bool:
        """Tell whether git ignores a file of the repository, so that no prompt may show it."""
        return self.workspace.is_git and not os.path.isabs(name) and name not in self._unignored

    @cached_property
    def _unignored(self) -> set[str]:
        return set(self.workspace.citable_files)

    def exists(self, name: str) -> bool:
        is_here = name in self.planned or os.path.lexists(self.workspace.root / name)
        return name not in self.without and (is_here or name in self.workspace.sparse_files)

    @cached_property
    def _own_text_files(self) -> list[str]:
        """List the documents that git does not ignore, except samples and agents' instructions."""
        names = dict.fromkeys([*self.workspace.source_files, *self.planned])
        texts = (name for name in names if name.lower().endswith((*SUFFIXES, *_OTHER_TEXT)))
        own = (
            name for name in texts if not _FOREIGN_FOLDER.search(name) and not is_for_agents(name)
        )
        return list(filter(self.exists, own))

    @cached_property
    def pages(self) -> list[str]:
        return [name for name in self._own_text_files if name.lower().endswith(SUFFIXES)]

    def files_below(self, folder: str) -> list[str]:
        """List every file below a folder, which may be outside the repository."""
        path = self.workspace.root / folder
        if folder == ".":
            return [name for name in self.pages if "/" not in name]
        on_disk = (self.workspace.name(file) for file in path.rglob("*") if file.is_file())
        listed = (name for name in self.pages if name.startswith(f"{folder}/"))
        return sorted({*on_disk, *listed})

    @cached_property
    def series(self) -> dict[str, list[RecordName]]:
        """Map each folder to its records, the oldest first. A subfolder's count as its parent's."""
        by_folder = defaultdict(list)
        names = list(filter(None, map(read_name, self.pages)))
        occupied = {name.folder for name in names if name.key}
        for name in names:
            if f"{name.folder}/{name.stem}" not in occupied:  # or else it introduces a folder
                by_folder[name.folder].append(name.path)
        found: dict[str, list[RecordName]] = {}
        for folder in sorted(by_folder):
            records = records_among(by_folder[folder])
            if self.are_decisions(folder, records):
                parent = posixpath.dirname(folder)
                found.setdefault(parent if parent in found else folder, []).extend(records)
        return {
            folder: sorted(members, key=lambda name: name.age) for folder, members in found.items()
        }

    def are_decisions(self, folder: str, names: Sequence[RecordName]) -> bool:
        """Judge by its names, or by its newest files, whether a folder holds decision records."""
        if not names:
            return False
        has_keys = bool(names[-1].key)
        is_named_so = NAMES_DECISIONS.search(f"{folder}/{names[-1].prefix}") is not None
        if is_named_so and has_keys:
            return True
        if not is_named_so and len(names) < (2 if has_keys else 3):
            return False
        samples = names[-_SAMPLE_COUNT:]
        misses = 0
        for sample in samples:
            record = self.read(sample.path)
            if record is None:
                misses += 1
            elif _LOG_NAME.fullmatch(posixpath.basename(folder)):
                misses += not (record.parts or record.has_status)
            else:
                needs_status = not is_named_so and not has_keys
                misses += not record.looks_like_a_record or (needs_status and not record.has_status)
            if misses * 2 >= len(samples):
                return False
        return True

    @cached_property
    def logs(self) -> list[str]:
        """List the documents that are named like a log of decisions, such as `DECISIONS.md`."""
        folders = tuple(f"{folder}/" for folder in self.series)
        named = (name for name in self.pages if _LOG_NAME.fullmatch(PurePosixPath(name).stem))
        return [name for name in named if not name.startswith(folders) and self.read(name)]

    def strays(self, *, by_text: bool) -> dict[str, list[str]]:
        """Find the files that look like records but are in no series, by their folders.

        Their names may say so. With `by_text`, a numbered or dated file is also read to see.
        """
        known = {name.path for names in self.series.values() for name in names}
        homes = {*self.series, *(posixpath.dirname(path) or "." for path in known)}
        strays = defaultdict(list)
        for path in self._own_text_files:
            parent = posixpath.dirname(path) or "."
            if parent in homes or path in self.logs or is_template(path):
                continue
            name = read_name(posixpath.splitext(path)[0] + ".md")
            folder = name.folder if name else posixpath.dirname(parent)  # an index may be a record
            is_stray = _LOG_NAME.fullmatch(posixpath.basename(folder)) is not None
            if name and name.key and not is_stray:
                is_stray = re.match(r"(?i)(?:\d+[-_])?adr(?![a-z])", name.stem) is not None
                if by_text and not is_stray and (record := self.read(path)):
                    is_stray = path.lower().endswith(SUFFIXES) and record.looks_like_a_record
            if is_stray:
                strays[folder].append(path)
        return strays

    @cached_property
    def marked_pages(self) -> list[str]:
        """List the pages that hold a record of ours, wherever they lie."""
        names = set(self.planned)
        if self.workspace.is_git and self.pages:
            pattern = f"{MARKER_WORDS}: [0-9a-f]{{12}}-"
            names.update(git.files_matching(self.workspace.root, pattern, SUFFIXES))
        marked = (self.read(name) for name in self.pages if name in names)
        return [record.name for record in marked if record and MARKER_WORDS in record.source]

    def entries(self, name: str) -> list[Record]:
        """Read the records inside a log or a design document."""
        document = self.read(name)
        return read_entries(document, is_log=name in self.logs) if document else []

    @cached_property
    def records(self) -> list[Record]:
        """List every record: first the files, then the entries of logs and design documents."""
        record_files = [name.path for names in self.series.values() for name in names]
        suffixes = tuple(f"/{name}" for name in DESIGN_DOCUMENTS)
        documents = [*self.logs, *(name for name in self.pages if f"/{name}".endswith(suffixes))]
        for place in self._declared_places():
            if place.lower().endswith(SUFFIXES):
                documents.append(place)
            else:
                record_files += [name.path for name in records_among(self.files_below(place))]
        for names in self.strays(by_text=False).values():
            pages = (name for name in names if name.lower().endswith(SUFFIXES))
            record_files += [name for name in pages if name not in documents]

        known = {*record_files, *documents}
        for name in self.marked_pages:
            if name not in known:
                (record_files if self._is_one_record(name) else documents).append(name)
        records = list(filter(None, map(self.read, dict.fromkeys(record_files))))
        for document in dict.fromkeys(documents):
            if document not in record_files:
                records += self.entries(document)
        return records

    def _declared_places(self) -> list[str]:
        """List the places that our settings, or those of another tool for records, name."""
        setting = self.workspace.settings.table("promote").get("to")
        folders = [folder for folder, _ in declared_folders(self.workspace, ".", ".")]
        return [posixpath.normpath(setting), *folders] if setting else folders

    def _is_one_record(self, path: str) -> bool:
        """Tell whether a page with our closing comment is one record, or a document of several."""
        name = read_name(path)
        page = self.read(path)
        has_one_comment = page is not None and page.source.count(MARKER_WORDS) == 1
        return bool(name and name.key) or (has_one_comment and not self.entries(path))

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.records)

    def at(self, location: str) -> Record | None:
        """Read the record at a path that may have an anchor; None when it is gone."""
        name, _, anchor = location.partition("#")
        document = self.read(name)
        if document is None or not anchor:
            return document
        candidates = [*map(document.section, document.headings), *revised_sections(document)]
        sections = [section for section in candidates if section.anchor == anchor]
        return sections[-1] if sections else None

    def linked(self, snapshot: Snapshot, link: str) -> Record | None:
        """Read the record that a discussion's header links to, unless git ignores it."""
        path = linked_path(self.workspace, snapshot.path, link)
        name = self.workspace.name(path) if path else ""
        if not name.lower().endswith(SUFFIXES) or name not in self.workspace.source_files:
            return None
        _, mark, anchor = link.partition("#")
        return self.at(name + mark + unquote(anchor))


def earlier_link(snapshot: Snapshot) -> str:
    """Return the link to a discussion's record from before it was reopened, if there is one."""
    fields = snapshot.discussion.header.all("earlier record")
    return first_link(fields[-1].value) if fields else ""


def declared_folders(
    workspace: Workspace, folder: str, component: str
) -> Iterator[tuple[str, str]]:
    """Yield each folder of records that a tool's settings in `folder` name, with that file."""
    for file_name in (".adr-dir", "adrs.toml", ".log4brains.yml"):
        path = workspace.root / folder / file_name
        if not path.is_file():
            continue
        text = files.read_text(path).text
        try:
            if file_name == ".adr-dir":
                named = text.strip() or "doc/adr"
            elif file_name == "adrs.toml":
                import tomllib

                named = tomllib.loads(text).get("adr_dir", "doc/adr")
            else:
                named = _log4brains_folder(text, Path(posixpath.relpath(component, folder)))
            yield posixpath.normpath(posixpath.join(folder, named)), file_name
        except Exception as error:  # each parser has errors of its own, and shapes to miss
            raise DiscussError(
                f"{path} cannot be read ({error}); correct it, or use --to"
            ) from None


def _log4brains_folder(settings: str, component: Path) -> str:
    """Find the folder of the package that is nearest to a component, or else the project's."""
    import yaml

    project = yaml.safe_load(settings)["project"]
    packages = [
        package
        for package in project.get("packages") or ()
        if component.is_relative_to(package["path"])
    ]
    return str(
        max(packages, key=lambda package: len(package["path"]), default=project)["adrFolder"]
    )
