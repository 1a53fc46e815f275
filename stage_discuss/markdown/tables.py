"""Table rows. markdown-it's own table rule takes worse than linear time, so it is not used."""

import re
from collections.abc import Sequence


def is_delimiter_row(lines: Sequence[str], number: int) -> bool:
    """Whether a line, which need not exist, is the `|---|` under a table's header."""
    if not 0 <= number < len(lines):
        return False
    line = lines[number]
    return "|" in line and "-" in line and not line.strip(" \t:|-")


def table_cells(line: str) -> list[str]:
    """The cells of a row. A pipe that is escaped, or in a code span, is text."""
    cells = []
    start = 0
    for found in re.finditer(r"\\\||`[^`]{0,200}+`|\|", line):
        if found[0] == "|":
            cells.append(line[start : found.start()].strip())
            start = found.end()
    if last := line[start:].strip():
        cells.append(last)
    if line.lstrip().startswith("|"):
        return cells[1:]
    return cells
