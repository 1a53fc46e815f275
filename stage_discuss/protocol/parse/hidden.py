"""Finding what swallows structure: an unclosed fence, a comment, an HTML tag, an indent."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from stage_discuss.markdown.blocks import FENCE, Block, Outline
from stage_discuss.protocol.model import Hidden
from stage_discuss.protocol.parse.headings import Heading, read_heading, split_heading

_RAW = re.compile(r"\s*<(?:[!?]|(?:pre|script|style|textarea)\b)", re.IGNORECASE)
_STRUCTURE = re.compile(r"#{1,6} |(?:[-*+] )?\**P\d")


def find_hidden(
    scan: Sequence[str], outline: Outline, headings: Sequence[tuple[int, Heading]]
) -> Hidden | None:
    starts = [line for line, _ in headings]
    for block in outline.blocks:
        if block.kind not in ("code", "html"):
            continue
        lines = scan[block.start : block.end]
        if block.kind == "html" and not _RAW.match(lines[0]):
            if any(_STRUCTURE.match(line) for line in lines[1:]):
                return Hidden(block.start, "tag")
            continue
        at = bisect_right(starts, block.start)
        expected = (headings[at - 1][1].number or at) + 1 if at else 1
        following = headings[at][1].number if at < len(headings) else None
        if block == outline.unclosed or _swallows(block, lines, expected, following, outline):
            return Hidden(block.start, "fence" if block.kind == "code" else "html")
    nested = (line for line in outline.nested_headings if _signed_number(scan[line]))
    return next((Hidden(line, "indent") for line in nested), None)


def _swallows(
    block: Block, lines: Sequence[str], expected: int, following: int | None, outline: Outline
) -> bool:
    """Whether a block that holds the next round's heading ran on by mistake.

    A fence left open is closed by the next round's own code block, so it does not always
    reach the end of the file. One that merely shows a sample round is closed properly.
    """
    at = next((n for n, line in enumerate(lines) if _signed_number(line) == expected), None)
    if at is None or following == expected:
        return False
    if following is not None or outline.unclosed:
        return True
    opener = FENCE.match(lines[0])
    if not opener:
        return block.kind == "html" and any("<!--" in line for line in lines[at:])
    inner = filter(None, map(FENCE.match, lines[at:-1]))
    return any(fence[2].startswith(opener[2]) for fence in inner)


def _signed_number(line: str) -> int | None:
    if "#" not in line[:8]:
        return None
    heading = read_heading(split_heading(line)[1])
    return heading.number if heading and heading.is_whole else None
