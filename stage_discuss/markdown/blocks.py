"""The block structure of a text: headings, fences, tables and code, as markdown-it reads them."""

import operator
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, takewhile
from typing import TYPE_CHECKING, Literal, NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.lists import MARKER

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.rules_block import StateBlock
    from markdown_it.token import Token

# The groups are the indent, the marks and the info string.
FENCE = re.compile(r"([ \t]*+)(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")


def split_heading(line: str) -> tuple[int, str]:
    """Split a heading into its level and its text. The level is 0 for any other line."""
    line = line.strip()
    text = line.lstrip("#")
    level = len(line) - len(text)
    without_closing_marks = text.rstrip("#")
    if level and without_closing_marks.endswith(" "):
        text = without_closing_marks
    return level, text.strip()


def is_heading(line: str) -> bool:
    """Tell whether a line starts with one to six `#` and a space."""
    marks, space, _ = line[:7].partition(" ")
    return bool(space) and set(marks) == {"#"}


def fence_marks(line: str) -> str:
    """Return the backticks or tildes of a fence line; empty for any other line."""
    found = FENCE.match(line)
    return found[2] if found else ""


def closes_fence(opening_marks: str, line: str) -> bool:
    """Tell whether a line closes the code block that `opening_marks` opened."""
    found = FENCE.match(line)
    if not found or found[3].strip():
        return False
    return found[2].startswith(opening_marks)


def is_delimiter_row(lines: Sequence[str], number: int) -> bool:
    """Tell whether the line at an index is the `|---|` under a table's header."""
    if not 0 <= number < len(lines):
        return False
    line = lines[number]
    return "|" in line and "-" in line and not line.strip(" \t:|-")


def table_cells(line: str) -> list[str]:
    """Split a row into its cells. A pipe that is escaped, or in a code span, is text."""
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


BlockKind = Literal["heading", "item", "paragraph", "code", "html", "rule"]

_KINDS: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
}

# Each level of a list takes two columns or more, and a tab fills four at most.
_DEEP_LINE = re.compile(rf"[ \t\d.)*+-]{{{limits.NESTING // 2}}}")

# Block quotes and link definitions take worse than linear time, so they are read as paragraphs.
# Underlined headings are left out, or a `---` under a paragraph would make one.
_RULES = ["code", "fence", "hr", "list", "html_block", "heading"]


class Block(NamedTuple):
    """A top-level block, or an item of a top-level list. Lines count from 0; `end` is past it."""

    kind: BlockKind
    start: int
    end: int


class BlockMap(NamedTuple):
    """Where a text's blocks and its code are, by line."""

    lines: Sequence[str]
    blocks: list[Block]
    code_lines: set[int]  # the lines of code blocks, at any depth
    nested_headings: list[int]  # the lines of headings inside list items
    unclosed: Block | None  # a last block that would swallow whatever is appended
    size: int  # there are at most this many blocks, at any depth


def read_blocks(lines: Sequence[str]) -> BlockMap:
    """Map the blocks of some lines. Raises `TooLarge` when they are past a limit."""
    limits.check(len(lines), limits.LINES, "lines")
    return _block_map(tuple(lines))


def read_blocks_again(lines: Sequence[str], earlier: BlockMap) -> BlockMap:
    """Map lines that were edited, parsing only from the last heading above the first change."""
    shared_count = sum(takewhile(bool, map(operator.eq, lines, earlier.lines)))
    headings = (block.start for block in earlier.blocks if block.kind == "heading")
    start = max((line for line in headings if line < shared_count), default=0)
    rest = read_blocks([""] * start + list(lines[start:]))
    if start == 0:
        return rest
    if earlier.size + rest.size > limits.BLOCKS:
        return read_blocks(lines)
    return BlockMap(
        tuple(lines),
        [block for block in earlier.blocks if block.start < start] + rest.blocks,
        {line for line in earlier.code_lines if line < start} | rest.code_lines,
        [line for line in earlier.nested_headings if line < start] + rest.nested_headings,
        rest.unclosed,
        earlier.size + rest.size,
    )


def may_be_too_large(lines: Sequence[str]) -> bool:
    """Tell, without parsing, whether `read_blocks` could refuse these lines as too many."""
    characters = len(lines) + sum(map(len, lines))
    # One character opens at most two blocks: a list and its first item.
    is_long = 2 * characters >= limits.BLOCKS or len(lines) > limits.LINES
    return is_long or any(map(_DEEP_LINE.match, lines))


