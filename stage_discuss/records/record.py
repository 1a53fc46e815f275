"""Reading one decision record, ours or anyone's: its title, status, date and decision."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import PurePosixPath
from typing import NamedTuple
from urllib.parse import quote

from stage_discuss.markdown.blocks import BlockMap, is_delimiter_row, read_blocks, table_cells
from stage_discuss.markdown.front_matter import Key, front_matter_end, read_keys
from stage_discuss.markdown.lists import strip_bullet
from stage_discuss.markdown.text import has_words, join_lines, split_lines, title_text
from stage_discuss.protocol.headings import read_sections, section_name
from stage_discuss.protocol.model import Section
from stage_discuss.records import vocabulary
from stage_discuss.records.markup import (
    MARKER_WORDS,
    as_typed,
    markdown_lines,
    markup_of,
    strip_our_comments,
)
from stage_discuss.records.names import read_name

ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")

_FIELD = r"""(?x)
    [-*+>|:\s]*+ [*_]{0,2}                           # `- **Status:** accepted`, `| Date | 2025 |`
    (?P<label> [^\W\d_][\w\ ()-]{0,30}? ) [*_]{0,2} \ *+
    (?: [:：][*_]{0,2}\ *+\| | [:：|] ) (?:[*_]{1,2}(?=\ |$))? \ *+
    (?P<value> (?!//).*? ) \s*+ (?:\||\\|<br\ ?/?>)? \s*+$
"""
_NUMBER_IN_TITLE = (  # `4. Title`, `ADR-004: Title`, `[D 4] Title`
    r"\[?(?:[^\W\d_]{1,12}[-_ #]{0,2}){0,3}?(\d{1,9}+)\]?(?:[.:)]? [-–—·|] |[.:)] ++|：| )(?=\S)"
)
_LONGEST_FIELD = 400
_LONGEST_STATUS = 80


class RecordField(NamedTuple):
    """A short fact such as `Status: accepted`, and the line that holds it."""

    purpose: str
    value: str
    line: int


class Revision(NamedTuple):
    """Our comments on one decision that was written into a section of a document."""

    lines: range  # from `section:` to the marker
    anchor: str  # the section's, at that time
    is_superseded: bool


class Record:
    """A file that is one record; or, with `within`, one section of a longer file.

    `headings` is the setting `promote.headings`. The text is parsed only when that is needed.
    """

    def __init__(
        self, name: str, source: str, headings: Mapping[str, str], within: Section | None = None
    ) -> None:
        self.name = name  # its file, from the root
        self.source = source  # that whole file, as written
        self.own_headings = headings
        self.within = within
        self.markup = markup_of(name)
        self.is_row = False  # it was made from a row of a table
        self.revisions: list[Revision] = []  # set for a section that was revised in place

    def section(self, heading: Section) -> "Record":
        """Make a record of the part under one heading.

        Its line numbers are those of the whole file.
        """
        part = Record(self.name, self.source, self.own_headings, heading)
        part.lines = self.lines
        part.written_lines = self.written_lines
        part.block_map = self.block_map
        part.headings = [
            inner for inner in self.headings if heading.start <= inner.start < heading.end
        ]
        return part

    @property
    def anchor(self) -> str:
        """Return the fragment by which a link reaches a section; empty for a whole file."""
        return (
            re.sub(r"[^\w -]", "", self.within.title.lower()).replace(" ", "-")
            if self.within
            else ""
        )

    @property
    def location(self) -> str:
        return f"{self.name}#{self.anchor}" if self.within else self.name

    @property
    def stem(self) -> str:
        """Return what any link to it contains: its anchor, or its file's or folder's name."""
        if self.within:
            return f"#{self.anchor}"
        name = read_name(self.name)
        return name.stem if name else PurePosixPath(self.name).stem

    @property
    def folder(self) -> str:
        name = read_name(self.name)
        return name.folder if name else posixpath.dirname(self.name)

    @cached_property
    def number(self) -> int | None:
        """Read the number in its file's name; for a section or a row, the one in its title."""
        if self.within or self.is_row:
            title = re.sub(rf"^\W*+{ISO_DATE.pattern}\W*+", "", self.title)
            found = re.match(_NUMBER_IN_TITLE, f"{title} …")
            return int(found[1]) if found else None
        name = read_name(self.name)
        return name.number if name else None

    @cached_property
    def written_lines(self) -> list[str]:
        return split_lines(self.source)

    @cached_property
    def lines(self) -> list[str]:
        """Return the file's lines, with its headings marked as in Markdown."""
        return markdown_lines(self.source, self.markup)

    @cached_property
    def start(self) -> int:
        return self.within.start if self.within else front_matter_end(self.lines)

    @property
    def end(self) -> int:
        return self.within.end if self.within else len(self.lines)

    @cached_property
    def text(self) -> str:
        """Return the record as it is written, without the comments of decisions that have ended."""
        ended = [revision.lines for revision in self.revisions if revision.is_superseded]
        if len(ended) == len(self.revisions):  # they are all that tells what has become of it
            return join_lines(self.written_lines[self.start if self.within else 0 : self.end])
        numbers = (at for at in range(self.start, self.end) if all(at not in old for old in ended))
        return join_lines(self.written_lines[number] for number in numbers)

    @cached_property
    def block_map(self) -> BlockMap:
        return read_blocks([""] * self.start + self.lines[self.start :])

    @cached_property
    def headings(self) -> list[Section]:
        return read_sections(self.lines, self.block_map.blocks, self.end)

    def purpose_of(self, heading: str, *, loosely: bool = False) -> str:
        """Say what a heading, a label or a key is for, such as `decision`; empty when unknown."""
        own = self.own_headings.get(section_name(heading), "") if self.own_headings else ""
        exact = own or vocabulary.exact_purpose(heading)
        return exact or (vocabulary.loose_purpose(heading) if loosely else "")

    @cached_property
    def title_heading(self) -> Section | None:
        """Find the heading that is its title; None if the first heading only opens a section."""
        if self.within or not self.headings:
            return self.within
        first, *others = self.headings
        purpose = self.purpose_of(first.title)
        is_one_of_several = first.level > 1 or any(heading.level == 1 for heading in others)
        if purpose in ("status", "context") or (purpose in vocabulary.PARTS and is_one_of_several):
            return None
        return first if first.level == 1 or first.end == self.end else None

    @cached_property
    def title(self) -> str:
        """Return its title, or else make one from its name."""
        if self.title_heading:
            return title_text(as_typed(self.title_heading.title))
        if "title" in self.keys and (stated := self.keys["title"].value_as_text):
            return stated
        from_name = re.sub(r"(?<=[^\W\d])[-_]+|[-_]+(?=[^\W\d])", " ", self.stem)
        return from_name[:1].upper() + from_name[1:]

    @cached_property
    def sections(self) -> list[Section]:
        """List its headings of every level, apart from the title."""
        return [heading for heading in self.headings if heading != self.title_heading]

    def heading(self, purpose: str) -> Section | None:
        """Find the first heading with a purpose. An exact match goes before a loose one."""
        for loosely in (False, True):
            for heading in self.sections:
                if self.purpose_of(heading.title, loosely=loosely) == purpose:
                    return heading
        return None

    def lines_under(self, heading: Section) -> range:
        """Return the lines below a heading, up to the next heading of any level."""
        later = (other.start for other in self.headings if other.start > heading.start)
        return range(heading.start + 1, next(later, self.end))

    @cached_property
    def keys(self) -> dict[str, Key]:
        """Read the keys of its front matter, by name. A section has none."""
        return {} if self.within else read_keys(self.lines)

    def key(self, purpose: str) -> Key | None:
        return next(
            (key for key in self.keys.values() if self.purpose_of(key.name) == purpose), None
        )

    @cached_property
    def fields(self) -> list[RecordField]:
        """Read the fields above its first section.

        Without sections, those are its labelled parts.
        """
        end = self.sections[0].start if self.sections else self.end
        numbers = (at for at in range(self.start, end) if at not in self.block_map.code_lines)
        return [field for number in numbers for field in self._fields_on(number) if field.purpose]

    def _fields_on(self, number: int) -> list[RecordField]:
        """Read the fields on a line: one, several between dots, or a table's cells."""
        line = self.lines[number][:_LONGEST_FIELD]
        header = number
        while "|" in self.lines[header] and header > 0 and "|" in self.lines[header - 1]:
            header -= 1
        if is_delimiter_row(self.lines, header + 1):
            columns = list(map(self.purpose_of, table_cells(self.lines[header])))
            below = table_cells("".join(self.lines[header + 2 : header + 3]))
            first_row = dict(zip(columns, below, strict=False))
            has_status_below = vocabulary.has_status_word(first_row.get("status", ""))
            if (
                has_status_below
                or sum(column in ("status", "date", "deciders") for column in columns) > 1
            ):
                cells = table_cells(line) if number > header + 1 else []
                return [RecordField(*pair, number) for pair in zip(columns, cells, strict=False)]
        for pieces in (re.split(r" ++[·•|] ++", line), [line]):
            found = filter(None, (re.match(_FIELD, piece) for piece in pieces))
            fields = [
                RecordField(self.purpose_of(match["label"]), match["value"], number)
                for match in found
            ]
            if sum(bool(field.purpose) for field in fields) > 1:
                break
        return fields

    def values(self, purpose: str) -> Iterator[RecordField]:
        """Yield each place that gives a short fact: a key, a field, or its section's first line."""
        if key := self.key(purpose):
            yield RecordField(purpose, key.value_as_text or key.written, key.start)
        yield from (field for field in self.fields if field.purpose == purpose)
        heading = self.heading(purpose)
        if not heading:
            return
        for number in self.lines_under(heading):
            line = strip_bullet(self.lines[number]).strip()
            is_table_header = any(is_delimiter_row(self.lines, at) for at in (number, number + 1))
            if is_table_header and not self._fields_on(number):
                continue  # it names the columns, and holds no value
            if line and not line.startswith("<!--"):
                labelled = [field for field in self._fields_on(number) if field.purpose == purpose]
                yield labelled[0] if labelled else RecordField(purpose, line, number)
                break

    @cached_property
    def statuses(self) -> list[RecordField]:
        """List each value that it gives as its status. Some records keep all their earlier ones."""
        # AsciiDoc may repeat an attribute as `{status}`.
        stated = [
            field
            for field in self.values("status")
            if has_words(re.sub(r"\{\w+\}", "", field.value))
        ]
        heading = self.heading("status")
        if (
            heading
            and stated
            and vocabulary.status_of(stated[-1].value) in ("accepted", "proposed")
        ):
            for number in range(stated[-1].line + 1, self.lines_under(heading).stop):
                line = self.lines[number]
                starts_a_block = not self.lines[number - 1].strip() or strip_bullet(line) != line
                if number > heading.start and starts_a_block and vocabulary.status_of(line):
                    stated.append(RecordField("status", line, number))
        return stated

    @cached_property
    def status(self) -> str:
        """Return accepted, proposed, rejected or superseded; empty if unstated or in doubt."""
        if self.revisions and all(revision.is_superseded for revision in self.revisions):
            return "superseded"
        if self.revisions or (not self.statuses and MARKER_WORDS in self.text):
            return self._status_in_our_words()
        meanings = {vocabulary.status_of(field.value) for field in self.statuses}
        is_partial = any(vocabulary.is_partial(field.value) for field in self.statuses)
        if len(meanings) != 1 or (meanings == {"superseded"} and is_partial):
            return ""
        return meanings.pop()

    def _status_in_our_words(self) -> str:
        """Read the status from our closing comment, where the form has no place for one."""
        if label := re.search(r"(?m)^\*\*(Proposed|Rejected):\*\*", self.text):
            return label[1].lower()
        source = r"(?m)^(?:\W{2,5}|Source: )?(?i:(decided|proposed|rejected)) by .*\son\s\d{4}-"
        verbs = {verb.lower() for verb in re.findall(source, self.text)}
        if "proposed" in verbs:
            return "proposed"
        return "rejected" if verbs == {"rejected"} else "accepted"

    @property
    def shown_status(self) -> str:
        """Return its status; or else the one plain value that it states, as written; or nothing."""
        values = {field.value for field in self.statuses}
        if self.status or len(values) != 1:
            return self.status
        value = title_text(re.sub(r"\]\([^()\s]*\)", "]", values.pop()))
        is_plain = len(value) <= _LONGEST_STATUS and not re.search(r"\||!\[|<\w|image::", value)
        return value if is_plain else ""

    @cached_property
    def date(self) -> str:
        """Find the record's ISO date: in a field, its title, status, closing comment or name."""
        places = [field.value for field in self.values("date")]
        places += [self.title, *(field.value for field in self.statuses)]
        places += re.findall(
            r"(?is)(?:decided|proposed|rejected) by .{1,200}?\son\s(\S+)", self.text
        )
        if stated := ISO_DATE.search(" ".join(places)):
            return stated[0]
        in_name = re.search(r"(?<!\d)(20\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)", self.name)
        return "-".join(in_name.groups()) if in_name else ""

    @cached_property
    def decision(self) -> str:
        """Return its whole decision. A log's entry without such a part is returned whole."""
        labelled = [field for field in self.fields if field.purpose == "decision"]
        if heading := self.heading("decision"):
            inside = (
                section for section in self.sections if heading.start < section.start < heading.end
            )
            others = (
                section.start
                for section in inside
                if self.purpose_of(section.title) not in ("", "decision")
            )
            lines = self.lines[heading.start + 1 : next(others, heading.end)]
            if not any(map(str.strip, lines)):
                lines = self.lines[heading.start + 1 : heading.end]
        elif labelled:
            start = labelled[0].line
            later = (field.line for field in self.fields if field.line > start)
            end = next(later, self.sections[0].start if self.sections else self.end)
            label = re.match(_FIELD, self.lines[start][:_LONGEST_FIELD])
            first = self.lines[start][label.start("value") :] if label else labelled[0].value
            lines = [first, *self.lines[start + 1 : end]]
        else:
            lines = self.lines[self.start + 1 : self.end] if self.within else []
        text = "\n".join(lines)
        if MARKER_WORDS in self.text:  # our comments, and the footer of earlier releases
            text = re.split(r"\n\n(?:Applies to|Source): ", strip_our_comments(f"{text}\n"))[0]
        return as_typed(join_lines([re.sub(r"(?m)^<!--(?s:.*?)-->$", "", text)]))

    @cached_property
    def parts(self) -> set[str]:
        """Find which of `PARTS` it has a heading or a label for."""
        purposes = {self.purpose_of(section.title, loosely=True) for section in self.sections}
        return (purposes | {field.purpose for field in self.fields}) & set(vocabulary.PARTS)

    @property
    def has_status(self) -> bool:
        """Tell whether it gives a known status word, even one that leaves `status` in doubt."""
        return any(vocabulary.has_status_word(field.value) for field in self.statuses)

    @property
    def looks_like_a_record(self) -> bool:
        if self.has_status and any(self.values("superseded-by")):
            return True
        if "decision" in self.parts:
            return len(self.parts) > 1 or self.has_status
        return self.has_status and len(self.parts) > 1 and "consequences" in self.parts


def mention_pattern(records: Iterable[Record]) -> re.Pattern[str]:
    """Compile a pattern for what any link to one of some records contains."""
    stems = {record.stem for record in records if not record.is_row}
    spellings = sorted({*stems, *(quote(stem, safe="#") for stem in stems)})
    choices = "|".join(map(re.escape, spellings)) or "(?!)"
    return re.compile(rf"(?:(?<![\w-])|(?=#))(?:{choices})(?![\w-])")


def names_any(text: str, records: Iterable[Record]) -> bool:
    return mention_pattern(records).search(text) is not None
