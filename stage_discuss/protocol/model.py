"""A parsed discussion. Lines count from 0, and `end` is the line past the last."""

import datetime
import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from stage_discuss.markdown.text import trim
from stage_discuss.protocol.parse.entries import Entry, Section
from stage_discuss.protocol.parse.header import Header
from stage_discuss.protocol.parse.headings import Heading
from stage_discuss.protocol.participants import Who

Stance = Literal["agree", "refute", "hold", "mixed", "withdraw", "maintain"]


class Point(NamedTuple):
    number: int
    round: int  # the position of the round that raised it
    author: Who
    text: str
    line: int

    @property
    def id(self) -> str:
        return f"P{self.number}"

    @property
    def claim(self) -> str:
        """Its first sentence, without the evidence."""
        end = r"(?<=[^.]{12}[.!?])\**\s+(?=[A-Z`])|\s(?:[—–-] )?\**[Ee]vidence\**[:：]|\n\n"
        return re.split(end, self.text[:1000])[0]


class Response(NamedTuple):
    """What one round says about one point. `stance` is None when it cannot be read."""

    point: int
    round: int
    who: Who
    stance: Stance | None
    phrase: str
    reason: str
    text: str  # the phrase and the reason
    line: int
    gives_up: bool = False  # the author withdraws, or agrees with "the refutation"
    fault: Literal["", "unknown", "no-verb", "not-author", "no-reason", "contradiction"] = ""


class Round(NamedTuple):
    position: int  # from 1; equal to the number, unless the numbering is broken
    heading: Heading  # as written
    signer: Who  # with aliases resolved
    seen: int  # it could see the rounds up to this position
    start: int
    end: int
    text: str
    sections: tuple[Section, ...]
    entries: tuple[Entry, ...]
    points: tuple[Point, ...]  # without those whose ID was taken
    responses: tuple[Response, ...]
    asks: bool
    placeholders: tuple[int, ...]  # lines that hold template text
    seen_line: int | None  # where `Seen through` stands
    seen_fault: bool

    @property
    def number(self) -> int:
        return self.position if self.heading.number is None else self.heading.number

    @property
    def date(self) -> datetime.date | None:
        return self.heading.date


class Hidden(NamedTuple):
    """Something that keeps a Markdown reader from seeing the structure below it."""

    line: int
    what: Literal["fence", "html", "tag", "indent"]


class Discussion(NamedTuple):
    text: str  # with its own line ends
    lines: list[str]
    code: set[int]  # lines of code blocks
    header: Header
    sections: tuple[Section, ...]  # those above the first round
    rounds: tuple[Round, ...]
    blank: Round | None  # an untouched blank round at the end
    hidden: Hidden | None
    participants: tuple[Who, ...]  # listed, then signed; never the user
    listed: frozenset[Who]
    left: frozenset[Who]
    points: Mapping[int, Point]

    @property
    def is_open(self) -> bool:
        return self.header.status not in ("settled", "closed")

    @property
    def head_end(self) -> int:
        """Where the text above the rounds ends."""
        first = self.rounds[0] if self.rounds else self.blank
        return first.start if first else len(self.lines)

    @property
    def context(self) -> Section | None:
        return next((section for section in self.sections if section.kind == "context"), None)

    @property
    def next_round(self) -> int:
        return self.rounds[-1].number + 1 if self.rounds else 1

    @property
    def next_id(self) -> int:
        return max(self.points, default=0) + 1

    def source(self, part: Round | Section) -> str:
        """A round or a section as written, without the `---` that may follow it."""
        return part.text if isinstance(part, Round) else cut(self.lines, part.start, part.end)

    def body(self, part: Round | Section | None) -> str:
        """The same, without its heading."""
        return trim(self.source(part).split("\n")[1:]) if part else ""

    def number_of(self, position: int) -> int:
        return self.rounds[position - 1].number

    def last_round_of(self, who: Who) -> Round | None:
        return next((round_ for round_ in reversed(self.rounds) if round_.signer == who), None)

    def round_at(self, line: int) -> int:
        """The position of the round that holds a line; 0 above the first."""
        return next((r.position for r in reversed(self.rounds) if r.start <= line), 0)


def cut(lines: Sequence[str], start: int, end: int) -> str:
    while end > start + 1 and _is_gap(lines[end - 1]):
        end -= 1
    return trim(lines[start:end])


def _is_gap(line: str) -> bool:
    marks = "" if line.isspace() else line.rstrip().replace(" ", "")
    return not marks or (len(marks) > 2 and len(set(marks)) == 1 and marks[0] in "-*_")
