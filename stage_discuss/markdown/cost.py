"""Spotting text on which a full Markdown parser takes far more than linear time."""

import re
from itertools import pairwise

from stage_discuss.markdown.blocks import split_code_blocks

_LINK_THAT_MAY_NOT_CLOSE = r"\]\((?![^()<\s\\]{0,500}+\))"


def renders_quickly(text: str) -> bool:
    """Tell whether a text is free of the cases that are known to slow a full parser.

    Each slow case stays within one paragraph, so paragraphs are checked one by one.
    """
    for part in split_code_blocks(text):
        if part.is_code:
            continue
        if any(map(_is_slow, re.split(r"\n[ \t>]*+\n", part.text))):
            return False
    return True


def _is_slow(paragraph: str) -> bool:
    lines = paragraph.split("\n")
    return (
        len(paragraph) > 200_000
        or any(len(line) > 20_000 for line in lines)
        or _has_alternating_quotes(lines)
        or _has_sparse_table(paragraph, lines)
        or any(line.count("\\|") > 50 for line in lines)
        or _has_deep_nesting(paragraph)
        or len(re.findall(_LINK_THAT_MAY_NOT_CLOSE, paragraph)) > 100
    )


def _has_alternating_quotes(lines: list[str]) -> bool:
    is_quoted = [line.lstrip(" -*+").startswith(">") for line in lines]
    switches = sum(above != below for above, below in pairwise(is_quoted))
    return switches > 8


def _has_sparse_table(paragraph: str, lines: list[str]) -> bool:
    """Tell whether a table has many short rows, which the parser pads to the header's width."""
    filled_cells = max(line.count("|") for line in lines) * len(lines)
    written_cells = paragraph.count("|")
    return filled_cells > min(len(paragraph), 4 * written_cells) + 100


def _has_deep_nesting(paragraph: str) -> bool:
    """Tell whether many quotes are nested, or many brackets are never closed."""
    return re.search(r"(?:> ?){9}|(?:\[[^\[\]]{0,200}+){20}", paragraph) is not None
