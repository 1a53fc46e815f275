"""Finding what a round holds: its points and responses, and its questions to the user.

A block is cut into segments, each of which may start an entry such as `- P1 agree: so it is`.
"""

import re
from collections.abc import Collection, Container, Iterator, Sequence
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.blocks import (
    CODE_SPAN,
    Block,
    is_delimiter_row,
    read_blocks,
    table_cells,
)
from stage_discuss.markdown.lists import is_numbered, item_text, read_marker, strip_marker
from stage_discuss.markdown.text import comparable, has_words, join_lines, strip_emphasis
from stage_discuss.protocol.headings import read_sections, respell_headings, section_name
from stage_discuss.protocol.ids import ID, read_leading_ids, read_line_ids, text_from
from stage_discuss.protocol.model import Entry, EntryForm, EntryKind, LeadingIds, Section
from stage_discuss.protocol.stances import read_verdict, starts_with_verb
from stage_discuss.protocol.vocabulary import (
    NOTHING,
    STANCE_COLUMNS,
    TEXT_COLUMNS,
    TO_THE_USER,
    USER_QUESTIONS_TITLE,
    SectionKind,
)

# The blank round's own phrases, wherever they stand.
_OUR_PHRASES = (
    r"<(?:your \w++|your claim, just one[^<>]{0,120}+"
    r"|\w++, \w++ or hold|file:line[^<>]{0,60}+|reason|claim|stance|question)>"
)
# Any other `<…>` that stands for a whole claim, reason or piece of evidence.
_WHOLE_VALUE = (
    r"(?:(?<=\d: )|(?<=agree: )|(?<=refute: )|(?<=hold: )|(?<=evidence: ))"
    r"<[a-z][a-z ,|]{1,60}+>(?=\s*+(?:—|$))"
)
_PLACEHOLDER = f"(?i){_OUR_PHRASES}|{_WHOLE_VALUE}"
_SCAFFOLDING = rf"(?:{ID}|evidence|\W)*+"


def has_placeholder(line: str) -> bool:
    """Tell whether a line has template text, such as `<your reason>`, outside its code spans."""
    if "<" not in line:
        return False
    return re.search(_PLACEHOLDER, CODE_SPAN.sub("code", line.replace("\\<", "<"))) is not None


def is_untouched(line: str) -> bool:
    """Tell whether a line holds nothing that a writer added to the blank round."""
    rest = re.sub(_PLACEHOLDER, "", strip_marker(line))
    return re.fullmatch(_SCAFFOLDING, rest) is not None


class Segment(NamedTuple):
    """A run of lines that may start an entry, or continue one."""

    form: EntryForm | None  # None for code, HTML and quotes, which never start an entry
    start: int
    end: int
    text: str


class _Cell(NamedTuple):
    column: str
    text: str

    @property
    def is_stance(self) -> bool:
        return self.column in STANCE_COLUMNS and starts_with_verb(self.text)


def split_block(lines: Sequence[str], block: Block) -> list[Segment]:
    """Split a block into segments. Only a paragraph can have more than one."""
    inside = lines[block.start : block.end]
    if block.kind == "item":
        return [Segment("item", block.start, block.end, item_text(inside))]
    if block.kind == "paragraph":
        return _ParagraphSplitter(inside).split(offset=block.start)
    return [Segment(None, block.start, block.end, "")]


def starts_entry(line: str) -> bool:
    """Tell whether a line, read without the lines around it, starts a point or a response."""
    ids = read_line_ids(line)
    if ids is None:
        return False
    return ids.has_separator or not ids.rest or starts_with_verb(ids.rest)


