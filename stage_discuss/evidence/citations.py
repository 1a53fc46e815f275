"""Finding the file that a citation names, and what has become of its lines.

This module reads any file, to count and to compare lines, and hands no text on: `View` does.
"""

import contextlib
import os
import posixpath
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Literal, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest, has_words, plural, split_lines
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
        """List the files that a cited path may mean, from the root."""
        if cited not in self._matches:
            path = cited
            found = self._find(posixpath.normpath(path))
            while not found and " " in path:  # as in `Traceback in a.py:3`
                path = path.partition(" ")[2]
                found = self._find(posixpath.normpath(path))
            self._matches[cited] = found
        return self._matches[cited]

    def _find(self, path: str) -> list[str]:
        same_name = self.workspace.files_by_base_name.get(posixpath.basename(path), [])
        if self.relative_to_root(path) != path:
            return [name for name in same_name if name == self.relative_to_root(path)]
        found = [name for name in same_name if f"/{name}".endswith(f"/{path}")]
        from_component = self._component_prefix + path
        if from_component in found:
            return [from_component]
        near = [name for name in found if name.startswith(self._component_prefix) or name == path]
        return near or found

    def relative_to_root(self, cited: str) -> str:
        """Strip the repository's root from an absolute path. Return other paths unchanged."""
        return cited.removeprefix(f"{self.workspace.root.as_posix()}/")

    def resolve(self, cited: str) -> str | None:
        """Find the one readable file that a cited path means."""
        found = self.matches(cited)
        if len(found) == 1 and _read_lines(self.workspace, found[0]) is not None:
            return found[0]
        return None

    def line_count(self, name: str) -> int:
        return len(_read_lines(self.workspace, name) or [])

    def cited_in(self, discussion: Discussion, round_: Round) -> dict[str, str]:
        """Take digests of each citation's lines and their neighbours, to find them again later."""
        citations = {str(citation): citation for citation in citations_in(discussion, round_)}
        digests = {}
        for label, citation in citations.items():
            lines = _lines_of_cited_file(self, citation)
            start, end = max(citation.first, 1) - 1, min(citation.last, len(lines))
            if start < end:
                digests[label] = _digest(lines[start:end])
            if start < end and len(digests) < _MOST_WITH_NEIGHBOURS:
                digests[label + _NEIGHBOURS] = " ".join(_neighbour_digests(lines, start, end))
        return digests


_NEIGHBOURS = " with neighbours"  # ends a key in the history
_NEIGHBOUR_COUNTS = (2, 8, 32)
_MOST_WITH_NEIGHBOURS = 1_000  # of one round


def _digest(lines: Iterable[str]) -> str:
    return digest("\n".join(lines))[:16]


def _neighbour_digests(lines: Sequence[str], start: int, end: int) -> Iterator[str]:
    """Describe the cited lines with those above, and with those below, as `ABOVE,BELOW,DIGEST`.

    Each side takes as many lines as make it unique, so that a twin elsewhere is never mistaken
    for it.
    """
    if start == 0 and end == len(lines):
        yield f"0,0,{_digest(lines)}"
        return
    text = "\n".join(["", *lines, ""])
    upward = [(min(count, start), 0) for count in _NEIGHBOUR_COUNTS]
    downward = [(0, min(count, len(lines) - end)) for count in _NEIGHBOUR_COUNTS]
    for side in (upward, downward):
        for above, below in side:
            window = lines[start - above : end + below]
            neighbours = [*lines[start - above : start], *lines[end : end + below]]
            if has_words("".join(neighbours)) and text.count("\n".join(["", *window, ""])) == 1:
                yield f"{above},{below},{_digest(window)}"
                break


def _has_neighbours(lines: Sequence[str], start: int, end: int, digests: str) -> bool:
    """Tell whether some lines have, on either side, the neighbours that the cited ones had."""
    for side in digests.split():
        above, below, expected = side.split(",")
        if _digest(lines[max(start - int(above), 0) : end + int(below)]) == expected:
            return True
    return False


def _lines_of_cited_file(sources: Sources, citation: Citation) -> list[str]:
    name = sources.resolve(citation.path)
    return (_read_lines(sources.workspace, name) if name else None) or []


def _read_lines(workspace: Workspace, name: str) -> list[str] | None:
    """Read a file once for each operation. None if it is no text, or is behind a symlink."""
    known = _files_read_in(workspace)
    if name not in known:
        known[name] = None
        path = workspace.root / name
        if files.is_inside(path, workspace.root):
            with contextlib.suppress(DiscussError):
                known[name] = split_lines(
                    files.decode(files.read_bytes(path), path, "replace").text
                )
    return known[name]


@lru_cache(maxsize=1)  # the discussions of one operation share it
def _files_read_in(workspace: Workspace) -> dict[str, list[str] | None]:
    return {}


