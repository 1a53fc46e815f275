"""A text as its paragraphs and list items, and wrapping those anew."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stage_discuss.markdown.blocks import outline
from stage_discuss.markdown.lists import MARKER
from stage_discuss.markdown.patterns import lazy_pattern

_ITEM = lazy_pattern(rf"[ \t]*+({MARKER})")
# A code span or a link is never broken.
_WORD = lazy_pattern(r"(?:`[^`]{1,200}+`|\[[^\[\]]{0,200}+\]\([^()\s]{0,500}+\)|[^ ])++")
# At the start of a line, these would begin a block.
_OPENS_A_BLOCK = lazy_pattern(r"[-+*_=]++$|[#>|<]|~~~|```|\d++[.)]$|(?:import|export)$")
_WIDE = "[\u3000-\u9fff\uff00-\uffef]"


class Paragraph(NamedTuple):
    indent: int
    text: str  # on one line, with its list marker; empty for a blank line
    is_verbatim: bool = False  # one line of code, a table or a quotation

    @property
    def marker(self) -> str:
        found = _ITEM.match(self.text)
        return found[1] if found and not self.is_verbatim else ""


def paragraphs(text: str) -> Iterator[Paragraph]:
    lines = text.split("\n")
    code_lines = outline(lines).code_lines
    collected: list[str] = []
    for number, line in enumerate(lines):
        is_verbatim = number in code_lines or line.lstrip().startswith(("|", ">"))
        if collected and (is_verbatim or not line.strip() or _ITEM.match(line)):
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
    text = re.sub(f"(?<={_WIDE})\n(?={_WIDE})", "", text)  # Chinese and Japanese have no spaces
    return Paragraph(len(first) - len(first.lstrip()), text.replace("\n", " "))


def unwrapped(text: str) -> str:
    """Each paragraph and list item on one line."""
    return "\n".join(" " * each.indent + each.text for each in paragraphs(text))


def wrapped(text: str, width: int) -> str:
    lines = []
    for paragraph in paragraphs(text):
        if paragraph.is_verbatim or not paragraph.text:
            lines.append(" " * paragraph.indent + paragraph.text)
        else:
            lines += _filled(paragraph, width)
    return "\n".join(lines)


def _filled(paragraph: Paragraph, width: int) -> Iterator[str]:
    marker = paragraph.marker
    runs: list[str] = []
    for word in _WORD.findall(paragraph.text.removeprefix(marker)):
        if runs and _OPENS_A_BLOCK.match(word):
            runs[-1] += f" {word}"
        else:
            runs.append(word)

    line = " " * paragraph.indent + marker + "".join(runs[:1])
    for run in runs[1:]:
        if len(line) + 1 + len(run) > width:
            yield line
            line = " " * (paragraph.indent + len(marker)) + run
        else:
            line += f" {run}"
    yield line