class _ParagraphSplitter:
    """Splits a paragraph where a bare line, a copied bullet, a quote or a table row begins."""

    def __init__(self, lines: Sequence[str]) -> None:
        self.lines = lines
        self.starts: list[tuple[int, EntryForm | None]] = []
        self.table_header: list[str] = []
        self.last_ids: LeadingIds | None = None  # those of the last bare line

    def split(self, offset: int) -> list[Segment]:
        for number in range(len(self.lines)):
            self._note_segment_start(number)
        ends = [start for start, _ in self.starts[1:]] + [len(self.lines)]
        return [
            Segment(form, offset + start, offset + end, self._text(form, start, end))
            for (start, form), end in zip(self.starts, ends, strict=True)
        ]

    def _note_segment_start(self, number: int) -> None:
        """Note whether a line of this paragraph starts a quote, a row, an item or an entry."""
        line = self.lines[number]
        current_form = self.starts[-1][1] if self.starts else "line"
        in_quote = current_form is None

        if line.lstrip().startswith(">"):
            if not in_quote:
                self.starts.append((number, None))
        elif in_quote and not self.table_header:
            return  # a quote runs on to the end of its paragraph
        elif self._is_row(number):
            self.table_header = self.table_header or self._header_at(number)
            self.starts.append((number, "row"))
        elif self._is_item(number):
            self.starts.append((number, "item"))
        elif number == 0 or current_form == "row" or self._is_new_entry(number):
            self.last_ids = read_leading_ids(line.strip())
            self.starts.append((number, "line"))

    def _is_row(self, number: int) -> bool:
        line = self.lines[number]
        if "|" not in line:
            return False
        if self.table_header or line.lstrip().startswith("|"):
            return True
        return is_delimiter_row(self.lines, number + 1)

    def _header_at(self, number: int) -> list[str]:
        if is_delimiter_row(self.lines, number + 1):
            return table_cells(self.lines[number])
        return [""]  # a table without a header

    def _is_item(self, number: int) -> bool:
        line = self.lines[number]
        marker = read_marker(line)
        if marker is None:
            return False
        if number == 0 or marker.is_glyph:
            return True
        # A wrapped line may start with a dash or a number by chance.
        return read_line_ids(line) is not None

    def _is_new_entry(self, number: int) -> bool:
        """Tell an entry's first line from a wrapped line that happens to start with an ID."""
        line = self.lines[number]
        ids = read_leading_ids(line.strip())
        if ids is None:
            return False
        follows_a_sentence = _ends_a_sentence(self.lines[number - 1])

        if starts_with_verb(ids.rest):
            if follows_a_sentence:
                return True
            return self.last_ids is not None and _has_clear_phrase(ids.rest)

        is_next_id = self.last_ids is not None and ids.first == self.last_ids.ranges[-1].last + 1
        if is_next_id and (ids.has_separator or not ids.rest):
            return True
        has_colon = re.match(rf"\W*+{ID}\W{{0,3}}[:：]", line) is not None
        return follows_a_sentence and (has_colon or not ids.rest)

    def _text(self, form: EntryForm | None, start: int, end: int) -> str:
        if form is None:
            return ""
        if form == "row":
            return _row_text(table_cells(self.lines[start]), self.table_header)
        return item_text(self.lines[start:end])


def _ends_a_sentence(line: str) -> bool:
    return line.rstrip('*_`)"” ').endswith((".", "!", "?", ":", "。"))


def _has_clear_phrase(text: str) -> bool:
    """Tell whether a stance phrase is short or ends in a colon.

    True for `hold: why` and `hold. Why?`; false for `hold only for small inputs`.
    """
    if len(read_verdict(text).phrase.split()) <= 2:
        return True
    return re.search(r"[:：]\s", text[:200] + " ") is not None


def _row_text(row: Sequence[str], header: Sequence[str]) -> str:
    """Rewrite a table row as an entry: the ID, the stance, then the other cells as the reason."""
    if not row:
        return ""
    columns = [comparable(strip_emphasis(name)) for name in header[: len(row)]]
    columns += [""] * (len(row) - len(columns))
    cells = list(map(_Cell, columns, row))
    has_row_number = row[0].isdigit() and len(row) > 1
    if has_row_number:
        del cells[0]

    start = cells[0].text
    parts = _cell_texts(cells[1:])
    if parts and starts_with_verb(parts[0]):
        ids = read_leading_ids(start)
        if ids and ids.rest:  # a title stands beside the ID, and moves to the end
            start = ids.label
            parts.append(ids.rest)
        start += " " + parts.pop(0).rstrip(":")
    return f"{start}: {' — '.join(parts)}".replace("\\|", "|").rstrip(": ")


def _cell_texts(cells: Sequence[_Cell]) -> list[str]:
    """List the texts of the cells, the stance first. An unusual column keeps its name."""
    parts = []
    for index, cell in enumerate(sorted(cells, key=lambda cell: not cell.is_stance)):
        if not cell.text:
            continue
        if index == 0 or cell.column in TEXT_COLUMNS:
            parts.append(cell.text)
        else:
            parts.append(f"{cell.column}: {cell.text}")
    return parts


_NOTHING = rf"(?i)\W*+(?:{NOTHING})?\W*+(?:\. .*)?"
_MARKS = "[*_]{0,3}+"
_LABEL = (
    rf"(?i){_MARKS}(?:Q\d{{1,3}}{_MARKS}[:.)]?{_MARKS} {_MARKS})?"
    rf"(?:{TO_THE_USER}){_MARKS}(?P<aside> \([^()\n]{{1,60}}\))?{_MARKS} ?[:：]"
)


