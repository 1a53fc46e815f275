"""The block structure of Markdown: what is a heading, a list item, or code."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from stage_discuss import limits

Kind = Literal["heading", "item", "paragraph", "code", "html", "rule"]

_KINDS: dict[str, Kind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
}
_NESTED = ("fence", "code_block", "heading_open")
FENCE = re.compile(r"([ \t]*+)(`{3,}+(?=[^`]*$)|~{3,}+)(.*)")
CODE_SPAN = re.compile(r"(?<![`\\])(`{1,8}+)(?!`)(?:[^`]++|(?!\1(?!`))`++){1,50}?\1(?!`)")


class Block(NamedTuple):
    """A top-level block, or an item of a top-level list. Lines count from 0; `end` is past it."""

    kind: Kind
    start: int
    end: int


class Outline(NamedTuple):
    blocks: list[Block]
    code: set[int]  # lines of code blocks, at any depth
    nested_headings: list[int]
    unclosed: Block | None  # a block that would swallow whatever is appended


class _State(StateBlock):
    """Keeps only the tokens that an outline needs, and enforces the limits on the way."""

    opened = 0
    spare = Token("", "", 0)

    def getLines(self, begin: int, end: int, indent: int, keepLastLF: bool) -> str:
        return ""  # an outline has line numbers, and no content

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        level = self.level
        self.level += nesting
        if nesting < 0 or ttype == "inline":
            return self.spare
        self.opened += 1
        if level > 2 * limits.NESTING or self.opened > limits.BLOCKS:
            limits.check((level + 1) // 2, limits.NESTING, "levels of nesting")
            limits.check(self.opened, limits.BLOCKS, "Markdown blocks")
        if level > 1 and ttype not in _NESTED:
            return self.spare
        token = Token(ttype, tag, nesting, level=level)
        self.tokens.append(token)
        return token


# The library's rules, by the character that their blocks start with. Block quotes and link
# definitions take worse than linear time, so they are read as paragraphs. Underlined headings
# are left out, or a `---` between rounds would make one.
_RULES: dict[str, tuple[RuleFuncBlockType, ...]] = {
    **dict.fromkeys("`~", (rules_block.fence,)),
    **dict.fromkeys("-*", (rules_block.hr, rules_block.list_block)),
    **dict.fromkeys("+0123456789", (rules_block.list_block,)),
    "_": (rules_block.hr,),
    "<": (rules_block.html_block,),
    "#": (rules_block.heading,),
}


def _marked_block(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Try only the rules that could fit: trying each one on each line doubles the time."""
    rules = _RULES.get(state.src[state.bMarks[line] + state.tShift[line]])
    return rules is not None and any(rule(state, line, end, silent) for rule in rules)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"html": True, "maxNesting": 2 * limits.NESTING + 10})
    parser.block.ruler.before("paragraph", "marked", _marked_block, {"alt": ["paragraph"]})
    parser.block.ruler.push("list_end", rules_block.hr, {"alt": ["list"]})
    return parser.enable("code")


def outline(lines: Sequence[str]) -> Outline:
    limits.check(len(lines), limits.LINES, "lines")
    return _outline("\n".join([*lines, "", "# end"]), len(lines))


@lru_cache(maxsize=2)  # each step of cleaning a reply asks, and most change nothing
def _outline(text: str, count: int) -> Outline:
    """The heading after the `count` lines is there to show whether anything swallows it."""
    tokens: list[Token] = []
    state = _State(text, _parser(), {}, tokens)
    _parser().block.tokenize(state, 0, state.lineMax)
    blocks: list[Block] = []
    code: set[int] = set()
    nested = []
    for token in tokens:
        start, end = token.map or (0, 0)
        end = min(end, count)
        kind = _KINDS.get(token.type)
        if kind == "code":
            code.update(range(start, end))
        if token.type == "list_item_open":
            blocks.append(Block("item", start, end))
        elif kind and token.level == 0:
            blocks.append(Block(kind, start, end))
        elif kind == "heading":
            nested.append(start)
    if blocks[-1].start >= count:
        return Outline(blocks[:-1], code, nested, None)
    return Outline(blocks, code, nested, blocks[-1])


def prose_runs(lines: Sequence[str]) -> Iterator[tuple[bool, str]]:
    """Split a text into stretches, each marked as prose (true) or as a code block."""
    code, start = outline(lines).code, 0
    for line in range(1, len(lines) + 1):
        if line == len(lines) or (line in code) != (start in code):
            yield start not in code, "\n".join(lines[start:line])
            start = line


def outside_blocks(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to everything but code blocks."""
    runs = prose_runs(text.split("\n"))
    return "\n".join(change(run) if is_prose else run for is_prose, run in runs)


def outside_code(text: str, change: Callable[[str], str]) -> str:
    """Apply `change` to everything but code blocks and code spans."""

    def outside_spans(paragraph: str) -> str:
        parts, start = [], 0
        for span in CODE_SPAN.finditer(paragraph):
            parts += [change(paragraph[start : span.start()]), span[0]]
            start = span.end()
        return "".join(parts) + change(paragraph[start:])

    # A span ends with its paragraph or list item, so a stray backtick cannot reach further.
    breaks = r"(?<=\n)(?=[ \t]*+(?:\n|[-*+#|]|\d{1,9}[.)] ))"
    return outside_blocks(text, lambda run: "".join(map(outside_spans, re.split(breaks, run))))


def is_tame(text: str) -> bool:
    """Whether a full Markdown parser reads a text in time that grows with its size.

    It does not for quotes that alternate with plain lines, wide tables with short rows, escaped
    pipes, unclosed links and long runs of marks. Each of these stays within one paragraph.
    """
    for _, run in filter(lambda run: run[0], prose_runs(text.split("\n"))):
        for paragraph in re.split(r"\n[ \t>]*+\n", run):
            lines = paragraph.split("\n")
            quoted = [line.lstrip(" -*+").startswith(">") for line in lines]
            cells = max(line.count("|") for line in lines) * len(lines)
            if (
                sum(above != below for above, below in pairwise(quoted)) > 8
                or cells > min(len(paragraph), 4 * paragraph.count("|")) + 100
                or any(len(line) > 20_000 or line.count("\\|") > 50 for line in lines)
                or re.search(r"(?:> ?){9}|(?:\[[^\[\]]{0,200}+){20}", paragraph)
                or paragraph.count("](") > 100
                or len(paragraph) > 200_000
            ):
                return False
    return True


def closes(opener: str, line: str) -> bool:
    """Whether `line` closes a fence that began with the marks `opener`."""
    found = FENCE.match(line)
    return bool(found and found[2].startswith(opener) and not found[3].strip())


def is_ruler(lines: Sequence[str], number: int) -> bool:
    """Whether a line, which need not exist, is the one under a table's header."""
    line = lines[number] if 0 <= number < len(lines) else ""
    return "|" in line and "-" in line and not line.strip(" \t:|-")


def table_cells(line: str) -> list[str]:
    """The cells of a table row. A pipe that is escaped or in a code span is text."""
    cells, start = [], 0
    for found in re.finditer(r"\\\||`[^`]{0,200}+`|\|", line):
        if found[0] == "|":
            cells.append(line[start : found.start()].strip())
            start = found.end()
    cells.append(line[start:].strip())
    return cells[line.lstrip().startswith("|") : len(cells) - (not cells[-1])]
