"""A row for the new record, made like the row of an old one."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import quote

from stage_discuss.markdown.escaping import escape_inline
from stage_discuss.markdown.lines import table_cells
from stage_discuss.markdown.lists import read_marker, without_marker
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import comparable, has_wording, has_words, strip_emphasis, wording
from stage_discuss.records.compose.prose import inert
from stage_discuss.records.read.fields import ISO_DATE
from stage_discuss.records.read.naming import RecordFile
from stage_discuss.records.read.vocabulary import find_status, purpose_of, status_word

LINK = lazy_pattern(
    r"\[(?P<label>(?:[^\[\]\\]|\\.|\[[^\[\]]*+\]){0,600}+)\]\((?P<target>[^()\s]{1,500}+)\)"
)

_KEY = lazy_pattern(
    r"(?P<prefix>\W*+(?:[A-Za-z]{1,8}[- #]{0,2}){0,2}?)(?P<key>\d{4}-\d\d-\d\d|\d++)\b"
    r"(?P<gap>[^\w`\"\\]*)"
)
_LABELS_WITHOUT_A_NAME = ("link", "view", "open", "read")


class Listing(NamedTuple):
    """What an index may say of a record."""

    record: RecordFile
    title: str = ""
    status: str = ""
    date: str = ""
    decider: str = ""

    @property
    def label(self) -> str:
        """The title, escaped for a link or a cell."""
        return inert(escape_inline(self.title))

    def is_named_in(self, text: str) -> bool:
        """Whether a text has the record's number, date, file name or title."""
        numbers = {int(digits) for digits in re.findall(r"\d{1,9}", text)}
        if self.record.number in numbers or self.record.stem in text:
            return True
        if self.record.naming.date_format and self.digits in text.replace("-", ""):
            return True
        return any(has_words(name) and has_wording(text, name) for name in self._names)

    @property
    def _names(self) -> tuple[str, str]:
        return self.title, self.record.stem.lstrip("0123456789")

    @property
    def digits(self) -> str:
        """The first digits in the record's name, with their padding."""
        found = re.search(r"\d+", self.record.stem)
        return found[0] if found else ""


class OldRow(NamedTuple):
    """A list item or a table row that links to an existing record."""

    line: str
    link: re.Match[str]  # the one to its record
    listing: Listing

    @property
    def opens_with_its_record(self) -> bool:
        """Whether the row opens with its record, unlike a sentence with a link somewhere in it."""
        lead_in = without_marker(self.line[: self.link.start()])
        is_a_status = (found := find_status(lead_in)) and wording(lead_in) == wording(found.word)
        return not has_words(lead_in) or bool(is_a_status) or self.listing.is_named_in(lead_in)

    @property
    def names_its_record(self) -> bool:
        """Whether the row's visible text has the record's number, date, file name or title."""
        shown = LINK.sub(lambda link: link["label"], self.line)
        return self.listing.is_named_in(without_marker(shown))


