"""Evidence in a model's text: `path:line` citations, and the mark for what is unverified."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from stage_discuss import limits

if TYPE_CHECKING:
    from stage_discuss.protocol.model import Discussion

_SPAN = r"L?\d{1,9}+(?:[-–]L?\d{1,9}+)?"
_LINE_NUMBER = re.compile(r":L?\d")
_CITATION = re.compile(
    rf"(?<![\w./\\@:~+-])([\w./\\@+-]{{1,300}}+):({_SPAN}(?:,{_SPAN}){{0,50}})(?![\w/]|\.\d)"
)


class Citation(NamedTuple):
    path: str  # as the model wrote it
    first: int
    last: int
    line: int = 0  # where in the discussion it stands

    def __str__(self) -> str:
        return f"{self.path}:{self.first}" + (f"-{self.last}" if self.last != self.first else "")


def find_citations(text: str, line: int = 0) -> Iterator[Citation]:
    """`util.py:24-27` and `__init__.py:75,97`; not `12:30`, and nothing inside a URL."""
    for path, spans in dict.fromkeys(_CITATION.findall(text) if _LINE_NUMBER.search(text) else ()):
        path = path.replace("\\", "/")
        if re.search(r"[^\W\d_]", path.rpartition("/")[2]):
            for span in spans.split(","):
                numbers = [int(number) for number in re.findall(r"\d+", span)]
                yield Citation(path, min(numbers), max(numbers), line)


def cited_in(discussion: "Discussion", start: int, end: int) -> list[Citation]:
    """The citations in some lines of a discussion, outside code blocks."""
    found = (
        citation
        for number, line in enumerate(discussion.lines[start:end], start)
        if ":" in line and number not in discussion.code
        for citation in find_citations(line, number)
    )
    citations = list(islice(found, limits.CITATIONS + 1))
    limits.check(len(citations), limits.CITATIONS, "citations in one round")
    return citations


def is_unverified(text: str) -> bool:
    return re.search(r"(?i)\bunverified\W{0,9}presumed|evidence\W{1,9}unverified", text) is not None


def has_evidence(text: str) -> bool:
    stated = re.search(r"(?i)\bevidence[*_`]{0,3} ?[:：]\W*+(?!(?:none|n/a|tbd)\W*$)\w", text)
    return bool(stated) or any("." in citation.path for citation in find_citations(text))
