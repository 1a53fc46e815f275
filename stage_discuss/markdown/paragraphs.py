"""A text as its paragraphs, list items and sentences."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.lists import MARKER

_ITEM = rf"[ \t]*+({MARKER})"
_WIDE = "[\u3000-\u9fff\uff00-\uffef]"
_SENTENCE_END = (
    # A full stop in code, in a list's number or in an abbreviation ends nothing.
    rf"(?m)(?P<skip>`[^`]{{0,500}}+`|^[ \t]*+{MARKER}|(?<=[:;] )\d\d?\. |\b(?:e\.g|i\.e|vs|cf)\.)"
    r"|[.!?][*_)\"”]*+(?=\s++[^\sa-z]|\s*+\Z)"
    r"|[。！？]"
)


class Paragraph(NamedTuple):
    """A paragraph, a list item, a blank line, or a line that must stay as it is."""

    indent: int
    text: str  # on one line, with its list marker; empty for a blank line
    is_verbatim: bool = False  # one line of code, a table or a quotation

    @property
    def marker(self) -> str:
        found = re.match(_ITEM, self.text)
        return found[1] if found and not self.is_verbatim else ""


def paragraphs(text: str) -> Iterator[Paragraph]:
    """Split a text into paragraphs and list items, each joined into one line."""
    lines = text.split("\n")
    code_lines = read_blocks(lines).code_lines
    collected: list[str] = []
    for number, line in enumerate(lines):
        is_verbatim = number in code_lines or line.lstrip().startswith(("|", ">"))
        if collected and (is_verbatim or not line.strip() or re.match(_ITEM, line)):
            yield _joined(collected)
            collected = []
        if is_verbatim or not line.strip():
            content = line.lstrip(" ") if line.strip() else ""
            yield Paragraph(len(line) - len(content) if content else 0, content, is_verbatim)
        else:
            collected.append(line)
    if collected:
        yield _joined(collected)


def _joined(lines: list[str]) -> Paragraph:
    first = lines[0].expandtabs(4)
    text = "\n".join(line.strip() for line in lines)
    if len(lines) > 1 and not text.isascii():  # the Chinese and Japanese pattern is slow
        text = re.sub(f"(?<={_WIDE})\n(?={_WIDE})", "", text)  # Chinese and Japanese have no spaces
    return Paragraph(len(first) - len(first.lstrip()), text.replace("\n", " "))


def sentence_ends(text: str) -> Iterator[int]:
    """Find the index past each sentence that ends in a punctuation mark."""
    for found in re.finditer(_SENTENCE_END, text):
        if not found["skip"]:
            yield found.end()
