"""Reading a log: a file that holds many decisions, one under each heading or in each table row."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from stage_discuss.markdown.lines import is_delimiter_row, table_cells
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import content_end, strip_emphasis
from stage_discuss.records.conventions.form import Example
from stage_discuss.records.read.document import Document
from stage_discuss.records.read.naming import read_title

_HORIZONTAL_RULES = ("---", "***", "___")
_TEMPLATE_TITLE = lazy_pattern(
    r"^\W*(?:(?:[A-Z]{1,5}|Decision)[-_ #]*)??(?:YYYY[-MD]*|N{3,}|X{3,})(?:[:.\])]| [-–—·|] |$)"
    r"|[(\[]YYYY-MM-DD[)\]]$"
    r"|^(?i:(?:entry |adr )?template)$"
)


class InsertionPoint(NamedTuple):
    """Where the next entry goes."""

    line: int
    before: str = ""  # a rule between entries, on the side where it is needed
    after: str = ""

    @property
    def has_rule(self) -> bool:
        return bool(self.before or self.after)


def find_entries(document: Document) -> list[Example]:
    """Return the sections that are records, from the top down.

    They are those of the one level that has the most, and there may be none.
    """
    by_level: dict[int, list[Example]] = {}
    for heading in document.headings:
        meaning = document.purposes.meaning(heading.title)
        is_part = bool(meaning.purpose) and meaning.is_exact
        is_page_title = heading == document.title_heading and heading.end == document.end
        if is_part or is_page_title or _is_template_title(heading.title):
            continue
        entry = document.section(heading)
        title = read_title(heading.title)
        own_parts = {
            document.purposes.of(each.title)
            for each in entry.sections
            if each.level == heading.level + 1
        }
        states_a_decision = entry.field("decision") or "decision" in own_parts
        if title.form.has_key or states_a_decision:
            by_level.setdefault(heading.level, []).append(Example(entry, title.number))
    return max(by_level.values(), key=len, default=[])


def _is_template_title(title: str) -> bool:
    """Whether a heading is a template's: it has a placeholder where an entry has its key."""
    if read_title(title).number is not None:
        return False
    return _TEMPLATE_TITLE.search(title) is not None


def is_newest_first(entries: Sequence[Example]) -> bool:
    ages = [(each.number or 0, each.document.date) for each in entries]
    steps = Counter(above > below for above, below in pairwise(ages) if above != below)
    return steps[True] > steps[False]


def insertion_point(document: Document, entries: Sequence[Example]) -> InsertionPoint:
    """Find where a new entry goes: above the others if the newest lead, or else below them."""
    lines = document.lines
    first = entries[0].document
    last_line_of_first = lines[content_end(lines, first.end) - 1].strip()
    rule = last_line_of_first if last_line_of_first in _HORIZONTAL_RULES else ""
    if is_newest_first(entries):
        return InsertionPoint(first.start, after=rule)
    end = content_end(lines, entries[-1].document.end)
    if rule and lines[end - 1].strip() == rule:
        return InsertionPoint(end, after=rule)
    if not rule and lines[end - 1].strip() in _HORIZONTAL_RULES and not lines[end - 2].strip():
        end = content_end(lines, end - 1)  # that rule ends all the entries
    return InsertionPoint(end, before=rule)


def table_of_decisions(document: Document | None) -> range:
    """Return the lines of the last table whose rows are decisions, with its header; mostly none."""
    if document is None or find_entries(document):
        return range(0)
    lines = document.lines
    for start in reversed(range(len(lines))):
        if not is_delimiter_row(lines, start + 1):
            continue
        if any(document.purposes.of(cell) == "decision" for cell in table_cells(lines[start])):
            below = range(start, len(lines))
            return range(start, next((at for at in below if "|" not in lines[at]), len(lines)))
    return range(0)


def rows_as_records(document: Document) -> list[Document]:
    """Turn each row of a table of decisions into a record whose fields are the columns."""
    table = table_of_decisions(document)
    if not table:
        return []
    columns = table_cells(document.lines[table.start])
    below = "\n".join(document.lines[table.stop :])
    records = []
    for row in document.lines[table.start + 2 : table.stop]:
        cells = table_cells(row)
        key = strip_emphasis("".join(cells[:1]))
        fields = [f"**{name}:** {cell}" for name, cell in zip(columns, cells, strict=False)]
        comments = re.search(rf"<!-- row: {re.escape(key)} -->(?:\n<!--.*)*", below)
        text = "\n\n".join([f"# {key}", *fields, comments[0] if comments else ""])
        records.append(Document(text, document.purposes))
    return records


def number_of_row(row: Document) -> int | None:
    digits = re.fullmatch(r"\D*(\d{1,9})", row.title)
    return int(digits[1]) if digits else None
