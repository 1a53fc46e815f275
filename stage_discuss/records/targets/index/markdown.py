"""One Markdown page that may list the records."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, unquote

from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.lines import is_delimiter_row, is_heading, table_cells
from stage_discuss.markdown.lists import read_marker
from stage_discuss.markdown.text import content_end, split_lines
from stage_discuss.records.plan import relative
from stage_discuss.records.read.naming import RecordFile
from stage_discuss.records.read.vocabulary import find_status, purpose_of, status_word
from stage_discuss.records.targets.index.rows import LINK, Listing, OldRow, RowMaker, by_column

_LONGEST_ROW = 4000
_MOST_MARKS = 5  # characters around the word in a status cell, such as emphasis or an emoji


class MarkdownIndex:
    """A page, with the rows in it that link to the records of `listings`."""

    def __init__(self, path: Path, text: str, listings: Sequence[Listing]) -> None:
        self.path = path
        self.text = text
        self.lines = split_lines(text)
        self._by_target = {each: one for one in listings for each in _targets(one.record)}
        self._by_stem = {listing.record.stem: listing for listing in listings}
        self.rows = self._find_rows()

    def _find_rows(self) -> dict[int, OldRow]:
        """Find the list items and table rows that link to a record, by their line."""
        code_lines = read_blocks(self.lines).code_lines
        rows = {}
        for number, line in enumerate(self.lines):
            is_item = read_marker(line) is not None
            if number in code_lines or not (is_item or "|" in line):
                continue
            for link in LINK.finditer(line[:_LONGEST_ROW]):
                listing = self._listing_at(link["target"])
                row = OldRow(line, link, listing) if listing else None
                if row and (not is_item or row.opens_with_its_record):
                    rows[number] = row
                    break
        return rows

    def _listing_at(self, target: str) -> Listing | None:
        path = unquote(target.partition("#")[0])
        if path.startswith("/"):  # from the root of a site, which need not be the repository's
            return self._by_stem.get(Path(path).name) or self._by_stem.get(Path(path).stem)
        return self._by_target.get(os.path.normpath(self.path.parent / path))

    @property
    def listed(self) -> set[Path]:
        """The records that have a row which calls them by their number, name or title."""
        return {row.listing.record.path for row in self.rows.values() if row.names_its_record}

    def with_row(self, new: Listing) -> str:
        """Return the page with a row for the new record, unless it names it or has no place."""
        if new.record.has_stem_in(self.text):
            return self.text
        edit = self._under_status_heading(new)
        if edit is None:
            edit = self._beside(self._main_list(), new) if self.rows else self._first_row(new)
        return apply_edits(self.text, [edit]) if edit else self.text

    def with_superseded(self, old: RecordFile) -> str:
        """Return the page with a record's status as superseded, if its row has a cell for that."""
        for number, row in self.rows.items():
            if row.listing.record.path != old.path:
                continue
            for cell in table_cells(row.line):
                found = find_status(cell)
                is_only_a_status = found and len(cell) - len(found.word) <= _MOST_MARKS
                if found and is_only_a_status and row.link[0] not in cell:
                    word = status_word("superseded", [found.word])
                    before, _, after = row.line.rpartition(cell)
                    line = before + cell.replace(found.word, word) + after
                    return apply_edits(self.text, [Edit(number, number + 1, line)])
        return self.text

    def _main_list(self) -> list[int]:
        """Return the rows under the heading that has the newest. Others may be an archive."""
        groups: list[list[int]] = [[]]
        for number, line in enumerate(self.lines):
            if is_heading(line):
                groups.append([])
            elif number in self.rows:
                groups[-1].append(number)
        newest = max(row.listing.record.age for row in self.rows.values())

        def weight(group: list[int]) -> tuple[bool, int]:
            has_newest = any(self.rows[number].listing.record.age == newest for number in group)
            return has_newest, len(group)

        return max(groups, key=weight)

    def _beside(self, numbers: Sequence[int], new: Listing) -> Edit:
        """Add the new row after the last of these, or before the first when the newest lead."""
        ages = [self.rows[number].listing.record.age for number in numbers]
        if len(ages) > 1 and ages == sorted(ages, reverse=True):
            return Edit(numbers[0], numbers[0], self._row_like(numbers[0], new))
        last = numbers[-1]
        indent = len(self.lines[last]) - len(self.lines[last].lstrip())
        end = last + 1
        while end < len(self.lines) and re.match(rf" {{{indent + 2},}}[^\s|]", self.lines[end]):
            end += 1
        return Edit(end, end, self._row_like(last, new))

    def _row_like(self, number: int, new: Listing) -> str:
        old = self.rows[number]
        maker = RowMaker(old, new, self._target_like(old, new.record))
        if read_marker(old.line):
            return maker.item()
        header = self._header_above(number)
        statuses = []
        for column, name in enumerate(header):
            if purpose_of(name) == "status":
                cells = (table_cells(row.line)[column : column + 1] for row in self.rows.values())
                statuses += ["".join(cell) for cell in cells]
        return maker.table_row(header, statuses)

    def _header_above(self, number: int) -> list[str]:
        for above in range(number, 0, -1):
            if is_delimiter_row(self.lines, above):
                return table_cells(self.lines[above - 1])
        return []

    def _target_like(self, old: OldRow, new: RecordFile) -> str:
        """Write a link's target with the old one's `./` and ending: a suffix, none, or a slash."""
        target = unquote(old.link["target"].partition("#")[0])
        record = old.listing.record
        if record.folder == new.folder:
            before, _, after = target.rpartition(record.stem)
            return f"{before}{new.stem}{after.replace(record.path.suffix, new.path.suffix)}"
        return relative(new.path, self.path.parent)

    def _under_status_heading(self, new: Listing) -> Edit | None:
        """Add the new row under the heading of its status, in an index that has such headings."""
        headings = [number for number, line in enumerate(self.lines) if is_heading(line)]
        for start, following in zip(headings, [*headings[1:], len(self.lines)], strict=False):
            if not re.match(rf"#+ {new.status}\b", self.lines[start].lower()):
                continue
            end = content_end(self.lines, following)
            if inside := [number for number in self.rows if start < number < end]:
                return self._beside(inside, new)
            if self.rows:
                row = self._row_like(max(self.rows), new)
            else:
                row = f"* [{new.digits} - {new.label}]({self._plain_target(new)})"
            if re.fullmatch(r"\W*none\W*", self.lines[end - 1].lower()):
                return Edit(end - 1, end, row)
            return Edit(end, end, f"\n{row}")
        return None

    def _plain_target(self, new: Listing) -> str:
        return quote(relative(new.record.path, self.path.parent))

    def _first_row(self, new: Listing) -> Edit | None:
        """Add the first row to an index that is still empty."""
        for number, line in enumerate(self.lines):
            if line.startswith("<!-- adrlog") and "stop" not in line:
                row = f"- [ADR-{new.digits}]({self._plain_target(new)}) - {new.label}"
                return Edit(number + 1, number + 1, f"\n{row}")
            if is_delimiter_row(self.lines, number + 1) and (row := self._first_cells(line, new)):
                end = number + 2
                while end < len(self.lines) and "|" in self.lines[end]:
                    end += 1
                return Edit(end, end, row)
        return None

    def _first_cells(self, header: str, new: Listing) -> str:
        columns = table_cells(header)
        purposes = [purpose_of(column) for column in columns]
        title = next((purpose for purpose in ("title", "decision") if purpose in purposes), None)
        if title is None or "status" not in purposes:
            return ""
        cells = [by_column(column, new) for column in columns]
        cells[0] = cells[0] or new.digits
        cells[purposes.index(title)] = f"[{new.label}]({self._plain_target(new)})"
        return f"| {' | '.join(cells)} |"


def _targets(record: RecordFile) -> list[str]:
    """Return the paths that a link to a record may resolve to."""
    path = record.path
    targets = [path, path.with_suffix(""), path.with_suffix(".html")]
    if record.naming.inner_stem:
        targets.append(path.parent)
    return list(map(str, targets))