def read_user_questions(round_text: str) -> list[str]:
    """Read the questions that a round puts to the user, each without its label."""
    if not re.search("user(?![a-z])", round_text.lower()):
        return []
    lines = round_text.split("\n")
    respelled = respell_headings(lines)
    blocks = read_blocks(respelled).blocks
    section_at = {
        section.start: section for section in read_sections(respelled, blocks, len(lines))
    }

    questions: list[str] = []
    for around, group in _by_section(blocks, section_at):
        segments = [segment for block in group for segment in split_block(lines, block)]
        if any(section.kind == "answers" for section in around):
            continue  # there, `User:` says whom an answer is for
        if any(re.match(USER_QUESTIONS_TITLE, section_name(section.title)) for section in around):
            questions += _every_item(segments, lines)
        else:
            questions += _labelled_items(segments)
    texts = [_strip_question_label(question) for question in questions]
    return [text for text in texts if not says_nothing(text) and not is_untouched(text)]


def says_nothing(text: str) -> bool:
    """Tell whether a text is `None.`, or another way of saying that a list is empty."""
    return re.fullmatch(_NOTHING, strip_emphasis(text)) is not None


def has_user_label(text: str) -> bool:
    """Tell whether an item starts with `For the user:` or `User:`."""
    return "user" in text[:30].lower() and re.match(_LABEL, text) is not None


def _by_section(
    blocks: Sequence[Block], section_at: dict[int, Section]
) -> Iterator[tuple[list[Section], list[Block]]]:
    """Group the blocks from one heading to the next, with the sections that they are in."""
    around: list[Section] = []
    group: list[Block] = []
    for block in blocks:
        if block.kind == "heading":
            yield around, group
            around = [section for section in around if section.end > block.start]
            around.append(section_at[block.start])
            group = []
        elif block.kind != "rule":
            group.append(block)
    yield around, group


def _every_item(segments: Sequence[Segment], lines: Sequence[str]) -> list[str]:
    """Read every item of a section for the user as a question.

    Beside a list, prose that asks nothing is not a question. Code stays with its question.
    """
    has_list = any(segment.form == "item" for segment in segments)
    questions: list[str] = []
    for segment in segments:
        text = segment.text
        is_attachment = segment.form in (None, "row")  # code, HTML, a quote or a table
        if is_attachment:
            text = join_lines(lines[segment.start : segment.end])
        if is_attachment and questions:
            questions[-1] += f"\n{text}"
        elif segment.form == "item" or not has_list or re.search("[?？]", text):
            questions.append(text)
    return questions


def _labelled_items(segments: Sequence[Segment]) -> Iterator[str]:
    for segment in segments:
        if has_user_label(segment.text):
            yield segment.text
        elif segment.form == "line":
            yield from _from_labelled_line(segment.text)


def _from_labelled_line(paragraph: str) -> Iterator[str]:
    """Return a paragraph from its first line that has the user's label, if any has.

    Text that was selected in a browser has no bullets, so an item may start on any line.
    """
    lines = paragraph.split("\n")
    for number, line in enumerate(lines):
        if has_user_label(line) and line.lstrip("*_")[0].isupper():
            yield "\n".join(lines[number:])
            return


def _strip_question_label(question: str) -> str:
    label = re.match(_LABEL, question)
    if label is None:
        return question
    rest = text_from(question, label.end())
    if label["aside"] and has_words(rest):
        rest = f"{label['aside']} {rest}"
    return rest.strip()


_MOST_LINES_BEFORE_A_REASON = 20


class RoundContent(NamedTuple):
    entries: list[Entry]
    has_questions: bool


def read_content(
    lines: Sequence[str],
    blocks: Sequence[Block],
    sections: Sequence[Section],
    earlier_ids: Container[int],
) -> RoundContent:
    """Read one round's blocks. `earlier_ids` are those that earlier rounds raised."""
    return _EntryReader(lines, sections, earlier_ids).read(blocks)


