"""A table row as the sentence that it stands for."""

from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.markdown.text import comparable, strip_emphasis
from stage_discuss.protocol.parse.ids import read_leading_ids
from stage_discuss.protocol.parse.verdicts import starts_with_verb
from stage_discuss.protocol.vocabulary import STANCE_COLUMNS, TEXT_COLUMNS


class _Cell(NamedTuple):
    column: str
    text: str

    @property
    def is_stance(self) -> bool:
        return self.column in STANCE_COLUMNS and starts_with_verb(self.text)


def row_text(row: Sequence[str], header: Sequence[str]) -> str:
    """The ID, then the stance, then every other cell: `P1 agree: reason`."""
    if not row:
        return ""
    columns = [comparable(strip_emphasis(name)) for name in header[: len(row)]]
    columns += [""] * (len(row) - len(columns))
    cells = list(map(_Cell, columns, row))
    has_row_number = row[0].isdigit() and len(row) > 1
    if has_row_number:
        del cells[0]

    start = cells[0].text
    parts = _parts(cells[1:])
    if parts and starts_with_verb(parts[0]):
        ids = read_leading_ids(start)
        if ids and ids.rest:  # a title stands beside the ID, and moves to the end
            start = ids.label
            parts.append(ids.rest)
        start += " " + parts.pop(0).rstrip(":")
    return f"{start}: {' — '.join(parts)}".replace("\\|", "|").rstrip(": ")


def _parts(cells: Sequence[_Cell]) -> list[str]:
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