class RowMaker:
    """Makes the new record's row after an old one. `target` is where its link must lead."""

    def __init__(self, old: OldRow, new: Listing, target: str) -> None:
        self.old = old
        self.new = new
        self.target = quote(target)

    def item(self) -> str:
        """Make the row as a list item."""
        line = self.old.line
        link = self.old.link
        marker = read_marker(line)
        width = marker.width if marker else 0
        mark = re.sub(r"\d+", lambda number: str(int(number[0]) + 1), line[:width])
        before = line[width : link.start()]
        if has_words(before):
            before = self._relabelled(before)
        new_link = self._link(link)

        after, facts = self._split_facts(line[link.end() :])
        if not has_words(after):
            return f"{mark}{before}{new_link}{after}{facts}"
        closing_marks = re.match(r"[*_]*", after)
        gap = re.match(r"[^\w`]*", after)
        assert closing_marks and gap, "both patterns also match nothing"
        if self.new.label in before + new_link:
            return f"{mark}{before}{new_link}{closing_marks[0]}{facts}"
        return f"{mark}{before}{new_link}{gap[0]}{self.new.label}{facts}"

    def _split_facts(self, text: str) -> tuple[str, str]:
        """Split a closing status and date off an item, and give them the new record's values."""
        fact = rf"[^\w`]+(?:[^\W\d]+|{ISO_DATE.pattern})"
        for count in (2, 1):
            found = re.search(rf"(?:{fact}){{{count}}}\W*$", text[-100:])
            words = re.findall(rf"{ISO_DATE.pattern}|[^\W\d]+", found[0]) if found else []
            if found and all(ISO_DATE.fullmatch(word) or find_status(word) for word in words):
                facts = ISO_DATE.sub(self.new.date, found[0])
                facts = re.sub(r"[^\W\d_]+", lambda word: self._status(word[0]), facts)
                return text.removesuffix(found[0]), facts
        return text, ""

    def table_row(self, header: Sequence[str], statuses: Sequence[str]) -> str:
        """Make the row for a table. The status word is learned from the other rows' `statuses`."""
        old_cells = table_cells(self.old.line)
        names = [*header, *[""] * len(old_cells)]
        cells = [
            self._cell(cell, name, statuses) for cell, name in zip(old_cells, names, strict=False)
        ]
        if self.new.label not in "".join(cells):
            for index, name in enumerate(header):
                if purpose_of(name) in ("decision", "summary") and not cells[index]:
                    cells[index] = self.new.label
                    break
        row = " | ".join(cells)
        return f"| {row} |" if self.old.line.lstrip().startswith("|") else row

    def _cell(self, cell: str, column: str, statuses: Sequence[str]) -> str:
        """Make a cell of the new record's row, after the same cell in an earlier row."""
        if self.old.link[0] in cell:
            after = cell.partition(self.old.link[0])[2]
            gap = re.match(r"\W*", after)
            title = f"{gap[0]}{self.new.label}" if gap and has_words(after) else ""
            return self._link(self.old.link) + title
        if value := by_column(column, self.new, statuses):
            return value
        if ISO_DATE.fullmatch(cell):
            return self.new.date
        if (found := find_status(cell)) and found.word == strip_emphasis(cell):
            return self._status(found.word)
        if comparable(cell) == comparable(self.old.listing.title) != "":
            return self.new.label
        if cell in ("-", "–", "—"):
            return cell
        label = self._relabelled(cell)
        return "" if label == self.new.label else label

    def _status(self, like: str) -> str:
        return status_word(self.new.status, [like])

    def _link(self, like: re.Match[str]) -> str:
        return f"[{self._relabelled(like['label'])}]({self.target})"

    def _relabelled(self, label: str) -> str:
        """Make a label like an old one: the new record's file name, ID, title, or ID and title."""
        old = self.old.listing.record
        new = self.new
        if old.stem in label:
            return label.replace(old.stem, escape_inline(new.record.stem))
        if comparable(label) in _LABELS_WITHOUT_A_NAME:
            return label
        found = _KEY.match(label)
        key = self._key_like(found["key"]) if found else ""
        if not found or not key:
            return new.label
        title = new.label if has_words(label[found.end() :]) else ""
        return f"{found['prefix']}{key}{found['gap']}{title}"

    def _key_like(self, key: str) -> str:
        """Write the new record's date or number like an old key; empty if that is neither."""
        number = self.old.listing.record.number
        if ISO_DATE.fullmatch(key):
            return self.new.date
        if number is None and len(key) == 8:
            return self.new.date.replace("-", "")
        if int(key) == number:
            width = len(key) if key.startswith("0") else 1
            return f"{self.new.record.number:0{width}}"
        return ""


def by_column(column: str, new: Listing, statuses: Sequence[str] = ("Accepted",)) -> str:
    """Return the new record's cell for a column whose header says what it holds; or else empty."""
    match purpose_of(column):
        case "status":
            return status_word(new.status, statuses or ["Accepted"])
        case "date":
            return new.date
        case "deciders":
            return escape_inline(new.decider)
        case "title":
            return new.label
    return ""