class _OpenEntry:
    """An entry that the segments below it may still add lines to."""

    def __init__(self, kind: EntryKind, form: EntryForm, ids: LeadingIds | None, first: Segment):
        self.kind = kind
        self.form = form
        self.ids = ids
        self.start = first.start
        self.end = first.end
        self.text = ids.rest if ids else first.text
        self.more_lines: list[str] = []

    def is_continued_by(self, segment: Segment, lines: Sequence[str]) -> bool:
        if self.form == "row":
            return False
        if self.form == "item":
            return self._introduces_steps(lines) and _is_step(segment, lines)
        if self.form == "heading" or self.kind == "point" or segment.form != "line":
            return True
        # A bare response takes the next paragraph only while it lacks its reason.
        if len(self.more_lines) >= _MOST_LINES_BEFORE_A_REASON:
            return False
        return not read_verdict("\n".join([self.text, *self.more_lines])).reason

    def _introduces_steps(self, lines: Sequence[str]) -> bool:
        """Tell whether an item is a bullet that ends in a colon.

        Such a bullet takes the numbered items below it, even when they are not indented.
        """
        return self.text.rstrip("* ").endswith(":") and not is_numbered(lines[self.start])

    def finish(self) -> Entry:
        return Entry(self.kind, self.form, self.ids, self.start, self.end, self._whole_text())

    def _whole_text(self) -> str:
        body = join_lines(self.more_lines)
        if body and self.kind == "response" and (text := self._move_verb_up(body)):
            return text
        if body and self.form == "heading":
            return self._heading_with_body(body)
        return join_lines([self.text, *self.more_lines])

    def _move_verb_up(self, body: str) -> str:
        """Move a verb that stands below the IDs to the front. Return nothing if there is none.

        A title or a quote between the IDs and the verb moves to the end.
        """
        if self.text and (self.form != "heading" or starts_with_verb(self.text)):
            return ""
        lines = body.split("\n")
        unquoted = (number for number, line in enumerate(lines) if not _is_blank_or_quote(line))
        first = next(unquoted, 0)
        verdict = item_text([lines[first]])
        repeated_ids = read_leading_ids(verdict)
        if repeated_ids and not repeated_ids.ranges[0].part:
            verdict = repeated_ids.rest
        if not starts_with_verb(verdict):
            return ""
        title = join_lines([self.text, *lines[:first]])
        return join_lines([verdict, *lines[first + 1 :], "", title])

    def _heading_with_body(self, body: str) -> str:
        lacks_reason = self.kind == "response" and not read_verdict(self.text).reason
        is_prose = re.match(r"[\w\"“]|\*\*|`(?!``)", body) is not None
        body_completes_it = is_prose and (lacks_reason or not self.text)
        if not body_completes_it:
            return join_lines([self.text, "", body])
        if phrase := self.text.rstrip(":. "):
            return f"{phrase}: {body}"
        return body


def _is_step(segment: Segment, lines: Sequence[str]) -> bool:
    return segment.form == "item" and is_numbered(lines[segment.start])


