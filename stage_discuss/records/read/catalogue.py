"""Every decision that a repository has recorded, in any form, and which files each bears on."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.records.read import log
from stage_discuss.records.read.decision import Decision
from stage_discuss.records.read.document import Document
from stage_discuss.records.read.find import Finder, records_among
from stage_discuss.records.read.lineage import Lineage
from stage_discuss.records.read.markup import MARKER_WORDS
from stage_discuss.records.read.mentions import FileIndex, Mention, mentions_in
from stage_discuss.records.read.naming import SUFFIXES, read_name, read_title
from stage_discuss.records.targets.places import DESIGN_DOCUMENTS, declared_places
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace


class Match(NamedTuple):
    """A record in force, with the paths that it bears on."""

    decision: Decision
    paths: list[str]
    rank: int  # how surely, as in `mentions`; the lowest is the surest


class Catalogue:
    """All the records of a workspace. One that cannot be read is passed over, and noted."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.finder = Finder(workspace)
        self.unreadable: list[str] = []  # why, for each record that was passed over

    @cached_property
    def decisions(self) -> list[Decision]:
        """Every record: those that are files, then the entries of logs and design documents."""
        finder = self.finder
        numbers = {record.path: record.number for each in finder.series for record in each.records}
        pages = [path for path in finder.pages if self._is_design_document(path)]
        for place in self._configured_places():
            if place.is_dir():
                numbers |= {each.path: each.number for each in records_among(place.rglob("*"))}
            elif place.exists():
                pages.append(place)
        pages = [*finder.logs, *pages]
        for path in (*finder.strays_by_name, *finder.marked):
            if path in numbers or path in pages or path.suffix.lower() not in SUFFIXES:
                continue
            record = read_name(path)
            if path in finder.marked and not self._is_one_record(path):
                pages.append(path)
            else:
                numbers[path] = record.number if record else None

        decisions = []
        for path, number in numbers.items():
            if document := self._read(path):
                decisions.append(Decision(self.workspace.name(path), document, number))
        for path in dict.fromkeys(pages):
            if path not in numbers and (document := self._read(path)):
                decisions += self._decisions_in(path, document)
        return decisions

    @cached_property
    def lineage(self) -> Lineage:
        return Lineage(self.decisions)

    @property
    def places(self) -> list[str]:
        """The folders and documents whose records were read."""
        logs = set(map(self.workspace.name, self.finder.logs))
        places = []
        for decision in self.decisions:
            if decision.anchor or decision.name in logs:
                places.append(decision.name)
            else:
                places.append(f"{decision.folder}/")
        return list(dict.fromkeys(places))

    def bearing_on(self, wanted: Sequence[str]) -> list[Match]:
        """Return the records in force that bear on some paths, the surest and newest first.

        `wanted` are files and folders from the root; a folder ends in a slash.
        """
        wanted_files = [name for name in wanted if not name.endswith("/")]
        index = FileIndex([*self.workspace.source_files, *wanted_files])
        matches: dict[Decision, Match] = {}
        for decision in self.decisions:
            ranks: dict[str, int] = {}
            for _, path, rank in self.resolved(decision, index):
                for name in _overlaps(path, wanted):
                    ranks[name] = min(rank, ranks.get(name, rank))
            if not ranks:
                continue
            for current in self.lineage.speaking_for(decision):
                earlier = matches.get(current, Match(current, [], max(ranks.values())))
                paths = sorted({*earlier.paths, *ranks})
                matches[current] = Match(current, paths, min(earlier.rank, *ranks.values()))
        position = {decision: number for number, decision in enumerate(self.decisions)}
        surest_first = sorted(
            matches.values(), key=lambda each: (each.rank, -position[each.decision])
        )
        return self._amendments_first(surest_first)

    def all_in_force(self) -> list[Match]:
        current = filter(self.lineage.is_in_force, self.decisions)
        return self._amendments_first([Match(decision, [], 0) for decision in current])

    def _amendments_first(self, matches: Sequence[Match]) -> list[Match]:
        """Put each amendment before the record that it amends."""
        waiting = {match.decision: match for match in matches}
        ordered = []

        def place(decision: Decision) -> None:
            if match := waiting.pop(decision, None):
                for newer in reversed(self.lineage.amended_by(decision)):
                    place(newer)
                ordered.append(match)

        for match in matches:
            place(match.decision)
        return ordered

    def resolved(self, decision: Decision, index: FileIndex) -> Iterator[tuple[Mention, str, int]]:
        """Yield each mention that means something in a tree, with that path and how sure it is."""
        bases = self._bases(decision.name.rpartition("/")[0])
        for mention in decision.mentions:
            for path, rank in index.resolve(mention, bases):
                if path != decision.name:
                    yield mention, path, rank

    def _bases(self, folder: str) -> list[str]:
        """Return the folders that a path may start from: the root, the record's, those above."""
        parts = folder.split("/")
        return ["", *("/".join(parts[:count]) for count in range(len(parts), 0, -1))]

    def named_in(self, texts: Iterable[str], component: str) -> list[str]:
        """Return the files and folders that some texts, such as a discussion's context, name."""
        mentions = [mention for text in texts for mention in mentions_in(text)]
        if not mentions:
            return []
        index = FileIndex(self.workspace.source_files)
        found = (path for each in mentions for path, _ in index.resolve(each, [component, ""]))
        return list(dict.fromkeys(found))

    def _is_design_document(self, path: Path) -> bool:
        return path.as_posix().endswith(tuple(f"/{name}" for name in DESIGN_DOCUMENTS))

    def _configured_places(self) -> Iterator[Path]:
        root = self.workspace.root
        if setting := self.workspace.settings.table("promote").get("to"):
            yield root / setting
        yield from (place.path for place in declared_places(root, root))

    def _is_one_record(self, path: Path) -> bool:
        """Whether a page with our marker is a record, and no document with entries."""
        document = self.finder.read(path)
        if document is None or document.text.count(MARKER_WORDS) > 1:
            return document is None
        record = read_name(path)
        return bool(record and record.has_key) or document.looks_like_a_record

    def _read(self, path: Path) -> Document | None:
        if not files.is_inside(path, self.workspace.root) or not path.exists():
            return None
        try:
            return Document.read_within_limits(path, self.finder.purposes)
        except DiscussError as error:
            self.unreadable.append(str(error).replace(str(path), self.workspace.name(path)))
            return None

    def _decisions_in(self, path: Path, document: Document) -> Iterator[Decision]:
        """Yield a log's entries; of a design document, only the sections that state a decision."""
        name = self.workspace.name(path)
        is_log = path in self.finder.logs
        if is_log and (rows := log.rows_as_records(document)):
            yield from (Decision(name, row, log.number_of_row(row)) for row in rows)
            return
        entries = [each.document for each in log.find_entries(document)]
        known = {each.within for each in entries}
        level = entries[0].within.level if entries and entries[0].within else 2
        others = (each for each in document.sections if each.level == level and each not in known)
        has_entries = bool(entries)
        for section in map(document.section, others):
            is_ours = MARKER_WORDS in "\n".join(section.lines[section.start : section.end])
            if is_ours or (is_log and not has_entries):
                entries.append(section)
        for entry in sorted(entries, key=lambda each: each.start):
            decision = Decision(name, entry, read_title(entry.title).number)
            if is_log or entry.decision or MARKER_WORDS in decision.text:
                yield decision


def _overlaps(path: str, wanted: Sequence[str]) -> Iterator[str]:
    """Yield the narrower of the two, for each wanted path that holds `path` or lies in it."""
    for name in wanted:
        if name == path or (path.endswith("/") and name.startswith(path)):
            yield name
        elif name == "./" or (name.endswith("/") and path.startswith(name)):
            yield path
