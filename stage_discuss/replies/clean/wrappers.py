"""Splitting a paste into its rounds, and seeing through the fences around them."""

import re
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from stage_discuss.markdown.lines import FENCE, closes_fence
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.replies.clean.lines import (
    is_label,
    is_structure,
    round_heading,
    strip_chat_markup,
)
from stage_discuss.replies.ending import is_end_line
from stage_discuss.replies.removals import Removals

_WRAPPER_LANGUAGES = ("", "markdown", "md", "text", "txt", "plaintext")
_MOST_NESTED_WRAPPERS = 3

Known = Container[tuple[int | None, Participant]]  # the number and signer of each round in the file


@dataclass
class Chunk:
    """The lines under one round heading; or, without a heading, those outside any round."""

    heading: RoundHeading | None
    fenced: bool = False
    lines: list[str] = field(default_factory=list)
    has_content: bool = False  # it has an entry, or the label of a section
    unclosed: bool = False  # the fence around it never ends
    ends_with_fence: bool = False  # nothing of it stands below the fence around it
    has_end_line: bool = False


class Splitter:
    """Splits a paste into chunks at its round headings, looking inside wrappers.

    A wrapper is a fence, or a `:::writing` block, that holds a round instead of code.
    """

    def __init__(self, known: Known, removals: Removals) -> None:
        self.known = known
        self.removals = removals

    def split(self, lines: Sequence[str], depth: int = 0) -> list[Chunk]:
        """A paste's chunks, in order, with the fences that only wrap them taken off."""
        chunks = [Chunk(None, fenced=depth > 0)]
        number = 0
        while number < len(lines):
            number = self._take(lines, number, chunks, depth)
        return chunks

    def _take(self, lines: Sequence[str], start: int, chunks: list[Chunk], depth: int) -> int:
        """Put what starts at one line into the chunks. Returns the line after it."""
        chunk = chunks[-1]
        line = lines[start]
        may_unwrap = depth < _MOST_NESTED_WRAPPERS
        if fence := FENCE.match(line):
            if may_unwrap and _is_wrapper(fence, lines, start + 1, chunk, self.known):
                return self._unwrap(lines, start, _wrapper_end(lines, start), chunks, depth)
            end = _fence_end(lines, start) + 1
            chunk.lines += lines[start:end]
            return end
        if may_unwrap and line.lstrip().startswith(":::writing"):
            closers = (at for at in range(start + 1, len(lines)) if lines[at].strip() == ":::")
            return self._unwrap(lines, start, next(closers, None), chunks, depth)
        if heading := _next_round(line, chunk):
            heading, end = _with_wrapped_rest(heading, lines, start)
            self.removals.add_structure(" ".join(lines[start:end]))
            chunks.append(Chunk(heading, fenced=depth > 0))
            return end
        chunk.lines.append(line)
        chunk.has_content = chunk.has_content or is_structure(line)
        return start + 1

    def _unwrap(
        self, lines: Sequence[str], start: int, end: int | None, chunks: list[Chunk], depth: int
    ) -> int:
        """Add the chunks inside a wrapper, and return the line after it.

        `end` is the closing line; None when the wrapper never closes.
        """
        self.removals.add_structure(lines[start])
        inner = self.split(lines[start + 1 : end], depth + 1)
        outer = chunks[-1]
        if outer.heading and not outer.has_content and inner[0].has_content:
            inner[0].heading = outer.heading  # the heading stood above the fence
            inner[0].lines[:0] = outer.lines
            chunks.pop()
        inner[-1].unclosed |= end is None
        for chunk in inner:
            chunk.ends_with_fence = not chunk.unclosed
        chunks += [*inner, Chunk(None, outer.fenced)]
        return len(lines) if end is None else end + 1


def _next_round(line: str, chunk: Chunk) -> RoundHeading | None:
    """Read a line as the heading of a new round.

    An unsigned heading that looks back, such as `## Round 1: a recap`, is only a section.
    """
    inside = chunk.heading if chunk.has_content else None
    heading = round_heading(line, inside=inside is not None)
    if heading and inside and not (heading.who.is_complete or heading.date_text):
        return heading if (heading.number or 0) > (inside.number or 0) else None
    return heading


