"""Reading single lines: `#` headings, code fences and the rows of tables."""

import re
from collections.abc import Sequence

# The groups are the indent, the marks and the info string.
FENCE = re.compile(r"([ \t]*+)(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")


def split_heading(line: str) -> tuple[int, str]:
    """The level and the text of a heading. The level is 0 for any other line."""
    line = line.strip()
    text = line.lstrip("#")
    level = len(line) - len(text)
    without_closing_marks = text.rstrip("#")
    if level and without_closing_marks.endswith(" "):
        text = without_closing_marks
    return level, text.strip()


def is_heading(line: str) -> bool:
    """Whether a line starts with one to six `#` and a space."""
    marks, space, _ = line[:7].partition(" ")
    return bool(space) and set(marks) == {"#"}


def fence_marks(line: str) -> str:
    """The backticks or tildes of a fence line; empty for any other line."""
    found = FENCE.match(line)
    return found[2] if found else ""


def closes_fence(opening_marks: str, line: str) -> bool:
    """Whether a line closes the code block that `opening_marks` opened."""
    found = FENCE.match(line)
    if not found or found[3].strip():
        return False
    return found[2].startswith(opening_marks)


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
