"""A record's short facts, such as `Status: accepted`: reading them, and writing them alike."""

import contextlib
import datetime
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from stage_discuss.markdown.lines import is_delimiter_row, table_cells
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.records.read.vocabulary import Purposes, find_status

ISO_DATE = lazy_pattern(r"\d{4}-\d\d-\d\d")

_FIELD = lazy_pattern(
    r"[-*+>|:\s]*+[*_]{0,2}(?P<label>[^\W\d_][\w ()-]{0,30}?)"
    r"[*_]{0,2} *+(?:[:：][*_]{0,2} *+\||[:：|])(?:[*_]{1,2}(?= |$))? *+"
    r"(?P<value>.*?)\s*+(?:\||\\|<br ?/?>)?\s*+$"
)
_BETWEEN_FIELDS = lazy_pattern(r" ++[·•|] ++")
_LONGEST_LINE = 400

_DAY_FIRST = "%d/%m/%Y"
_MONTH_FIRST = "%m/%d/%Y"
_DATE_FORMATS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", _DAY_FIRST, _MONTH_FIRST, "%B %d, %Y",
    "%b %d, %Y", "%d %B %Y", "%d %b %Y", "%Y年%m月%d日",
)  # fmt: skip


class Field(NamedTuple):
    """A label with its value, and where that stands in a record."""

    label: str
    purpose: str
    line: int
    start: int  # the column where its value starts
    value: str

    @property
    def end(self) -> int:
        return self.start + len(self.value)


def read_fields(lines: Sequence[str], number: int, purposes: Purposes) -> list[Field]:
    """Read the fields on one line. `Status: accepted · Date: …` has two."""
    line = lines[number][:_LONGEST_LINE]
    if is_delimiter_row(lines, number + 1) and _names_fields(line, purposes):
        return []
    if is_delimiter_row(lines, number - 1) and _names_fields(lines[number - 2], purposes):
        return list(_cells_as_fields(lines[number - 2], line, number, purposes))

    if not line.lstrip().startswith("|"):
        fields = []
        start = 0
        for piece in _BETWEEN_FIELDS.split(line):
            start = line.index(piece, start)
            fields += _one_field(piece, number, start, purposes)
            start += len(piece)
        if sum(bool(field.purpose) for field in fields) > 1:
            return fields
    return _one_field(line, number, 0, purposes)


def _one_field(text: str, number: int, offset: int, purposes: Purposes) -> list[Field]:
    found = _FIELD.match(text)
    if found is None or found["value"].startswith("//"):
        return []
    meaning = purposes.meaning(found["label"])
    purpose = meaning.purpose if meaning.is_exact else ""
    return [Field(found["label"], purpose, number, offset + found.start("value"), found["value"])]


def _names_fields(row: str, purposes: Purposes) -> bool:
    """Whether a table's header names several fields, whose values stand in the row below."""
    return sum(purposes.of(cell) in ("status", "date", "deciders") for cell in table_cells(row)) > 1


def _cells_as_fields(header: str, row: str, number: int, purposes: Purposes) -> Iterator[Field]:
    start = 0
    for label, cell in zip(table_cells(header), table_cells(row), strict=False):
        start = row.index(cell, start) if cell else row.find("|", start) + 1
        yield Field(label, purposes.of(label), number, start, cell)
        start += len(cell)


def date_like(date: datetime.date, examples: Iterable[str]) -> str:
    """Write a date as the examples are written; or as ISO, where they can be read in two ways."""
    readings = [formats for formats in map(_formats_that_read, examples) if formats]
    votes = Counter(date_format for formats in readings for date_format in formats)
    most = max(votes.values(), default=0)
    usual = [date_format for date_format in _DATE_FORMATS if votes[date_format] == most]
    is_order_unknown = _DAY_FIRST in usual and _MONTH_FIRST in usual
    if not votes or is_order_unknown:
        return str(date)
    text = date.strftime(usual[0])
    has_month_name = "%b" in usual[0].lower()
    return re.sub(r"\b0(?=\d\b)", "", text) if has_month_name else text


def _formats_that_read(example: str) -> list[str]:
    formats = []
    for date_format in _DATE_FORMATS:
        with contextlib.suppress(ValueError):
            datetime.datetime.strptime(example.strip("*_` "), date_format)
            formats.append(date_format)
    return formats


def status_like(word: str, date: datetime.date, example: str) -> str:
    """Write a status with the example's emphasis, and a date if it has one; never its sentences."""
    found = find_status(example)
    if found is None or re.search(r"[^\W_]|[{<\[]", example[: found.start]):
        return word
    before = example[: found.start]
    if found.word != word:
        before = re.sub(r"[^*_`]", "", before)  # an emoji goes with its own status
    after = example[found.end :]
    dated = re.match(rf"[*_`]*+\W{{1,3}}(?:on )?{ISO_DATE.pattern}\)?[*_`.]*+", after)
    marks = dated or re.match(r"[*_`.]*+", after)
    assert marks, "the pattern also matches nothing"
    return before + word + ISO_DATE.sub(str(date), marks[0])
