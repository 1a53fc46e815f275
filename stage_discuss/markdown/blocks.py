"""The block structure of a text, as markdown-it reads it: headings, list items and code."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt, rules_block
from markdown_it.parser_block import RuleFuncBlockType
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token

from stage_discuss import limits

BlockKind = Literal["heading", "item", "paragraph", "code", "html", "rule"]

_KINDS: dict[str, BlockKind] = {
    "heading_open": "heading",
    "paragraph_open": "paragraph",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
}
_KEPT_WHEN_NESTED = ("fence", "code_block", "heading_open")

# Each level of a list takes two columns or more, and a tab fills four at most.
_DEEP_LINE = re.compile(rf"[ \t\d.)*+-]{{{limits.NESTING // 2}}}")

# The library's rules, by the character that their blocks start with. Block quotes and link
# definitions take worse than linear time, so they are read as paragraphs. Underlined headings
# are left out, or a `---` under a paragraph would make one.
_RULES_BY_FIRST_CHARACTER: dict[str, tuple[RuleFuncBlockType, ...]] = {
    **dict.fromkeys("`~", (rules_block.fence,)),
    **dict.fromkeys("-*", (rules_block.hr, rules_block.list_block)),
    **dict.fromkeys("+0123456789", (rules_block.list_block,)),
    "_": (rules_block.hr,),
    "<": (rules_block.html_block,),
    "#": (rules_block.heading,),
}


class Block(NamedTuple):
    """A top-level block, or an item of a top-level list. Lines count from 0; `end` is past it."""

    kind: BlockKind
    start: int
    end: int


class BlockMap(NamedTuple):
    """Where a text's blocks and its code are, by line."""

    blocks: list[Block]
    code_lines: set[int]  # the lines of code blocks, at any depth
    nested_headings: list[int]  # the lines of headings inside list items
    unclosed: Block | None  # a last block that would swallow whatever is appended


def read_blocks(lines: Sequence[str]) -> BlockMap:
    """Map the blocks of some lines. Raises `TooLarge` when they are past a limit."""
    limits.check(len(lines), limits.LINES, "lines")
    # An unclosed block shows itself by swallowing this extra heading.
    return _block_map("\n".join([*lines, "", "# end"]), len(lines))


def may_be_too_large(lines: Sequence[str]) -> bool:
    """Whether `read_blocks` could refuse some lines, judged without parsing them."""
    characters = len(lines) + sum(map(len, lines))
    # No character opens more than a list and its first item.
    is_long = 2 * characters >= limits.BLOCKS or len(lines) > limits.LINES
    return is_long or any(map(_DEEP_LINE.match, lines))


@lru_cache(maxsize=2)  # each step of cleaning a reply asks again, and most change nothing
def _block_map(text: str, line_count: int) -> BlockMap:
    """Sort the parser's tokens into top-level blocks, code lines and nested headings."""
    blocks: list[Block] = []
    code_lines: set[int] = set()
    nested_headings = []
    for token in _tokenize(text):
        start, end = token.map or (0, 0)
        end = min(end, line_count)
        kind = _KINDS.get(token.type)
        if kind == "code":
            code_lines.update(range(start, end))
        if token.type == "list_item_open":
            blocks.append(Block("item", start, end))
        elif kind and token.level == 0:
            blocks.append(Block(kind, start, end))
        elif kind == "heading":
            nested_headings.append(start)

    last = blocks[-1]
    if last.start < line_count:
        return BlockMap(blocks, code_lines, nested_headings, unclosed=last)
    return BlockMap(blocks[:-1], code_lines, nested_headings, unclosed=None)


def _tokenize(text: str) -> list[Token]:
    tokens: list[Token] = []
    state = _BlockMapState(text, _parser(), {}, tokens)
    _parser().block.tokenize(state, 0, state.lineMax)
    return tokens


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("zero", {"html": True, "maxNesting": 2 * limits.NESTING + 10})
    parser.block.ruler.before("paragraph", "marked", _try_fitting_rules, {"alt": ["paragraph"]})
    parser.block.ruler.push("list_end", rules_block.hr, {"alt": ["list"]})
    return parser.enable("code")


def _try_fitting_rules(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Try the rules for a line's first character. Trying every rule would double the time."""
    rules = _RULES_BY_FIRST_CHARACTER.get(state.src[state.bMarks[line] + state.tShift[line]])
    return rules is not None and any(rule(state, line, end, silent) for rule in rules)


class _BlockMapState(StateBlock):
    """Keeps only the tokens that a block map needs, and enforces the limits on the way."""

    block_count = 0
    discarded = Token("", "", 0)

    def getLines(self, begin: int, end: int, indent: int, keepLastLF: bool) -> str:
        return ""  # a block map has line numbers, and no content

    def push(self, ttype: str, tag: str, nesting: Literal[-1, 0, 1]) -> Token:
        """Keep only the tokens that a block map needs, and enforce the limits."""
        level = self.level
        self.level += nesting
        if nesting < 0 or ttype == "inline":
            return self.discarded
        self.block_count += 1
        if level > 2 * limits.NESTING or self.block_count > limits.BLOCKS:
            limits.check((level + 1) // 2, limits.NESTING, "levels of nesting")
            limits.check(self.block_count, limits.BLOCKS, "Markdown blocks")
        if level > 1 and ttype not in _KEPT_WHEN_NESTED:
            return self.discarded
        token = Token(ttype, tag, nesting, level=level)
        self.tokens.append(token)
        return token
