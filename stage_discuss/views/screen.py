"""Wrapped and styled lines for a terminal.

It does without Rich's console, whose import would be a fifth of the time of `status`.
"""

import re
import shutil

import click
from rich.cells import cell_len, chop_cells

from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import one_line

_NARROWEST = 40


def terminal_width() -> int:
    return max(shutil.get_terminal_size().columns, _NARROWEST)


def wrap(text: str, width: int) -> list[str]:
    """Wrap text to a width, counting a wide character as two columns, unlike `textwrap`."""
    return [part for line in text.expandtabs().split("\n") for part in _wrap_line(line, width)]


def _wrap_line(text: str, width: int) -> list[str]:
    lines = [""]
    for word in re.findall(r" *[^ ]+", text):
        if cell_len(lines[-1] + word) <= width:
            lines[-1] += word
            continue
        if not lines[-1]:
            lines.pop()
        lines += chop_cells(word.lstrip(" "), width)
    return lines


class Screen:
    """Collects the lines of one screen, to be printed at once."""

    def __init__(self, has_colour: bool) -> None:
        self.has_colour = has_colour
        self.width = terminal_width()
        self.lines: list[str] = []

    def styled(self, text: str, style: str | None) -> str:
        """Escape a text's control characters, and style it `bold`, `dim` or in a colour."""
        text = escape_controls(text)
        if not self.has_colour or style is None:
            return text
        if style in ("bold", "dim"):
            return click.style(text, bold=style == "bold" or None, dim=style == "dim" or None)
        return click.style(text, fg=style)

    def line(self, text: str = "", style: str | None = None) -> None:
        """Add a line. It is never wrapped, so that a path or a command can be copied."""
        self.lines.append(self.styled(text, style))

    def paragraph(self, text: str, style: str | None = None, indent: int = 0) -> None:
        """Add a text, wrapped to the terminal's width."""
        for line in wrap(escape_controls(one_line(text)), self.width - indent):
            self.line(" " * indent + line, style)

    def text(self) -> str:
        return "\n".join(line.rstrip() for line in self.lines).rstrip() + "\n"
