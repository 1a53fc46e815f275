"""A text as its paragraphs, list items and sentences, and wrapping it anew."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.lists import MARKER
from stage_discuss.markdown.patterns import lazy_pattern

_ITEM = lazy_pattern(rf"[ \t]*+({MARKER})")
# A code span or a link is never broken.
_WORD = lazy_pattern(r"(?:`[^`]{1,200}+`|\[[^\[\]]{0,200}+\]\([^()\s]{0,500}+\)|[^ ])++")
# At the start of a line, these would begin a block.
_OPENS_A_BLOCK = lazy_pattern(r"[-+*_=]++$|[#>|<]|~~~|```|\d++[.)]$|(?:import|export)$")
_WIDE = "[\u3000-\u9fff\uff00-\uffef]"
_SENTENCE_END = lazy_pattern(
    # A full stop in code, in a list's number or in an abbreviation ends nothing.
    rf"(?P<skip>`[^`]{{0,500}}+`|^[ \t]*+{MARKER}|(?<=[:;] )\d\d?\. |\b(?:e\.g|i\.e|vs|cf)\.)"
    r"|[.!?][*_)\"”]*+(?=\s++[^\sa-z]|\s*+\Z)"
    r"|[。！？]",
    re.MULTILINE,
)


class Paragraph(NamedTuple):
    """A paragraph, a list item, a blank line, or a line that must stay as it is."""

    indent: int
    text: str  # on one line, with its list marker; empty for a blank line
    is_verbatim: bool = False  # one line of code, a table or a quotation

    @property
    def marker(self) -> str:
        found = _ITEM.match(self.text)
        return found[1] if found and not self.is_verbatim else ""


def paragraphs(text: str) -> Iterator[Paragraph]:
    """Split a text into paragraphs and list items, each joined into one line."""
    lines = text.split("\n")
    code_lines = read_blocks(lines).code_lines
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
    if len(lines) > 1 and not text.isascii():  # spares compiling these ranges
        text = re.sub(f"(?<={_WIDE})\n(?={_WIDE})", "", text)  # Chinese and Japanese have no spaces
    return Paragraph(len(first) - len(first.lstrip()), text.replace("\n", " "))


def unwrapped(text: str) -> str:
    """Each paragraph and list item on one line."""
    return "\n".join(" " * each.indent + each.text for each in paragraphs(text))


def wrapped(text: str, width: int) -> str:
    """Wrap paragraphs and list items to `width`. Code, tables and quotations keep their lines."""
    lines = []
    for paragraph in paragraphs(text):
        if paragraph.is_verbatim or not paragraph.text:
            lines.append(" " * paragraph.indent + paragraph.text)
        else:
            lines += _wrapped_lines(paragraph, width)
    return "\n".join(lines)


def _wrapped_lines(paragraph: Paragraph, width: int) -> Iterator[str]:
    """Wrap one paragraph, so that no new line starts with a word that would begin a block."""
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


def sentence_ends(text: str) -> Iterator[int]:
    """The index past each sentence that ends in a punctuation mark."""
    for found in _SENTENCE_END.finditer(text):
        if not found["skip"]:
            yield found.end()


def sentences(text: str) -> list[str]:
    starts = [0, *sentence_ends(text)]
    parts = (
        text[start:end].strip() for start, end in zip(starts, [*starts[1:], None], strict=True)
    )
    return [part for part in parts if part]


def opening(text: str, count: int) -> str:
    """The first `count` sentences of an unwrapped text, with the list or code that they open."""
    if re.match(rf"\s*+{MARKER}", text):
        return text.strip("\n").split("\n\n")[0]
    first, _, rest = text.partition("\n")
    ends = list(sentence_ends(first))
    if len(ends) >= count and first[ends[count - 1] :].strip():
        return first[: ends[count - 1]]
    following = rest.strip("\n").split("\n\n")[0]
    opens_a_list = re.match(rf"[ \t]*+{MARKER}", following)
    opens_code = first.endswith(":") and re.match("```|~~~", following)
    if opens_a_list or opens_code:
        return f"{first}\n{following}"
    return first