def _with_wrapped_rest(
    heading: RoundHeading, lines: Sequence[str], at: int
) -> tuple[RoundHeading, int]:
    """Complete a heading that a hard wrap broke in two. Also return the line after it."""
    if not heading.is_complete and at + 1 < len(lines) and not is_structure(lines[at + 1]):
        for gap in (" ", ""):
            whole = round_heading(lines[at].rstrip() + gap + lines[at + 1].strip())
            if whole and whole.is_complete:
                return whole, at + 2
    return heading, at + 1


def _is_wrapper(
    fence: re.Match[str], lines: Sequence[str], at: int, chunk: Chunk, known: Known
) -> bool:
    """Whether a fence, whose content starts at line `at`, holds a round instead of code."""
    if fence[3].strip().partition(" ")[0].lower() not in _WRAPPER_LANGUAGES:
        return False
    inside = []
    for line in lines[at : at + 12]:
        if closes_fence(fence[2], line):
            break
        if line.strip():
            inside.append(line)
    heading = next(filter(None, map(round_heading, inside)), None)
    if chunk.heading and chunk.has_content:
        is_new = heading is not None and heading.who.is_complete and heading[:2] not in known
        return chunk.heading[:2] in known and is_new and not fence[1]  # it follows an echo
    if chunk.heading:
        return bool(inside) and not any(map(str.strip, chunk.lines)) and is_label(inside[0])
    is_file = (
        bool(inside)
        and strip_chat_markup(inside[0]).startswith("# ")
        and "status" in "".join(inside).lower()
    )
    return bool(heading or is_file or (not chunk.has_content and any(map(is_structure, inside))))


def _wrapper_end(lines: Sequence[str], start: int) -> int | None:
    """The line that closes a wrapper, which is often no longer than the fences inside it."""
    wrapper = FENCE.match(lines[start])
    assert wrapper
    number = _next_fence(lines, start)
    while number is not None:
        fence = FENCE.match(lines[number])
        assert fence
        may_close = closes_fence(wrapper[2], lines[number]) and len(fence[1]) <= len(wrapper[1])
        is_longer = len(fence[2]) > len(wrapper[2])
        has_own_end = is_longer and _fence_end(lines, number) < len(lines)
        if may_close and not has_own_end and not _opens_code(lines, number):
            return number
        number = _next_fence(lines, _fence_end(lines, number))
    return None


def _opens_code(lines: Sequence[str], at: int) -> bool:
    """Whether a bare fence in a wrapper opens code. In doubt it does: that loses nothing."""
    if any(map(is_end_line, lines[max(at - 2, 0) : at])):
        return False
    second = _next_fence(lines, at)
    if second is None:
        return lines[at - 1].rstrip().endswith(":") and any(map(str.strip, lines[at + 1 :]))
    if lines[second].strip().strip("`~"):
        return False  # it has a language, so it opens a block of the chat's
    between = lines[at + 1 : second]
    beyond = lines[second + 1 : _next_fence(lines, second)]
    if any(round_heading(line, inside=True) for line in beyond[:3]):
        return False
    filled = [line for line in between if line.strip()]
    is_chat = not between or not between[0].strip()
    leads_in = not filled or filled[-1].rstrip().endswith(":")
    is_inside_round = any(is_structure(line) or is_end_line(line) for line in beyond)
    return is_inside_round or not (is_chat and leads_in)


def _fence_end(lines: Sequence[str], start: int) -> int:
    """The line that closes a fence; past the end when none does."""
    opener = FENCE.match(lines[start])
    assert opener
    return next(
        (at for at in range(start + 1, len(lines)) if closes_fence(opener[2], lines[at])),
        len(lines),
    )


def _next_fence(lines: Sequence[str], after: int) -> int | None:
    return next((at for at in range(after + 1, len(lines)) if FENCE.match(lines[at])), None)