# `example.com:8080` and `cache.get:3` look like citations too, so only these count as missing.
_SOURCE_SUFFIXES = (
    "c", "cc", "cfg", "cpp", "cs", "css", "go", "h", "hpp", "html", "ini", "java", "js", "json",
    "jsx", "kt", "lua", "md", "mjs", "php", "py", "pyi", "rb", "rs", "rst", "scala", "sh", "sql",
    "swift", "tf", "toml", "ts", "tsx", "txt", "vue", "xml", "yaml", "yml",
)  # fmt: skip


def broken_citations(sources: Sources, citations: Iterable[Citation]) -> Iterator[tuple[int, str]]:
    """Yield the line and the fault of each citation that certainly points at nothing."""
    for citation in dict.fromkeys(citations):
        name = sources.resolve(citation.path)
        if name is None:
            if _is_missing(sources, citation.path):
                problem = f"{citation} is cited, but there is no such file."
                yield citation.line, problem
            continue
        line_count = sources.line_count(name)
        if not 1 <= citation.first <= citation.last <= line_count:
            problem = f"{citation} is cited, but {name} has {plural(line_count, 'line')}."
            yield citation.line, problem


def is_broken(sources: Sources, citation: Citation) -> bool:
    return any(broken_citations(sources, [citation]))


def why_unresolved(sources: Sources, cited: str) -> str:
    """Say why a cited file cannot be shown; empty if it may be no path, like `example.com:80`."""
    if len(sources.matches(cited)) > 1:
        return "several files have that name"
    if _is_missing(sources, cited):
        return "there is no such file"
    exists = sources.matches(cited) or os.path.lexists(sources.workspace.root / cited)
    if not exists and cited.rpartition(".")[2].lower() not in _SOURCE_SUFFIXES:
        return ""
    if sources.relative_to_root(cited).startswith(("/", "../")):
        return "it is outside the repository"
    return sources.workspace.why_git_failed() or "it is not a text file that git tracks"


def _is_missing(sources: Sources, cited: str) -> bool:
    """Tell whether a cited file surely does not exist.

    A path that does not resolve may still exist: it may be ignored, or match several files.
    """
    cited = sources.relative_to_root(cited)
    if cited.startswith("/") or ".." in cited or " " in cited or "." not in cited:
        return False
    if cited.rpartition(".")[2].lower() not in _SOURCE_SUFFIXES:
        return False
    if sources.workspace.sparse_files.intersection(sources.matches(cited)):
        return False
    if sources.workspace.why_git_failed():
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
            snapshot.history.cited.get(snapshot.round_digest(round_.position), {})
            for round_ in rounds
        ]
        self._located: dict[tuple[Citation, int], Located] = {}

    def locate(self, citation: Citation) -> Located:
        """Find a citation's lines. Those of which the history has no digest count as the same."""
        position = bisect_right(self._round_starts, citation.line)
        digests = self._digests[position - 1] if position else {}
        citation = citation._replace(line=0)
        if str(citation) not in digests:
            return Located(citation, "same")
        if (citation, position) not in self._located:
            self._located[citation, position] = self._search(citation, digests)
        return self._located[citation, position]

    def _search(self, citation: Citation, digests: dict[str, str]) -> Located:
        """Look where the lines were cited, then ever further away for them and their neighbours."""
        expected = digests[str(citation)]
        neighbours = digests.get(f"{citation}{_NEIGHBOURS}", "")
        lines = _lines_of_cited_file(self.sources, citation)
        first = max(citation.first, 1)
        if _digest(lines[first - 1 : citation.last]) == expected:
            return Located(citation, "same")
        length = citation.last - first + 1
        if neighbours and len(lines) * length <= _MOST_HASHED_LINES:
            for start in sorted(range(len(lines)), key=lambda start: abs(start + 1 - first)):
                end = min(start + length, len(lines))
                is_equal = _digest(lines[start:end]) == expected
                if is_equal and _has_neighbours(lines, start, end, neighbours):
                    return Located(citation._replace(first=start + 1, last=end), "moved")
        return Located(citation, "changed")


def changed_citations(snapshot: Snapshot) -> dict[int, list[str]]:
    """Map each point to its citations whose lines have changed since."""
    locator = Locator(snapshot)
    changed = {}
    for number, trail in snapshot.discussion.trails.items():
        citations = trail_citations(trail)
        labels = [
            str(citation) for citation in citations if locator.locate(citation).state == "changed"
        ]
        if labels:
            changed[number] = list(dict.fromkeys(labels))
    return changed


def trail_citations(trail: Trail, after_round: int = 0) -> list[Citation]:
    """List what a point and its responses cite, in the rounds after a position."""
    statements = [statement for statement in trail.statements if statement.round > after_round]
    return [
        citation
        for statement in statements
        for citation in find_citations(statement.text, statement.line)
    ]


def all_citations(discussion: Discussion) -> list[Citation]:
    """List what all the points and their responses cite."""
    return [citation for trail in discussion.trails.values() for citation in trail_citations(trail)]
