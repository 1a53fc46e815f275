"""Reading one decision record, ours or anyone's."""

import re
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from stage_discuss.markdown.blocks import BlockMap, may_be_too_large, read_blocks
from stage_discuss.markdown.front_matter import Key, front_matter_end, read_keys
from stage_discuss.markdown.lines import split_heading
from stage_discuss.markdown.lists import without_bullet
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import has_words, join_lines, split_lines
from stage_discuss.records.read.fields import ISO_DATE, Field, read_fields
from stage_discuss.records.read.markup import rst_as_markdown
from stage_discuss.records.read.vocabulary import (
    PARTS,
    Purposes,
    find_status,
    is_partial,
    opening_status,
)
from stage_discuss.store import files

WRITABLE_SUFFIXES = (".md", ".markdown", ".mdx", ".rst")
ASCIIDOC_SUFFIXES = (".adoc", ".asciidoc")

_LINK = lazy_pattern(r"\[[^\[\]]*+\]\([^()]*+\)|`[^`<>]*+<[^`<>]*+>`|\w++:[^\s\[]++\[[^\]]*+\]")


class Heading(NamedTuple):
    line: int
    level: int
    title: str
    end: int  # where the next heading of its level or above stands


class Document:
    """A file that is one record; or, with `within`, one section of a longer file."""

    def __init__(
        self, text: str, purposes: Purposes | None = None, within: "Heading | None" = None
    ) -> None:
        self.text = text
        self.purposes = purposes or Purposes()
        self.lines = split_lines(text)
        self.within = within
        self.start = front_matter_end(self.lines)
        self.end = len(self.lines)

    @classmethod
    def read(cls, path: Path, purposes: Purposes | None = None) -> "Document":
        return cls(as_markdown(files.read_text(path).text, path.suffix.lower()), purposes)

    @classmethod
    def read_within_limits(cls, path: Path, purposes: Purposes) -> "Document":
        """Read a file, and refuse one that is too large now, while the error can name it."""
        with files.errors_at(path):
            document = cls.read(path, purposes)
            if may_be_too_large(document.lines):
                document.headings = list(document.headings)
        return document

    def section(self, heading: Heading) -> "Document":
        """Return the record under one heading. Its line numbers are those of the whole file."""
        part = Document("", self.purposes, heading)
        part.lines = self.lines
        part.start = heading.line
        part.end = heading.end
        part.block_map = self.block_map
        part.headings = [each for each in self.headings if part.start <= each.line < part.end]
        return part

    @cached_property
    def block_map(self) -> BlockMap:
        return read_blocks([""] * self.start + self.lines[self.start :])

    @cached_property
    def keys(self) -> dict[str, Key]:
        """The keys of its front matter, by name. A section has none."""
        return {} if self.within else read_keys(self.lines)

    @cached_property
    def headings(self) -> list[Heading]:
        """Every heading, with the line at which its section ends."""
        headings: list[Heading] = []
        unfinished: list[int] = []
        for block in self.block_map.blocks:
            if block.kind != "heading":
                continue
            level, title = split_heading(self.lines[block.start])
            while unfinished and headings[unfinished[-1]].level >= level:
                index = unfinished.pop()
                headings[index] = headings[index]._replace(end=block.start)
            unfinished.append(len(headings))
            headings.append(Heading(block.start, level, title, self.end))
        return headings

    @cached_property
    def title_heading(self) -> Heading | None:
        """The heading that is its title; None if the first heading only opens a section."""
        if self.within or not self.headings:
            return self.within
        first = self.headings[0]
        meaning = self.purposes.meaning(first.title)
        siblings = (each for each in self.headings[1:] if each.level == first.level)
        is_one_of_the_parts = meaning.purpose in PARTS and (meaning.rank == 0 or any(siblings))
        opens_a_section = meaning.purpose in ("status", "context") or is_one_of_the_parts
        if meaning.is_exact and opens_a_section:
            return None
        return first if first.level == 1 or first.end == self.end else None

    @property
    def title(self) -> str:
        if self.title_heading:
            return self.title_heading.title
        return str(self.keys["title"].value or "") if "title" in self.keys else ""

    @property
    def sections(self) -> list[Heading]:
        """Its headings of every level, apart from the title."""
        return [heading for heading in self.headings if heading != self.title_heading]

    @property
    def preamble(self) -> range:
        """The lines above the first section, the title among them."""
        return range(self.start, self.sections[0].line if self.sections else self.end)

    @cached_property
    def fields(self) -> list[Field]:
        """The preamble's fields. In a record without sections, they are its labelled parts."""
        skipped = self.block_map.code_lines
        numbers = [number for number in self.preamble if number not in skipped]
        return [field for at in numbers for field in read_fields(self.lines, at, self.purposes)]

    def field(self, purpose: str) -> Field | None:
        """Return the first field with a purpose."""
        return next((field for field in self.fields if field.purpose == purpose), None)

    def key(self, purpose: str) -> Key | None:
        """Return the first key of the front matter with a purpose."""
        for key in self.keys.values():
            meaning = self.purposes.meaning(key.name)
            if meaning.purpose == purpose and meaning.is_exact:
                return key
        return None

    def heading(self, purpose: str) -> Heading | None:
        """Return the first heading with a purpose; an exact match goes before a loose one."""
        found = [heading for heading in self.sections if self.purposes.of(heading.title) == purpose]
        return min(
            found, key=lambda each: not self.purposes.meaning(each.title).is_exact, default=None
        )

    def may_have_heading(self, purpose: str) -> bool:
        """Whether any line looks like a heading with a purpose. It spares parsing the text."""
        marked = (line for line in self.lines[self.start : self.end] if line.lstrip()[:1] == "#")
        return any(self.purposes.of(split_heading(line)[1]) == purpose for line in marked)

    def lines_under(self, heading: Heading) -> range:
        """Return the lines below a heading, up to the next heading of any level."""
        later = (each.line for each in self.headings if each.line > heading.line)
        return range(heading.line + 1, next(later, self.end))

    def text_under(self, heading: Heading) -> str:
        return join_lines(self.lines[number] for number in self.lines_under(heading))

    def values(self, purpose: str) -> Iterator[Field]:
        """Yield each place of a short fact: its field, and the first line under its heading."""
        if field := self.field(purpose):
            yield field
        if heading := self.heading(purpose):
            for number in self.lines_under(heading):
                line = self.lines[number].rstrip()
                if line and not line.lstrip().startswith("<!--"):
                    value = without_bullet(line).lstrip()
                    yield Field(heading.title, purpose, number, len(line) - len(value), value)
                    break

    def value(self, purpose: str) -> str:
        """Return a short fact from its field, its section or its key; empty if none has it."""
        for field in self.values(purpose):
            return field.value
        key = self.key(purpose)
        return str(key.value or "") if key else ""

    @cached_property
    def statuses(self) -> list[str]:
        """Each value that it gives as its status: in front matter, a field or a section."""
        key = self.key("status")
        values = [str(key.value or "")] if key else []
        values += [field.value for field in self.status_fields]
        # AsciiDoc may repeat an attribute as `{status}`.
        return [
            value for value in values if has_words(value) and not re.fullmatch(r"\{\w+\}", value)
        ]

    @cached_property
    def status_fields(self) -> list[Field]:
        """The places outside the front matter where it gives its status."""
        fields = [field for field in self.fields if field.purpose == "status"]
        for first_line in self.values("status"):
            if first_line not in fields:  # under a heading, where the label may stand again
                inner = read_fields(self.lines, first_line.line, self.purposes)
                fields.append(
                    next((each for each in inner if each.purpose == "status"), first_line)
                )
        return fields

    @cached_property
    def status(self) -> str:
        """Its status: accepted, proposed, rejected or superseded; empty if unstated or in doubt."""
        meanings = set(map(_meaning_of_status, self.statuses))
        return meanings.pop() if len(meanings) == 1 else ""

    @property
    def has_status(self) -> bool:
        """Whether it gives a known status word, even one that leaves `status` in doubt."""
        return any(map(find_status, self.statuses))

    @property
    def date(self) -> str:
        """The ISO date that it gives as its date, or in its title or status; or else empty."""
        found = ISO_DATE.search(f"{self.value('date')} {self.title} {self.value('status')}")
        return found[0] if found else ""

    @property
    def decision(self) -> str:
        """The text of its decision; empty when no heading or label names one."""
        if heading := self.heading("decision"):
            below = (each for each in self.headings if heading.line <= each.line < heading.end)
            return next(filter(None, map(self.text_under, below)), "")
        field = self.field("decision")
        if field is None:
            return ""
        later = (each.line for each in self.fields if each.purpose and each.line > field.line)
        lines = self.lines[field.line + 1 : next(later, self.preamble.stop)]
        text = join_lines([self.lines[field.line][field.start :], *lines])
        return text.partition("<!--")[0].strip()

    @property
    def parts(self) -> set[str]:
        """Which of `PARTS` it has a heading or a label for."""
        purposes = {self.purposes.of(heading.title) for heading in self.sections}
        return (purposes | {field.purpose for field in self.fields}) & set(PARTS)

    @property
    def looks_like_a_record(self) -> bool:
        parts = self.parts
        if self.has_status and (self.field("superseded-by") or self.key("superseded-by")):
            return True
        if "decision" in parts:
            return len(parts) > 1 or self.has_status
        return self.has_status and len(parts) > 1 and "consequences" in parts


def as_markdown(text: str, suffix: str) -> str:
    """Mark a text's headings as Markdown does, so that one reader serves. No line moves."""
    if suffix == ".rst":
        return rst_as_markdown(text)
    if suffix in ASCIIDOC_SUFFIXES:
        return re.sub(r"(?m)^={1,6}(?= )", lambda marks: "#" * len(marks[0]), text)
    is_underlined = re.match(r"\s*+[^\n#]++\r?\n={3,}\s", text)
    return rst_as_markdown(text) if is_underlined else text


def anchor_of(title: str) -> str:
    """Return the fragment by which a link reaches a heading."""
    return re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")


def without_links(text: str) -> str:
    """Take out the links of any markup, whose words are another record's title."""
    return _LINK.sub(" ", text)


def _meaning_of_status(value: str) -> str:
    found = opening_status(value)
    if found is None or (found.status == "superseded" and is_partial(without_links(value))):
        return ""
    return found.status
