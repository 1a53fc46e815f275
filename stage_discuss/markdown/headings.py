"""Headings that start with `#`."""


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
