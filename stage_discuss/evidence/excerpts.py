"""The cited lines that go with a prompt or a page."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stage_discuss.evidence.references import Reference
from stage_discuss.protocol.citations import Citation, find_citations
from stage_discuss.protocol.standings import Trail
from stage_discuss.store.sources import Sources

MOST_LINES = 300  # of one citation
MOST_CHARACTERS = 60_000  # of all the citations in one prompt


class Excerpt(NamedTuple):
    title: str
    text: str  # numbered lines


class Excerpts(NamedTuple):
    included: list[Excerpt]
    too_long: list[str]  # the titles of those that were left out


def trail_citations(trail: Trail, after_round: int = 0) -> list[Citation]:
    """What a point and its responses cite, in the rounds after a position."""
    statements = [statement for statement in trail.statements if statement.round > after_round]
    return [citation for statement in statements for citation in find_citations(statement.text)]


def whole_references(references: Iterable[Reference]) -> list[Excerpt]:
    return [Excerpt(str(each), _numbered(each.text_lines, each.first)) for each in references]


def frozen_excerpts(
    references: Sequence[Reference], citations: Iterable[Citation]
) -> list[Excerpt]:
    """The cited lines of frozen references."""
    excerpts = []
    for citation in dict.fromkeys(citations):
        reference = _reference_for(citation, references)
        if reference is None:
            continue
        start = citation.first - reference.first
        lines = reference.text_lines[start : citation.last - reference.first + 1]
        if 0 < len(lines) <= MOST_LINES:
            title = _title(reference.path, citation.first, lines)
            excerpts.append(Excerpt(f"{title} (frozen)", _numbered(lines, citation.first)))
    return excerpts


def _reference_for(citation: Citation, references: Sequence[Reference]) -> Reference | None:
    """The copy that starts nearest above the cited lines, when the path means one file."""
    copies = [
        reference
        for reference in references
        if f"/{reference.path}".endswith(f"/{citation.path}") and reference.first <= citation.first
    ]
    if len({copy.path for copy in copies}) != 1:
        return None
    return max(copies, key=lambda copy: copy.first)


def live_excerpts(
    sources: Sources, citations: Iterable[Citation], references: Sequence[Reference] = ()
) -> Excerpts:
    """The cited lines as they are now, apart from those that a frozen reference holds."""
    frozen_whole = {reference.path for reference in references if not reference.lines}
    shown: dict[str, set[int]] = {}  # line numbers, by file
    for reference in references:
        numbers = range(reference.first, reference.first + len(reference.text_lines))
        shown.setdefault(reference.path, set()).update(numbers)

    excerpts = Excerpts([], [])
    room = MOST_CHARACTERS
    for citation in dict.fromkeys(citation._replace(line=0) for citation in citations):
        name = sources.resolve(citation.path)
        lines = sources.cited_lines(citation)
        if not name or not lines or name in frozen_whole:
            continue
        first = max(citation.first, 1)
        title = _title(name, first, lines)
        if len(lines) > MOST_LINES or sum(map(len, lines)) > room:
            excerpts.too_long.append(title)
            continue
        numbers = range(first, first + len(lines))
        if shown.setdefault(name, set()).issuperset(numbers):
            continue
        shown[name].update(numbers)
        text = _numbered(lines, first)
        excerpts.included.append(Excerpt(title, text))
        room -= len(text)
    return excerpts


def _title(path: str, first: int, lines: Sequence[str]) -> str:
    return str(Citation(path, first, first + len(lines) - 1))


def _numbered(lines: Sequence[str], first: int) -> str:
    return "\n".join(f"{number}: {line}".rstrip() for number, line in enumerate(lines, first))
