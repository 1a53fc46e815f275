"""Finding what swallows structure: an unclosed fence or comment, an HTML tag, an indent."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence

from stage_discuss.markdown.blocks import Block, Outline
from stage_discuss.markdown.fences import fence_marks
from stage_discuss.markdown.headings import is_heading
from stage_discuss.markdown.lists import without_bullet
from stage_discuss.protocol.model import Hidden, RoundHeading
from stage_discuss.protocol.parse.ids import read_line_ids
from stage_discuss.protocol.parse.round_headings import complete_round_number

# These HTML blocks run to their closing mark. Any other ends at a blank line.
_RUNS_UNTIL_CLOSED = r"(?i)\s*<(?:[!?]|(?:pre|script|style|textarea)\b)"


def find_hidden(
    lines: Sequence[str], outline: Outline, headings: Mapping[int, RoundHeading]
) -> Hidden | None:
    """`headings` are those of the rounds that are not hidden, by line."""
    starts = list(headings)
    for block in outline.blocks:
        if block.kind not in ("code", "html"):
            continue
        inside = lines[block.start : block.end]
        if block.kind == "html" and not re.match(_RUNS_UNTIL_CLOSED, inside[0]):
            if any(map(_is_plain_structure, inside[1:])):
                return Hidden(block.start, "tag")
            continue

        rounds_above = bisect_right(starts, block.start)
        expected = 1
        if rounds_above:
            expected = (headings[starts[rounds_above - 1]].number or rounds_above) + 1
        following = None
        if rounds_above < len(starts):
            following = headings[starts[rounds_above]].number

        if block == outline.unclosed or _runs_on(block, inside, expected, following, outline):
            return Hidden(block.start, "fence" if block.kind == "code" else "html")

    for line in outline.nested_headings:
        if complete_round_number(lines[line]):
            return Hidden(line, "indent")
    return None


def _is_plain_structure(line: str) -> bool:
    """A heading, or an entry in its usual spelling. Other spellings may be the HTML's own text."""
    if is_heading(line):
        return True
    text = without_bullet(line)
    is_unindented = len(line) - len(text) <= len("- ")
    is_usual = is_unindented and text.lstrip("*").startswith("P")
    return is_usual and read_line_ids(line) is not None


def _runs_on(
    block: Block, inside: Sequence[str], expected: int, following: int | None, outline: Outline
) -> bool:
    """Whether a block holds the next round's heading because it was not closed in time.

    A fence that is left open is closed by the next round's own code block, so it does not always
    reach the end of the file. One that merely shows a sample round is closed properly.
    """
    if following == expected:
        return False
    numbers = [complete_round_number(line) for line in inside]
    if expected not in numbers:
        return False
    if following is not None or outline.unclosed:
        return True

    swallowed = inside[numbers.index(expected) :]
    if block.kind == "html":
        return any("<!--" in line for line in swallowed)
    opening = fence_marks(inside[0])
    return bool(opening) and any(fence_marks(line).startswith(opening) for line in swallowed[:-1])
