"""Finding the file that a citation names, and saying when its file or its lines do not exist."""

import os
import posixpath
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest, plural, split_lines
from stage_discuss.protocol.citations import Citation, citations_in, find_citations
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.standings import Trail
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace, component_of


class Sources:
    """Resolves the citations of one discussion."""

    def __init__(self, workspace: Workspace, discussion: Path) -> None:
        self.workspace = workspace
        self.component = component_of(discussion)
        self._matches: dict[str, list[str]] = {}

    @cached_property
    def _component_prefix(self) -> str:
        return f"{self.workspace.name(self.component)}/".removeprefix("./")

    def matches(self, cited: str) -> list[str]:
        """The files that a cited path may mean, from the root."""
        if cited not in self._matches:
            found = self._find(posixpath.normpath(cited))
            if not found and " " in cited:  # as in `Traceback in a.py:3`
                found = self.matches(cited.partition(" ")[2])
            self._matches[cited] = found
        return self._matches[cited]

    def _find(self, path: str) -> list[str]:
        same_name = _index_of(self.workspace).by_base_name.get(posixpath.basename(path), [])
        if self.inside(path) != path:
            return [name for name in same_name if name == self.inside(path)]
        found = [name for name in same_name if f"/{name}".endswith(f"/{path}")]
        from_component = self._component_prefix + path
        if from_component in found:
            return [from_component]
        near = [name for name in found if name.startswith(self._component_prefix) or name == path]
        return near or found

    def inside(self, cited: str) -> str:
        """Make an absolute path into the repository relative to its root; leave any other."""
        return cited.removeprefix(f"{self.workspace.root.as_posix()}/")

    def resolve(self, cited: str) -> str | None:
        """The one readable file that a cited path means."""
        found = self.matches(cited)
        if len(found) == 1 and self.lines(found[0]) is not None:
            return found[0]
        return None

    def lines(self, name: str) -> list[str] | None:
        """A file's lines; None when it may not, or cannot, be read."""
        return _index_of(self.workspace).lines(name)

    def cited_lines(self, citation: Citation) -> list[str]:
        """The lines that a citation points to; none when it does not resolve."""
        name = self.resolve(citation.path)
        if name is None:
            return []
        lines = self.lines(name) or []
        return lines[max(citation.first, 1) - 1 : citation.last]

    def cited_in(self, discussion: Discussion, round_: Round) -> dict[str, str]:
        """A digest of the lines of each citation in a round, to tell later whether they changed."""
        citations = citations_in(discussion, round_)
        digests = {}
        for label, citation in {str(citation): citation for citation in citations}.items():
            if lines := self.cited_lines(citation):
                digests[label] = lines_digest(lines)
        return digests


def lines_digest(lines: Iterable[str]) -> str:
    return digest("\n".join(lines))[:16]


class _Index:
    """A workspace's files by their base name, and the lines of those that were read."""

    def __init__(self, workspace: Workspace) -> None:
        self.root = workspace.root
        self.by_base_name: dict[str, list[str]] = {}
        for name in workspace.citable_files:
            self.by_base_name.setdefault(posixpath.basename(name), []).append(name)
        self._lines: dict[str, list[str] | None] = {}

    def lines(self, name: str) -> list[str] | None:
        if name not in self._lines:
            self._lines[name] = self._read(self.root / name)
        return self._lines[name]

    def _read(self, path: Path) -> list[str] | None:
        if not files.is_inside(path, self.root):
            return None
        try:
            return split_lines(files.decode(files.read_bytes(path), path, "replace").text)
        except DiscussError:
            return None


@lru_cache(maxsize=1)  # the discussions of one operation share it
def _index_of(workspace: Workspace) -> _Index:
    return _Index(workspace)


# `example.com:8080` and `cache.get:3` look like citations too, so only these count as missing.
_SOURCE_SUFFIXES = (
    "c", "cc", "cfg", "cpp", "cs", "css", "go", "h", "hpp", "html", "ini", "java", "js", "json",
    "jsx", "kt", "lua", "md", "mjs", "php", "py", "pyi", "rb", "rs", "rst", "scala", "sh", "sql",
    "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "xml", "yaml", "yml",
)  # fmt: skip


def broken_citations(sources: Sources, citations: Iterable[Citation]) -> Iterator[tuple[int, str]]:
    """For each citation that certainly points at nothing, its line and what is wrong."""
    for citation in dict.fromkeys(citations):
        name = sources.resolve(citation.path)
        if name is None:
            if _is_missing(sources, citation.path):
                problem = f"{citation} is cited, but there is no such file."
                yield citation.line, problem
            continue
        line_count = len(sources.lines(name) or [])
        if not 1 <= citation.first <= citation.last <= line_count:
            problem = f"{citation} is cited, but {name} has {plural(line_count, 'line')}."
            yield citation.line, problem


