"""Evidence in a model's text: `path:line` citations, and the mark for what is unverified."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.text import DASHES
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round, Section

REQUESTS = "Requests"

_LINES = rf"L?\d{{1,9}}+(?:[{DASHES}]L?\d{{1,9}}+)?"
_AFTER_A_SPACE = rf", {_LINES}(?=[,;)`]|\.?$|\. )"  # but not `a.py:3, 200 users`
_LINE_NUMBER = re.compile(r":L?\d|#L\d")
# Web frameworks name folders `[id]`, `(group)` and `$id`.
_PATH = r"(?:[\w./\\@+%$-]|\[{1,2}[\w.-]{1,40}+\]{1,2}(?=[/.])|\([\w.-]{1,40}+\)(?=/)){1,300}+"
_CITATION = re.compile(
    rf"(?:(?<![\w./\\@:~+%$-])({_PATH})|(?<=[`<])([\w/][^`<>:#\n]{{1,200}}+)(?=[:#]L?[\d,L{DASHES}]++[`>]))"
    rf"(?::|#(?=L))({_LINES}(?:,{_LINES}|{_AFTER_A_SPACE}){{0,50}})(?![\w/]|\.\d)"
)
_UNVERIFIED = r"(?i)\bunverified\W{0,9}presumed|evidence\W{1,9}unverified"
_STATED_EVIDENCE = (
    r"(?i)\bevidence[*_`]{0,3} ?[:：]\W*+"
    r"(?!(?:(?:none|nothing)(?: yet| so far)?|not yet|n/a|tbd)\W*$)\w"
)


class Citation(NamedTuple):
    """A range of lines in a file. Both `first` and `last` count from 1, and are part of it."""

    path: str  # as the model wrote it
    first: int
    last: int
    line: int = 0  # where it stands in the discussion

    def __str__(self) -> str:
        if self.first == self.last:
            return f"{self.path}:{self.first}"
        return f"{self.path}:{self.first}-{self.last}"


class CitedSpan(NamedTuple):
    """One place in a text, with its citations. `a.py:3,7` has two."""

    start: int
    end: int
    citations: list[Citation]


def citations_in(discussion: Discussion, part: Round | Section) -> list[Citation]:
    """Find the citations in a round or a section, outside code blocks and requests."""
    citations = []
    requests = request_line_numbers(getattr(part, "sections", ()))
    for number, line in enumerate(discussion.lines[part.start : part.end], part.start):
        if ":" not in line and "#L" not in line:
            continue
        if number in discussion.code_lines or number in requests:
            continue
        for citation in find_citations(line, number):
            citations.append(citation)
            limits.check(len(citations), limits.CITATIONS, "citations in one round")
    return citations


def request_line_numbers(sections: Iterable[Section]) -> set[int]:
    """Collect the lines under each Requests heading. `add` gives the heading this very title."""
    return {
        number
        for section in sections
        if section.title == REQUESTS
        for number in range(section.start + 1, section.end)
    }


def request_lines(discussion: Discussion, round_: Round) -> list[str]:
    return [discussion.lines[number] for number in sorted(request_line_numbers(round_.sections))]


def find_citations(text: str, line: int = 0) -> list[Citation]:
    """Find the citations in a text, each once."""
    spans = cited_spans(text, line)
    return list(dict.fromkeys(citation for span in spans for citation in span.citations))


def cited_spans(text: str, line: int = 0) -> Iterator[CitedSpan]:
    """Find the places in a text that cite lines. `line` is where the text stands.

    It finds `a.py:24-27`, `a.py:75,97` and `a.py#L7-L8`, but not `12:30` or anything in a URL.
    """
    line_number = _LINE_NUMBER.search(text)
    if not line_number:
        return
    before = text[: line_number.start()]
    # The first path starts after a mark that may enclose it, or else after a space.
    start = before.rfind(" ")
    if (mark := max(before.rfind("`"), before.rfind("<"))) >= 0:
        start = min(start, mark)
    for found in _CITATION.finditer(text, start + 1):
        path = (found[1] or found[2]).replace("\\", "/").replace("%20", " ")
        name = path.rpartition("/")[2]
        if not re.search(r"[^\W\d_]", name):
            continue
        citations = []
        for lines in found[3].split(","):
            numbers = [int(number) for number in re.findall(r"\d+", lines)]
            citations.append(Citation(path, min(numbers), max(numbers), line))
        yield CitedSpan(found.start(), found.end(), citations)


def is_unverified(text: str) -> bool:
    """Tell whether a text has the mark `unverified — presumed`, or `evidence: unverified`."""
    return re.search(_UNVERIFIED, text) is not None


def has_evidence(text: str) -> bool:
    """Tell whether a text gives something after `evidence:`, or cites a path with a dot in it."""
    if re.search(_STATED_EVIDENCE, text):
        return True
    return any("." in citation.path for citation in find_citations(text))