@lru_cache(maxsize=2)  # each step of cleaning a reply asks again, and most change nothing
def _block_map(lines: tuple[str, ...]) -> BlockMap:
    """Sort the parser's tokens into top-level blocks, code lines and nested headings."""
    blocks: list[Block] = []
    code_lines: set[int] = set()
    nested_headings = []
    tokens: list[Token] = []
    # An unclosed block shows itself by swallowing this extra heading.
    _parser().block.parse("\n".join([*lines, "", "# end"]), _parser(), {}, tokens)
    openers = [token for token in tokens if token.nesting >= 0 and token.type != "inline"]
    limits.check(len(openers), limits.BLOCKS, "Markdown blocks")
    for token in openers:
        start, end = token.map or (0, 0)
        end = min(end, len(lines))
        kind = _KINDS.get(token.type)
        if kind == "code":
            code_lines.update(range(start, end))
        if token.type == "list_item_open" and token.level == 1:
            blocks.append(Block("item", start, end))
        elif kind and token.level == 0:
            blocks.append(Block(kind, start, end))
        elif kind == "heading":
            nested_headings.append(start)

    last = blocks[-1]
    if last.start < len(lines):
        return BlockMap(lines, blocks, code_lines, nested_headings, last, len(openers))
    return BlockMap(lines, blocks[:-1], code_lines, nested_headings, None, len(openers))


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # most commits change no discussion, and parse nothing

    parser = MarkdownIt("zero", {"html": True, "maxNesting": 2 * limits.NESTING + 10})
    parser.block.ruler.before("code", "limits", _check_limits)
    return parser.enable(_RULES)


def _check_limits(state: "StateBlock", _line: int, _end: int, _silent: bool) -> bool:
    """Stop a parse that is too deep or too long. As a parser's rule, it matches nothing."""
    limits.check(state.level // 2, limits.NESTING, "levels of nesting")
    limits.check(len(state.tokens) // 3, limits.BLOCKS, "Markdown blocks")  # 3 tokens at most each
    return False


CODE_SPAN = re.compile(r"(?<![`\\])(`{1,8}+)(?!`)(?:[^`]++|(?!\1(?!`))`++){1,50}?\1(?!`)")
MASK = "\ue000"  # a character for private use, which no markup gives a meaning

_SPAN_OR_TAG = rf"{CODE_SPAN.pattern}|(?<!\\)<[A-Za-z][^<>]{{0,500}}+>"
# A code span ends with its paragraph or list item, so a stray backtick cannot reach further.
_BLOCK_START = rf"(?<=\n)(?=[ \t]*+(?:\n|[#|]|{MARKER}))"


class Part(NamedTuple):
    """A run of lines that are all prose, or all in code blocks."""

    text: str
    is_code: bool


def split_code_blocks(text: str) -> Iterator[Part]:
    """Split a text into alternating prose and code blocks. Newlines join the parts again."""
    lines = text.split("\n")
    code_lines = read_blocks(lines).code_lines
    for is_code, numbers in groupby(range(len(lines)), key=code_lines.__contains__):
        yield Part("\n".join(lines[number] for number in numbers), is_code)


def map_outside_code(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to everything but code blocks and code spans."""
    parts = []
    for part in split_code_blocks(text):
        if part.is_code:
            parts.append(part.text)
        else:
            blocks = re.split(_BLOCK_START, part.text)
            parts.append("".join(_map_outside_spans(block, change) for block in blocks))
    return "\n".join(parts)


def _map_outside_spans(block: str, change: Callable[[str], str]) -> str:
    parts = []
    start = 0
    for span in CODE_SPAN.finditer(block):
        parts.append(change(block[start : span.start()]))
        parts.append(span[0])
        start = span.end()
    parts.append(change(block[start:]))
    return "".join(parts)


def masked_code(text: str, *, has_indented_code: bool = True) -> str:
    """Overwrite code blocks and code spans with `MASK`. Everything else keeps its position.

    Without `has_indented_code`, only a fence makes a code block.
    """
    lines = text.split("\n")
    code_lines = read_blocks(lines).code_lines
    if not has_indented_code:
        code_lines = code_lines & _fenced_lines(lines)
    parts = []
    for is_code, numbers in groupby(range(len(lines)), key=code_lines.__contains__):
        part = "\n".join(lines[number] for number in numbers)
        if is_code:
            parts.append(masked(part))
        else:
            parts.append("".join(map(_masked_spans, re.split(_BLOCK_START, part))))
    return "\n".join(parts)


def masked(text: str) -> str:
    """Overwrite everything but the line ends with `MASK`."""
    return re.sub(r"[^\n]", MASK, text)


def _masked_spans(block: str) -> str:
    """Mask a block's code spans. A backtick inside a tag opens none."""
    return re.sub(_SPAN_OR_TAG, lambda found: masked(found[0]) if found[1] else found[0], block)


def _fenced_lines(lines: list[str]) -> set[int]:
    fenced = set()
    marks = ""
    for number, line in enumerate(lines):
        if marks or fence_marks(line):
            fenced.add(number)
        if not marks:
            marks = fence_marks(line)
        elif closes_fence(marks, line):
            marks = ""
    return fenced
