"""A document that holds many decisions, one under each heading or in each row of a table."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from stage_discuss.markdown.blocks import is_delimiter_row, table_cells
from stage_discuss.markdown.text import Edit, apply_edits, content_end, strip_emphasis
from stage_discuss.records.markup import MARKER_WORDS, read_comments
from stage_discuss.records.record import ISO_DATE, Record
from stage_discuss.records.revised import revised_sections

_RULES = ("---", "***", "___")
# A title with a placeholder where an entry has its number or date.
_TEMPLATE_TITLE = (
    r"^\W*(?:(?:[A-Z]{1,5}|Decision)[-_ #]*)??(?:YYYY[-MD]*|N{3,}|X{3,})(?:[:.\])]| [-–—·|] |$)"
    r"|[(\[]YYYY-MM-DD[)\]]$|^(?i:(?:entry |adr )?template)$"
)


def read_entries(document: Record, is_log: bool) -> list[Record]:
    """Read a log's entries from the top down; of another document, the sections that decide."""
    revised = revised_sections(document)
    starts = {section.start for section in revised}
    entries = _appended_entries(document, is_log)
    others = [entry for entry in entries if entry.is_row or entry.start not in starts]
    return sorted([*others, *revised], key=lambda entry: entry.start)


def _has_closing_marker(section: Record) -> bool:
    """Tell whether a section is an entry of ours, and does not just hold revised subsections."""
    return section.text.count(MARKER_WORDS) > len(read_comments(section.text, "section"))


def _appended_entries(document: Record, is_log: bool) -> list[Record]:
    entries = _numbered_or_deciding_sections(document)
    if is_log and not entries and (table := find_table(document)):
        return _rows_as_records(document, table)
    level = entries[0].headings[0].level if entries else 2
    known = {entry.within for entry in entries}
    for heading in document.sections:
        if heading.level == level and heading not in known:
            section = document.section(heading)
            if _has_closing_marker(section) or (is_log and not known):
                entries.append(section)
    if not is_log:
        entries = [
            entry for entry in entries if "decision" in entry.parts or _has_closing_marker(entry)
        ]
    return entries


def _numbered_or_deciding_sections(document: Record) -> list[Record]:
    """Find the sections with a number, a date or a decision, on the level that has the most."""
    by_level = defaultdict(list)
    for heading in document.headings:
        is_page_title = heading == document.title_heading and heading.end == document.end
        if is_page_title or document.purpose_of(heading.title):
            continue
        entry = document.section(heading)
        if entry.number is None and re.search(_TEMPLATE_TITLE, heading.title):
            continue
        labels = [section.title for section in entry.sections if section.level == heading.level + 1]
        parts = [entry.purpose_of(label, loosely=True) for label in labels]
        parts += [field.purpose for field in entry.fields]
        if "decision" in parts or entry.number is not None or ISO_DATE.search(heading.title):
            by_level[heading.level].append(entry)
    return max(by_level.values(), key=len, default=[])


def find_table(document: Record) -> range:
    """Find the lines of the last table that has a column of decisions, with its header."""
    lines = document.lines
    for start in reversed(range(len(lines))):
        if not is_delimiter_row(lines, start + 1):
            continue
        if any(
            document.purpose_of(cell, loosely=True) == "decision"
            for cell in table_cells(lines[start])
        ):
            below = (at for at in range(start, len(lines)) if "|" not in lines[at])
            return range(start, next(below, len(lines)))
    return range(0)


def row_key(row: str) -> str:
    """Return the first cell of a row, by which our comments below the table name it."""
    return strip_emphasis("".join(table_cells(row)[:1]))


def _rows_as_records(document: Record, table: range) -> list[Record]:
    columns = table_cells(document.lines[table.start])
    below = "\n".join(document.lines[table.stop :])
    records = []
    for row in document.lines[table.start + 2 : table.stop]:
        fields = [
            f"**{name}:** {cell}" for name, cell in zip(columns, table_cells(row), strict=False)
        ]
        comments = re.search(rf"<!-- row: {re.escape(row_key(row))} -->(?:\n<!--.*)*", below)
        text = "\n\n".join([f"# {row_key(row)}", *fields, comments[0] if comments else ""])
        records.append(Record(document.name, text, document.own_headings))
        records[-1].is_row = True
    return records


def is_newest_first(entries: Sequence[Record]) -> bool:
    descends: Counter[bool] = Counter()
    for above, below in pairwise(entries):
        if above.number is not None and below.number is not None:
            descends[above.number > below.number] += 1
        elif above.date and below.date and above.date != below.date:
            descends[above.date > below.date] += 1
    return descends[True] > descends[False]


def insert_entry(document: Record, entries: Sequence[Record], entry: str, comments: str) -> str:
    """Add an entry to a document's text: above the others if the newest lead, or else below."""
    lines = document.lines
    if entries and entries[0].is_row:
        table = find_table(document)
        row = table.start + 2 if is_newest_first(entries) else table.stop
        comments = f"\n<!-- row: {row_key(entry)} -->\n{comments}"
        if table.stop < len(lines) and lines[table.stop].strip():
            comments += "\n"
        return apply_edits(
            document.source, [Edit(row, row, entry), Edit(table.stop, table.stop, comments)]
        )

    blocks = [entry, comments]
    last_of_first = lines[content_end(lines, entries[0].end) - 1].strip() if entries else ""
    rule = last_of_first if last_of_first in _RULES else ""
    if is_newest_first(entries):
        line = entries[0].start
        blocks.append(rule)
    else:
        line = content_end(document.written_lines, entries[-1].end if entries else len(lines))
        ends_in_rule = (
            line > 1 and lines[line - 1].strip() in _RULES and not lines[line - 2].strip()
        )
        if ends_in_rule and rule:
            blocks.append(rule)
        elif ends_in_rule and entries:  # that rule ends all the entries
            line = content_end(lines, line - 1)
        else:
            blocks.insert(0, rule)
    text = "\n\n".join(filter(None, blocks))
    if line > 0 and document.written_lines[line - 1].strip():
        text = f"\n{text}"
    if line < len(lines) and document.written_lines[line].strip():
        text += "\n"
    return apply_edits(document.source, [Edit(line, line, text)])
