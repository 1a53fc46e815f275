"""List items and their markers: those of Markdown, and those that text copied from a page has."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.markdown.text import dedent, join_lines

# Markdown's own markers, for use inside a larger pattern.
MARKER = r"(?:[-*+]|\d{1,9}[.)]) "

_BULLETS = "-*+"
_GLYPHS = "•◦▪‣●○■"
_PUNCTUATION = "·–—"

# Anything that a person would take for a marker, with its indent and any check box.
ANY_MARKER = re.compile(
    rf"\s*+([{_BULLETS}{_GLYPHS}{_PUNCTUATION}]|\(?(?:\d{{1,9}}|[a-z])[.)])"
    r"(?:\s{1,4}+|$)(?:\[[ xX]\] )?"
)


class ListMarker(NamedTuple):
    """The bullet, number or letter that starts a list item."""

    symbol: str
    width: int  # the item's text starts in this column

    @property
    def is_bullet(self) -> bool:
        return self.symbol in _BULLETS

    @property
    def is_glyph(self) -> bool:
        """Tell whether the marker is a sign such as `•`.

        Unlike a dash or a number, a glyph never starts a wrapped line of prose.
        """
        return self.symbol in _GLYPHS

    @property
    def is_number(self) -> bool:
        return self.symbol[0].isdigit()


def read_marker(line: str) -> ListMarker | None:
    found = ANY_MARKER.match(line)
    return ListMarker(found[1], found.end()) if found else None


def strip_marker(line: str) -> str:
    marker = read_marker(line)
    return line[marker.width :] if marker else line


def strip_bullet(line: str) -> str:
    """Take off `-`, `*` or `+`, but no number or letter."""
    marker = read_marker(line)
    if marker and marker.is_bullet:
        return line[marker.width :]
    return line


def is_numbered(line: str) -> bool:
    marker = read_marker(line)
    return marker is not None and marker.is_number


def item_text(lines: Sequence[str]) -> str:
    """Return the text of a list item, without its marker and indent."""
    line = lines[0].lstrip("\u200b\ufeff")
    found = ANY_MARKER.match(line)
    width = found.end() if found else 0
    first = line[width:].strip()
    return join_lines([first, *(dedent(line, width) for line in lines[1:])])


def join_prose(text: str) -> str:
    """Join a text into one line. Everything from the first code block on becomes `…`.

    Bullets go, because they would read as stray dashes.
    """
    prose, *code = re.split(r"(?m)^[ \t]*+(?:```|~~~)", text, maxsplit=1)
    line = " ".join(strip_bullet(line).strip() for line in prose.split("\n") if line.strip())
    return f"{line} …".lstrip() if code else line


def list_item(text: str, bullet: str = "-") -> str:
    """Write `text` as one list item."""
    first, *rest = text.split("\n")
    indented = [f"  {line}" if line else "" for line in rest]
    return "\n".join([f"{bullet} {first}", *indented])
