"""Every decision that a repository has recorded, in any form, and which files each bears on."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.lists import run_on
from stage_discuss.markdown.text import join_lines, shorten, strip_emphasis
from stage_discuss.protocol.claims import summary
from stage_discuss.records.read import log
from stage_discuss.records.read.document import Document, anchor_of, as_markdown
from stage_discuss.records.read.find import Finder, records_among
from stage_discuss.records.read.mentions import (
    FileIndex,
    Mention,
    declared_patterns,
    may_declare,
    mentions_in,
)
from stage_discuss.records.read.titles import read_title
from stage_discuss.records.targets.places import DESIGN_DOCUMENTS, declared_places
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace

_LONGEST_DECISION = 240
_POINTS_TO_SUCCESSOR = re.compile(r"(?i)super[sc]eded[ _-]?by|replaced[ _-]?by")


class Decision:
    """One record. It is parsed only when more than its bare text is needed."""

    def __init__(self, name: str, document: Document, number: int | None = None) -> None:
        self.name = name  # its file, from the root
        self.document = document
        self.number = number

    @property
    def location(self) -> str:
        within = self.document.within
        return f"{self.name}#{anchor_of(within.title)}" if within else self.name

    @cached_property
    def text(self) -> str:
        document = self.document
        if document.within is None:
            return document.text
        return join_lines(document.lines[document.start : document.end])

    @property
    def title(self) -> str:
        return strip_emphasis(self.document.title) or self.name.rpartition("/")[2]

    @cached_property
    def status(self) -> str:
        """A record that states none is in force."""
        released_label = re.search(r"(?m)^\*\*(Proposed|Rejected):\*\*", self.text)
        if not self.document.status and released_label and "promoted by discuss" in self.text:
            return released_label[1].lower()
        return self.document.status or "accepted"

    @property
    def date(self) -> str:
        own = re.search(
            r"(?i)(?:decided|proposed) by .*?\son\s(\d{4}-\d\d-\d\d)", self.text, re.DOTALL
        )
        in_name = re.search(r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)(?!\d)", self.name)
        if stated := self.document.date or (own[1] if own else ""):
            return stated
        return "-".join(in_name.groups()) if in_name else ""

    @property
    def sentence(self) -> str:
        document = self.document
        text = document.decision
        if not text and document.within:
            text = document.text_under(document.within)
        text = re.sub(r"\]\([^()\s]*\)", "]", re.sub(r"(?s)<!--.*?-->", "", text)).strip()
        return shorten(run_on(summary(text)), _LONGEST_DECISION)

    @cached_property
    def mentions(self) -> list[Mention]:
        declared = declared_patterns(self.document) if may_declare(self.text) else ()
        return [*(Mention(each, is_declared=True) for each in declared), *mentions_in(self.text)]


class Match(NamedTuple):
    decision: Decision
    paths: list[str]
    rank: int


class Catalogue:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.finder = Finder(workspace)

    @cached_property
    def decisions(self) -> list[Decision]:
        numbers = {
            record.path: record.number for each in self.finder.series for record in each.records
        }
        pages = [path for path in self.finder.pages if self._is_design_document(path)]
        for place in self._configured_places():
            if place.is_dir():
                numbers |= {each.path: each.number for each in records_among(place.rglob("*"))}
            else:
                pages.append(place)

        decisions = []
        for path, number in numbers.items():
            if document := self._read(path):
                decisions.append(Decision(self.workspace.name(path), document, number))
        for path in dict.fromkeys([*self.finder.logs, *pages]):
            if path not in numbers and (document := self.finder.read(path)):
                decisions += self._sections(path, document)
        return decisions

    def _is_design_document(self, path: Path) -> bool:
        return path.as_posix().endswith(tuple(f"/{name}" for name in DESIGN_DOCUMENTS))

    def _configured_places(self) -> Iterator[Path]:
        root = self.workspace.root
        if setting := self.workspace.settings.table("promote").get("to"):
            yield root / setting
        yield from (place.path for place in declared_places(root, root))

    def _read(self, path: Path) -> Document | None:
        if not files.is_inside(path, self.workspace.root):
            return None
        try:
            text = files.read_text(path).text
        except DiscussError:
            return None
        return Document(as_markdown(text, path.suffix.lower()), self.finder.roles)

    def _sections(self, path: Path, document: Document) -> Iterator[Decision]:
        """A log's entries. In a design document, only the sections that state a decision."""
        name = self.workspace.name(path)
        is_log = path in self.finder.logs
        entries = [each.document for each in log.find_entries(document)]
        if is_log and not entries:
            entries = [document.section(each) for each in document.sections if each.level == 2]
        for entry in entries:
            if is_log or entry.decision:
                yield Decision(name, entry, read_title(entry.title).number)

    def resolved(self, decision: Decision, index: FileIndex) -> Iterator[tuple[Mention, str, int]]:
        """Each mention that means something in a tree, with that path and how sure it is."""
        bases = self._bases(decision.name.rpartition("/")[0])
        for mention in decision.mentions:
            for path, rank in index.resolve(mention, bases):
                if path != decision.name:
                    yield mention, path, rank

    def _bases(self, folder: str) -> list[str]:
        """The root first; then the record's own folder, and those above it."""
        parts = folder.split("/")
        return ["", *("/".join(parts[:count]) for count in range(len(parts), 0, -1))]

    def bearing_on(self, wanted: Sequence[str]) -> list[Match]:
        """`wanted` are files and folders from the root; a folder ends in a slash."""
        new_files = [name for name in wanted if not name.endswith("/")]
        index = FileIndex([*self.workspace.source_files, *new_files])
        matches: dict[Decision, Match] = {}
        for decision in self.decisions:
            ranks: dict[str, int] = {}
            for _, path, rank in self.resolved(decision, index):
                for name in _overlaps(path, wanted):
                    ranks[name] = min(rank, ranks.get(name, rank))
            current = self.in_force(decision) if ranks else None
            if current:
                earlier = matches.get(current, Match(current, [], max(ranks.values())))
                paths = sorted({*earlier.paths, *ranks})
                matches[current] = Match(current, paths, min(earlier.rank, *ranks.values()))
        newest_first = reversed(matches.values())
        return sorted(newest_first, key=lambda match: match.rank)

    def in_force(self, decision: Decision) -> Decision | None:
        """The record itself, or the last of its successors. None for one that no longer counts."""
        visited = {decision}
        current: Decision | None = decision
        while current and current.status == "superseded":
            current = self._successor(current)
            if current is None or current in visited:
                return None
            visited.add(current)
        return current if current and current.status != "rejected" else None

    def _successor(self, old: Decision) -> Decision | None:
        lines = [line for line in old.text.split("\n") if _POINTS_TO_SUCCESSOR.search(line)]
        pointer = unquote(" ".join([*lines[:1], old.document.value("status")]))
        others = [each for each in self.decisions if each is not old]
        for other in others:
            file_name, _, anchor = other.location.rpartition("/")[2].partition("#")
            stem = file_name.rpartition(".")[0]
            if re.search(
                rf"#{re.escape(anchor)}\)" if anchor else rf"\b{re.escape(stem)}\b", pointer
            ):
                return other
        number = re.search(r"(?i)by\D{0,12}(\d{1,9})", pointer)
        folder = old.name.rpartition("/")[0]
        beside = (each for each in others if each.name.rpartition("/")[0] == folder)
        return next((each for each in beside if number and each.number == int(number[1])), None)

    def named_in(self, texts: Iterable[str], component: str) -> list[str]:
        """The files that some texts, such as a discussion's context, name."""
        mentions = [mention for text in texts for mention in mentions_in(text)]
        if not mentions:
            return []
        index = FileIndex(self.workspace.source_files)
        found = (path for each in mentions for path, _ in index.resolve(each, [component, ""]))
        return list(dict.fromkeys(found))


def _overlaps(path: str, wanted: Sequence[str]) -> Iterator[str]:
    """The narrower of the two, for each wanted path that holds `path` or lies in it."""
    for name in wanted:
        if name == path or (path.endswith("/") and name.startswith(path)):
            yield name
        elif name == "./" or (name.endswith("/") and path.startswith(name)):
            yield path
