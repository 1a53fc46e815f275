"""Following citations: whether their lines are the same, have moved or have changed."""

from bisect import bisect_right
from typing import Literal, NamedTuple

from stage_discuss.evidence.sources import Sources, lines_digest
from stage_discuss.protocol.citations import Citation, find_citations
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.standings import Trail
from stage_discuss.store.snapshot import Snapshot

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
