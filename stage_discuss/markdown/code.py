"""Telling code from prose, so that a change to a text leaves its code alone."""

import re
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.lines import closes_fence, fence_marks
from stage_discuss.markdown.lists import MARKER

CODE_SPAN = re.compile(r"(?<![`\\])(`{1,8}+)(?!`)(?:[^`]++|(?!\1(?!`))`++){1,50}?\1(?!`)")
MASK = "\ue000"  # a character for private use, which no markup gives a meaning

_SPAN_OR_TAG = re.compile(rf"{CODE_SPAN.pattern}|(?<!\\)<[A-Za-z][^<>]{{0,500}}+>")
# A code span ends with its paragraph or list item, so a stray backtick cannot reach further.
_BLOCK_START = rf"(?<=\n)(?=[ \t]*+(?:\n|[#|]|{MARKER}))"


class Part(NamedTuple):
    """A run of lines that are all prose, or all in code blocks."""

    text: str
    is_code: bool


def split_code_blocks(text: str) -> Iterator[Part]:
    """A text as alternating prose and code blocks. Newlines join the parts again."""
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
    return _SPAN_OR_TAG.sub(lambda found: masked(found[0]) if found[1] else found[0], block)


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
