"""Replacing whole lines of a text. Every byte outside an edit stays as it is."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from stage_discuss.markdown.text import line_end

_LINE_WITH_ITS_END = r"[^\r\n]*+(?:\r\n?|\n)|[^\r\n]++"


class Edit(NamedTuple):
    """Put `text` in place of the lines from `start` up to `end`. None deletes them."""

    start: int
    end: int
    text: str | None


def apply_edits(text: str, edits: Iterable[Edit]) -> str:
    """Apply edits, in any order, that all count the lines of `text` as it is now.

    New lines get the line end that the text uses most.
    """
    newline = line_end(text)
    lines = re.findall(_LINE_WITH_ITS_END, text)
    parts: list[str] = []
    copied_to = 0
    for edit in sorted(edits, key=lambda edit: (edit.start, edit.end)):
        parts += lines[copied_to : edit.start]
        copied_to = max(copied_to, edit.end)
        if edit.text is None:
            continue
        new = (edit.text + "\n").replace("\n", newline)
        if parts and _would_run_together(parts[-1], new):
            parts.append(newline)
        parts.append(new)
    return "".join(parts + lines[copied_to:])


def _would_run_together(above: str, below: str) -> bool:
    if above.endswith("\r"):
        return below.startswith("\n")  # CR and then LF would be read as one line end
    return not above.endswith("\n")