def _is_blank_or_quote(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith(">")


class _EntryReader:
    """Walks through one round's blocks, and keeps track of the section and the open entry."""

    def __init__(
        self, lines: Sequence[str], sections: Sequence[Section], earlier_ids: Container[int]
    ) -> None:
        self.lines = lines
        self.section_at = {section.start: section for section in sections}
        self.classifier = _EntryClassifier({section.kind for section in sections}, earlier_ids)
        self.enclosing: list[Section] = []  # the sections around this place, the innermost last
        self.entries: list[_OpenEntry] = []
        self.current: _OpenEntry | None = None
        self.has_questions = False

    def read(self, blocks: Sequence[Block]) -> RoundContent:
        for block in blocks:
            self._read_block(block)
        entries = [entry.finish() for entry in self.entries]
        entries = [entry for entry in entries if not self._is_only_a_title(entry)]
        return RoundContent(entries, self.has_questions)

    def _is_only_a_title(self, entry: Entry) -> bool:
        """Tell whether a heading such as `### P2: the expiry` is a title, and no response.

        In a round without a Responses section, it is a response only if a verb follows.
        """
        if entry.form != "heading" or entry.kind != "response":
            return False
        return not self.classifier.has_responses_section and not starts_with_verb(entry.text)

    def _section_kind(self) -> SectionKind:
        """Find the innermost section that says what its items are, and return its kind."""
        for section in reversed(self.enclosing):
            if section.kind not in ("other", "context"):
                return section.kind
        return "other"

    def _read_block(self, block: Block) -> None:
        section = self._section_kind()
        if block.kind == "heading":
            self._read_heading(self.section_at[block.start])
        elif block.kind == "rule":
            self.current = None
        elif section == "questions":
            if not says_nothing(item_text(self.lines[block.start : block.end])):
                self.has_questions = True
        elif section != "answers":
            for segment in split_block(self.lines, block):
                self._read_segment(segment, section)

    def _read_heading(self, section: Section) -> None:
        """Enter the section that a heading opens, or read the heading as an entry if it has IDs."""
        title = re.sub(r"^\d{1,3}[.)] ", "", section.title)
        is_entry = read_leading_ids(title) is not None
        while self.enclosing and self.enclosing[-1].level >= section.level:
            # `### P1` stays inside `### Responses`, although their levels are equal.
            if is_entry and self.enclosing[-1].kind in ("responses", "points"):
                break
            self.enclosing.pop()

        self.current = None
        around = self._section_kind()
        if not is_entry:
            self.enclosing.append(section)
        elif around not in ("questions", "answers"):
            self._read_segment(Segment("heading", section.start, section.start + 1, title), around)

    def _read_segment(self, segment: Segment, section: SectionKind) -> None:
        """Let a segment begin an entry, continue the current one, or end it."""
        if entry := self._entry_with_ids(segment, section):
            self._begin(entry)
        elif self.current and self.current.is_continued_by(segment, self.lines):
            self.current.more_lines += self.lines[self.current.end : segment.end]
            self.current.end = segment.end
        elif has_user_label(segment.text):
            self.has_questions = True
            self.current = None
        elif section == "points" and segment.form == "item" and not says_nothing(segment.text):
            self._begin(_OpenEntry("point", "item", None, segment))
        else:
            self.current = None

    def _entry_with_ids(self, segment: Segment, section: SectionKind) -> _OpenEntry | None:
        if segment.form is None:
            return None
        ids = read_leading_ids(segment.text)
        if ids is None or self._repeats_its_heading(segment, ids):
            return None
        kind = self.classifier.classify(segment.form, ids, section)
        if kind is None:
            return None
        return _OpenEntry(kind, segment.form, ids, segment)

    def _repeats_its_heading(self, segment: Segment, ids: LeadingIds) -> bool:
        """Tell whether a line under `#### P1` starts with P1 again, as a part of that entry."""
        above = self.current
        if above is None or above.form != "heading" or segment.form == "heading":
            return False
        return above.ids is not None and above.ids.first == ids.first

    def _begin(self, entry: _OpenEntry) -> None:
        self.current = entry
        self.entries.append(entry)
        if entry.ids is None:
            return
        limits.check(len(self.entries), limits.ENTRIES, "points and responses in one round")
        if entry.kind == "point":
            self.classifier.raised_ids.add(entry.ids.first)


class _EntryClassifier:
    """Says whether each segment of one round is a point, a response or neither, top to bottom."""

    def __init__(self, sections: Collection[SectionKind], earlier_ids: Container[int]) -> None:
        self.has_responses_section = "responses" in sections
        self.has_points_section = "points" in sections
        self.earlier_ids = earlier_ids
        self.raised_ids: set[int] = set()  # the caller adds each point that it accepts

    def classify(self, form: EntryForm, ids: LeadingIds, section: SectionKind) -> EntryKind | None:
        if section == "responses":
            return self._under_responses(form, ids)
        if section == "points":
            return self._under_points(ids)
        return self._elsewhere(form, ids)

    def _under_responses(self, form: EntryForm, ids: LeadingIds) -> EntryKind | None:
        if self._is_point_without_section(ids):
            return "point"
        if form != "line" or starts_with_verb(ids.rest):
            return "response"
        # A bare line without a verb is a failed response, unless it reads like prose.
        if ids.has_separator or len(read_verdict(ids.rest).phrase.split()) <= 3:
            return "response"
        return None

    def _under_points(self, ids: LeadingIds) -> EntryKind | None:
        exists = self._exists(ids.first)
        if exists and not self.has_responses_section and starts_with_verb(ids.rest):
            return "response"
        if not ids.is_one_point:
            return None
        if ids.has_separator:
            return "point"
        is_next_id = ids.first == 1 or self._exists(ids.first - 1)
        if is_next_id and not exists:
            return "point"
        return None

    def _elsewhere(self, form: EntryForm, ids: LeadingIds) -> EntryKind | None:
        if self._is_point_without_section(ids):
            return "point"
        if self.has_responses_section:
            return None
        if starts_with_verb(ids.rest):
            return "response"
        verb_may_follow_below = form == "heading" or not has_words(ids.rest)
        if verb_may_follow_below and self._exists(ids.first):
            return "response"
        return None

    def _is_point_without_section(self, ids: LeadingIds) -> bool:
        """Tell whether a free ID without a verb raises a point, in a round without Points."""
        if self.has_points_section or self._exists(ids.first):
            return False
        return ids.is_one_point and ids.has_separator and not starts_with_verb(ids.rest)

    def _exists(self, number: int) -> bool:
        return number in self.earlier_ids or number in self.raised_ids
