"""The cited lines that go with a prompt, and whether they have changed since they were cited."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from stage_discuss.evidence.references import Reference
from stage_discuss.protocol.citations import Citation, find_citations
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.standings import Trail
from stage_discuss.store.state import State

MOST_LINES = 300  # of one citation
MOST_CHARACTERS = 60_000  # of all citations in one prompt

_SECRET = re.compile(
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY|\b(?:AKIA|ASIA)[0-9A-Z]{16}|\bgh[pousr]_\w{20}"
    r"|\bgithub_pat_\w{20}|\bglpat-[\w-]{16}|\b[sr]k[-_](?=[\w-]{0,60}\d)[\w-]{20}|\bxox[abprs]-[\w-]{10}"
    r"|\bAIza[\w-]{30}|\bhf_[A-Za-z]{30}|\beyJ[\w-]{10,200}\.eyJ|://[\w.-]{1,60}:[^\s/@]{6,100}@"
    r"|(?i:api.?key|secret|token|passw(?:or)?d|bearer)\w{0,20}[\"']?\s?[:= ]\s?[\"']?"
    r"(?=[\w/+-]{0,60}\d)[A-Za-z0-9/+_-]{20}"
)


class Excerpt(NamedTuple):
    title: str
    text: str  # numbered lines


def numbered(lines: Sequence[str], first: int) -> str:
    return "\n".join(f"{number}: {line}".rstrip() for number, line in enumerate(lines, first))


def frozen(references: Iterable[Reference]) -> list[Excerpt]:
    return [Excerpt(str(r), numbered(r.text_lines, r.first)) for r in references]


def frozen_parts(references: Sequence[Reference], citations: Iterable[Citation]) -> list[Excerpt]:
    """The cited lines of frozen references."""
    found = []
    for citation in dict.fromkeys(citations):
        copies = [
            r
            for r in references
            if f"/{r.path}".endswith(f"/{citation.path}") and r.first <= citation.first
        ]
        if len({copy.path for copy in copies}) == 1:
            copy = max(copies, key=lambda copy: copy.first)
            lines = copy.text_lines[citation.first - copy.first : citation.last - copy.first + 1]
            if 0 < len(lines) <= MOST_LINES:
                title = Citation(copy.path, citation.first, citation.first + len(lines) - 1)
                found.append(Excerpt(f"{title} (frozen)", numbered(lines, citation.first)))
    return found


def excerpts(
    state: State, citations: Iterable[Citation], references: Sequence[Reference] = ()
) -> tuple[list[Excerpt], list[str]]:
    """The cited lines that no frozen reference holds, and the citations too long to include."""
    found: list[Excerpt] = []
    omitted: list[str] = []
    shown: dict[str, set[int]] = {}
    for reference in references:
        lines = range(reference.first, reference.first + len(reference.text_lines))
        shown.setdefault(reference.path, set()).update(lines)
    whole = {reference.path for reference in references if not reference.lines}
    room = MOST_CHARACTERS
    for citation in dict.fromkeys(citation._replace(line=0) for citation in citations):
        name, cited = state.sources.resolve(citation.path), state.sources.excerpt(citation)
        if not name or not cited or name in whole:
            continue
        first = max(citation.first, 1)
        title = str(Citation(name, first, first + len(cited) - 1))
        if len(cited) > MOST_LINES or sum(map(len, cited)) > room:
            omitted.append(title)
        elif not shown.setdefault(name, set()).issuperset(range(first, first + len(cited))):
            shown[name].update(range(first, first + len(cited)))
            found.append(Excerpt(title, numbered(cited, first)))
            room -= len(found[-1].text)
    return found, omitted


def trail_citations(trail: Trail) -> Iterator[tuple[int, Citation]]:
    """What a point and its responses cite, each with the position of its round."""
    for said in trail.statements:
        yield from ((said.round, citation) for citation in find_citations(said.text))


def changed(state: State) -> dict[int, list[str]]:
    """For each point, the citations whose lines are no longer what they were when cited."""
    rounds: Sequence[Round] = state.discussion.rounds
    then = [state.history.cited.get(state.digest_of(round_), {}) for round_ in rounds]
    result = {}
    for number, trail in state.trails.items() if any(then) else ():
        stale = [
            str(citation)
            for position, citation in trail_citations(trail)
            if (mark := then[position - 1].get(str(citation)))
            and state.sources.marks([citation]).get(str(citation)) != mark
        ]
        if stale:
            result[number] = list(dict.fromkeys(stale))
    return result


def has_secret(text: str) -> bool:
    return _SECRET.search(text) is not None