def is_broken(sources: Sources, citation: Citation) -> bool:
    return any(broken_citations(sources, [citation]))


def why_unresolved(sources: Sources, cited: str) -> str:
    """Why a cited file cannot be shown; empty for something that may be no file at all."""
    if len(sources.matches(cited)) > 1:
        return "several files have that name"
    if _is_missing(sources, cited):
        return "there is no such file"
    exists = sources.matches(cited) or os.path.lexists(sources.workspace.root / cited)
    if not exists and cited.rpartition(".")[2].lower() not in _SOURCE_SUFFIXES:
        return ""
    if sources.inside(cited).startswith(("/", "../")):
        return "it is outside the repository"
    return "it is not a text file that git tracks"


def _is_missing(sources: Sources, cited: str) -> bool:
    """Whether a cited file surely does not exist.

    A path that does not resolve may still exist: it may be ignored, or match several files.
    """
    cited = sources.inside(cited)
    if cited.startswith("/") or ".." in cited or " " in cited or "." not in cited:
        return False
    if cited.rpartition(".")[2].lower() not in _SOURCE_SUFFIXES:
        return False
    root = sources.workspace.root
    candidates = [root / name for name in sources.matches(cited)]
    candidates += [base / cited for base in (root, sources.component, sources.component / FOLDER)]
    return not any(map(os.path.lexists, candidates))


_MOST_HASHED_LINES = 2_000_000  # in the search for one citation


class Located(NamedTuple):
    """Where a citation's lines are today, and what has happened to them."""

    now: Citation  # with the numbers that its lines have today
    state: Literal["same", "moved", "changed"]


class Locator:
    """Finds cited lines again, by the digests that the history took of them."""

    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.sources = Sources(snapshot.workspace, snapshot.path)
        rounds = snapshot.discussion.rounds
        self._round_starts = [round_.start for round_ in rounds]
        self._digests = [
            snapshot.history.cited.get(snapshot.round_digest(each.position), {}) for each in rounds
        ]
        self._located: dict[tuple[Citation, str], Located] = {}

    def locate(self, citation: Citation) -> Located:
        """Find a citation's lines. Those of which the history has no digest count as the same."""
        position = bisect_right(self._round_starts, citation.line)
        digest = self._digests[position - 1].get(str(citation)) if position else None
        citation = citation._replace(line=0)
        if digest is None:
            return Located(citation, "same")
        if (citation, digest) not in self._located:
            self._located[citation, digest] = self._search(citation, digest)
        return self._located[citation, digest]

    def _search(self, citation: Citation, digest: str) -> Located:
        """Look for lines with this digest: where they were cited, then ever further away."""
        if lines_digest(self.sources.cited_lines(citation)) == digest:
            return Located(citation, "same")
        name = self.sources.resolve(citation.path)
        lines = (self.sources.lines(name) if name else None) or []
        first = max(citation.first, 1)
        length = citation.last - first + 1
        if len(lines) * length <= _MOST_HASHED_LINES:
            nearest_first = sorted(range(len(lines)), key=lambda start: abs(start + 1 - first))
            for start in nearest_first:
                window = lines[start : start + length]
                if lines_digest(window) == digest:
                    moved = citation._replace(first=start + 1, last=start + len(window))
                    return Located(moved, "moved")
        return Located(citation, "changed")


def changed_citations(snapshot: Snapshot) -> dict[int, list[str]]:
    """For each point, the citations whose lines are nowhere in their file any more."""
    locator = Locator(snapshot)
    changed = {}
    for number, trail in snapshot.discussion.trails.items():
        citations = trail_citations(trail)
        labels = [str(each) for each in citations if locator.locate(each).state == "changed"]
        if labels:
            changed[number] = list(dict.fromkeys(labels))
    return changed


def trail_citations(trail: Trail, after_round: int = 0) -> list[Citation]:
    """What a point and its responses cite, in the rounds after a position."""
    statements = [statement for statement in trail.statements if statement.round > after_round]
    return [citation for each in statements for citation in find_citations(each.text, each.line)]


def all_citations(discussion: Discussion) -> list[Citation]:
    """What all the points and their responses cite."""
    return [citation for trail in discussion.trails.values() for citation in trail_citations(trail)]
