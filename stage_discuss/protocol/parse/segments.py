"""Cutting a block into segments: the runs of lines that may each start a point or a response."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.markdown.blocks import Block
from stage_discuss.markdown.lines import is_delimiter_row, table_cells
from stage_discuss.markdown.lists import item_text, read_marker
from stage_discuss.markdown.text import comparable, strip_emphasis
from stage_discuss.protocol.ids import ID, read_leading_ids, read_line_ids
from stage_discuss.protocol.model import EntryForm, LeadingIds
from stage_discuss.protocol.parse.verdicts import read_verdict, starts_with_verb
from stage_discuss.protocol.vocabulary import STANCE_COLUMNS, TEXT_COLUMNS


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
    """A block's segments. Only a paragraph can have more than one."""
    inside = lines[block.start : block.end]
    if block.kind == "item":
        return [Segment("item", block.start, block.end, item_text(inside))]
    if block.kind == "paragraph":
        return _ParagraphSplitter(inside).split(offset=block.start)
    return [Segment(None, block.start, block.end, "")]


def starts_entry(line: str) -> bool:
    """Whether a line, read without the lines around it, starts a point or a response."""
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
        """Whether a line starts an entry, or is a wrapped line that happens to start with an ID."""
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
    """Whether a stance phrase is short or ends in a colon.

    True for `hold: why` and `hold. Why?`; false for `hold only for small inputs`.
    """
    if len(read_verdict(text).phrase.split()) <= 2:
        return True
    return re.search(r"[:：]\s", text[:200] + " ") is not None


def _row_text(row: Sequence[str], header: Sequence[str]) -> str:
    """A table row as an entry: the ID, the stance, then every other cell: `P1 agree: reason`."""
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
    """The texts of the cells, the stance first. An unusual column keeps its name."""
    parts = []
    for index, cell in enumerate(sorted(cells, key=lambda cell: not cell.is_stance)):
        if not cell.text:
            continue
        if index == 0 or cell.column in TEXT_COLUMNS:
            parts.append(cell.text)
        else:
            parts.append(f"{cell.column}: {cell.text}")
    return parts
