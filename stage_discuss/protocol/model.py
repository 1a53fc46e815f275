"""The parts of a discussion. Lines count from 0, and `end` is the line past the last."""

import datetime
import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from stage_discuss.markdown.lists import MARKER
from stage_discuss.markdown.paragraphs import sentence_ends
from stage_discuss.markdown.text import DASHES, has_words
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.vocabulary import SectionKind, Stance

_EVIDENCE_LABEL = r"(?<=[\s(])[*_]*+[Ee]vidence[*_]*+[:：]"
_DANGLING = " \t\n(" + DASHES.replace("\\", "")
_LIST_ITEM = rf"\n[ \t]*+{MARKER}"
_LONGEST_SUMMARY = 1000
_SHORTEST_SENTENCE = 13  # characters; `No.` and `Bug!` only lead into the next one


def summary(text: str) -> str:
    """Return the first sentence of a claim. One that opens a list comes with that list."""
    claim = before_evidence(text[:_LONGEST_SUMMARY])
    next_block = re.search(rf"{_LIST_ITEM}|\n\n|\n[ \t]*+(?:```|~~~)", claim)
    paragraph = claim[: next_block.start()] if next_block else claim
    for end in sentence_ends(paragraph):
        if end >= _SHORTEST_SENTENCE:
            return paragraph[:end]
    opens_what_follows = paragraph.rstrip("*_ ").endswith((":", "：")) or not has_words(paragraph)
    if opens_what_follows:
        return claim
    is_cut = len(text) > len(paragraph) == _LONGEST_SUMMARY
    return f"{paragraph}…" if is_cut else paragraph.rstrip(_DANGLING)


def before_evidence(text: str) -> str:
    """Return the text up to `evidence:`, without the dash before that."""
    label = re.search(_EVIDENCE_LABEL, text)
    if label is None:
        return text
    claim = text[: label.start()].rstrip(_DANGLING)
    return claim if has_words(claim) else text


def strip_closing_evidence(text: str) -> str:
    """Cut a text at `evidence:`, unless list items or paragraphs follow that."""
    claim = before_evidence(text)
    if re.search(rf"{_LIST_ITEM}|\n\n", text[len(claim) :].lstrip()):
        return text
    return claim


def after_evidence(text: str) -> str:
    """Return the text after `evidence:`; empty when there is no such label."""
    label = re.search(_EVIDENCE_LABEL, text)
    if label is None or before_evidence(text) == text:
        return ""
    evidence = text[label.end() :].lstrip("*_").lstrip(" ")
    is_in_parentheses = text[label.start() - 1] == "("
    return re.sub(r"\)(?=\.?$)", "", evidence) if is_in_parentheses else evidence


ResponseFault = Literal["unknown-point", "no-verb", "not-author", "no-reason", "contradiction"]
EntryKind = Literal["point", "response"]
EntryForm = Literal["item", "line", "row", "heading"]


class IdRange(NamedTuple):
    """`P4`, `P4a` (whose `part` is "a"), or `P1–P4`."""

    first: int
    last: int
    part: str


class LeadingIds(NamedTuple):
    """The IDs at the start of a text, and what follows them."""

    ranges: tuple[IdRange, ...]
    label: str  # the IDs as written, without emphasis
    has_separator: bool  # a colon, a dash or the like follows them
    rest: str

    @property
    def first(self) -> int:
        return self.ranges[0].first

    @property
    def is_one_point(self) -> bool:
        """Tell whether the IDs name one whole point: no list, range or part."""
        first = self.ranges[0]
        return len(self.ranges) == 1 and first.first == first.last and not first.part


class Entry(NamedTuple):
    """A point or a response as it was written, before it is checked against earlier rounds."""

    kind: EntryKind
    form: EntryForm
    ids: LeadingIds | None  # None for a point that was given no ID
    start: int
    end: int
    text: str  # what follows the IDs


class Section(NamedTuple):
    """A heading and the lines under it, up to the next heading of its level or above."""

    title: str
    kind: SectionKind
    level: int
    start: int
    end: int


class RoundHeading(NamedTuple):
    """What a round's heading says. A part that is missing or cannot be read is None, or empty."""

    number: int | None
    who: Participant
    date: datetime.date | None
    date_text: str = ""

    @property
    def is_complete(self) -> bool:
        return self.number is not None and self.who.is_complete and self.date is not None

    def __str__(self) -> str:
        return f"## Round {self.number} — {self.who} — {self.date}"


class Point(NamedTuple):
    """A claim or a proposal that was raised under an ID."""

    number: int
    round: int  # the position of the round that raised it
    author: Participant
    text: str
    line: int

    @property
    def id(self) -> str:
        return f"P{self.number}"

    @property
    def claim(self) -> str:
        """Return the point's first sentence, without the evidence."""
        return summary(self.text)


class Response(NamedTuple):
    """What one round says about one point."""

    point: int
    round: int  # a position
    who: Participant
    stance: Stance | None  # None when it cannot be read
    phrase: str
    reason: str
    text: str  # the phrase and the reason
    line: int
    gives_up: bool = False  # the author withdraws, or agrees with "the refutation"
    fault: ResponseFault | None = None
    is_qualified: bool = False  # written as `agree`, but mixed because of the words after it

    def leniently(self) -> "Response":
        """Copy this response, with a qualified agreement taken as a plain one.

        Release 0.1.0 read it so, and rounds that were written under that reading stay valid.
        """
        return self._replace(stance="agree") if self.is_qualified else self


class Round(NamedTuple):
    """One participant's turn: a heading, and all that stands under it."""

    position: int  # from 1; equal to the number, unless the numbering is broken
    heading: RoundHeading  # as written
    signer: Participant  # with aliases resolved
    seen: int  # its writer could see the rounds up to this position
    start: int
    end: int
    text: str  # as written, without a `---` that follows it
    sections: tuple[Section, ...]
    entries: tuple[Entry, ...]
    points: tuple[Point, ...]  # without those that reuse an existing ID
    responses: tuple[Response, ...]
    has_questions: bool
    placeholders: tuple[int, ...]  # the lines that still hold template text
    seen_line: int | None  # where `Seen through` stands
    has_invalid_seen_line: bool

    @property
    def number(self) -> int:
        """Return the number in the round's heading, or else its position."""
        if self.heading.number is None:
            return self.position
        return self.heading.number

    @property
    def date(self) -> datetime.date | None:
        return self.heading.date

    def has_entry_in(self, section: Section) -> bool:
        """Tell whether a section holds a point or a response, or is itself a part of one."""
        return any(
            section.start <= entry.start < section.end or entry.start < section.start < entry.end
            for entry in self.entries
        )


class Hidden(NamedTuple):
    """Something that hides the structure below it from a Markdown reader."""

    line: int
    cause: Literal["fence", "html", "tag", "indent"]


def id_list(numbers: Iterable[int]) -> str:
    """Write point numbers as a list of IDs: `P1, P3`."""
    return ", ".join(f"P{number}" for number in numbers)
