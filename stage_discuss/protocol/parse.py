"""Parsing a whole discussion, its header alone, or the body of one round."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.blocks import (
    Block,
    BlockMap,
    fence_marks,
    is_heading,
    read_blocks,
    read_blocks_again,
)
from stage_discuss.markdown.front_matter import FrontMatter, find_front_matter
from stage_discuss.markdown.lists import strip_bullet
from stage_discuss.markdown.text import split_lines
from stage_discuss.protocol.discussion import Discussion, text_between
from stage_discuss.protocol.entries import has_placeholder, is_untouched, read_content
from stage_discuss.protocol.header import Header, read_header
from stage_discuss.protocol.headings import (
    complete_round_number,
    read_round_heading,
    read_sections,
    read_seen_line,
    respell_headings,
    starts_round,
)
from stage_discuss.protocol.ids import has_id, read_line_ids
from stage_discuss.protocol.model import Entry, Hidden, Point, Round, RoundHeading, Section
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.stances import ResponseReader, Writer

_SEEN_LINE_REACH = 12  # lines below the heading


class RoundSpan(NamedTuple):
    """A round's heading and its lines, before the round is read."""

    heading: RoundHeading
    start: int
    end: int


class RoundReader:
    """Reads a file's rounds in order, and collects their points on the way.

    `respelled` are the lines that the Markdown parser was given, and `block_map` is what it found.
    """

    def __init__(self, lines: Sequence[str], respelled: Sequence[str], block_map: BlockMap) -> None:
        self.lines = lines
        self.respelled = respelled
        self.block_map = block_map
        self.points: dict[int, Point] = {}
        self.responses = ResponseReader(self.points)
        self.position = 0

    def read(self, span: RoundSpan, signer: Participant) -> Round:
        """Parse the next round: its sections, points and responses."""
        self.position += 1
        blocks = self.blocks_between(span.start + 1, span.end)
        sections = read_sections(self.respelled, blocks, span.end)
        content = read_content(self.lines, blocks, sections, self.points)
        points = self._raise_points(content.entries, signer)

        top_end = sections[0].start if sections else span.end
        seen_line, stated = self._find_seen_line(span.start, top_end)
        seen = self.position - 1 if stated is None else stated
        responses = self.responses.read(content.entries, Writer(signer, self.position, seen))
        return Round(
            position=self.position,
            heading=span.heading,
            signer=signer,
            seen=seen,
            start=span.start,
            end=span.end,
            text=text_between(self.lines, span.start, span.end),
            sections=tuple(sections),
            entries=tuple(content.entries),
            points=tuple(points),
            responses=tuple(responses),
            has_questions=content.has_questions,
            placeholders=tuple(self._placeholders(span)),
            seen_line=seen_line,
            has_invalid_seen_line=seen_line is not None and stated is None,
        )

    def is_blank(self, span: RoundSpan) -> bool:
        """Tell whether a round is still the untouched template."""
        if not self._placeholders(span):
            return False
        for line in self.respelled[span.start + 1 : span.end]:
            is_section_heading = line.startswith("#") and not has_id(line)
            if not is_section_heading and not is_untouched(line):
                return False
        return True

    def blocks_between(self, start: int, end: int) -> Sequence[Block]:
        """List the blocks that start on the lines from `start` up to `end`."""
        blocks = self.block_map.blocks
        first = bisect_left(blocks, start, key=lambda block: block.start)
        last = bisect_left(blocks, end, key=lambda block: block.start)
        return blocks[first:last]

    def _placeholders(self, span: RoundSpan) -> list[int]:
        return [
            number
            for number, line in enumerate(self.lines[span.start : span.end], span.start)
            if "<" in line
            and has_placeholder(line)
            and number not in self.block_map.code_lines
            and not line.lstrip().startswith(">")
        ]

    def _find_seen_line(self, start: int, end: int) -> tuple[int | None, int | None]:
        """Find the `Seen through` line, and the round that it names if that is an earlier one."""
        for number in range(start + 1, min(end, start + _SEEN_LINE_REACH)):
            if number in self.block_map.code_lines:
                continue
            stated = read_seen_line(self.respelled[number])
            if stated is None:
                continue
            if stated.round is not None and stated.round < self.position:
                return number, stated.round
            return number, None
        return None, None

    def _raise_points(self, entries: Sequence[Entry], author: Participant) -> list[Point]:
        """Add to `points`, and return, those of a round's points that have a free ID."""
        raised = []
        for entry in entries:
            if entry.kind != "point" or not entry.ids or entry.ids.first in self.points:
                continue
            point = Point(entry.ids.first, self.position, author, entry.text, entry.start)
            self.points[point.number] = point
            raised.append(point)
        limits.check(len(self.points), limits.POINTS, "points")
        return raised


_LONGEST_ALIAS_CHAIN = 10
_LONGEST_HEADER = 250  # lines

# These HTML blocks run to their closing mark. Any other ends at a blank line.
_RUNS_UNTIL_CLOSED = r"(?i)\s*<(?:[!?]|(?:pre|script|style|textarea)\b)"


class Body(NamedTuple):
    """What `parse_body` finds in one round."""

    sections: list[Section]
    entries: list[Entry]


def parse(text: str, earlier: Discussion | None = None) -> Discussion:
    """Read any text as a discussion. The rules say what is wrong with it.

    Given the `earlier` version of a text that was edited, it gives the same result sooner.
    """
    limits.check(max(text.count("\n"), text.count("\r")), limits.LINES, "lines")
    lines = split_lines(text)
    respelled = respell_headings(lines)
    header, block_map = _header_and_block_map(lines, respelled, earlier)
    headings = _round_headings(respelled, block_map.blocks, header)
    resolver = _SignatureResolver(header, [heading.who for heading in headings.values()])
    spans = _spans(headings, len(lines))
    head_end = spans[0].start if spans else len(lines)

    reader = RoundReader(lines, respelled, block_map)
    blank = None
    while spans and reader.is_blank(spans[-1]):
        span = spans.pop()._replace(end=len(lines))
        blank = RoundReader(lines, respelled, block_map).read(span, span.heading.who)
    rounds = [reader.read(span, resolver.resolve(span.heading.who)) for span in spans]

    listed = [resolver.resolve(who) for who in header.participants]
    signers = [round_.signer for round_ in rounds if round_.signer.is_complete]
    participants = tuple(dict.fromkeys(who for who in listed + signers if not who.is_user))
    limits.check(len(participants), limits.PARTICIPANTS, "participants")

    head_blocks = reader.blocks_between(header.end, head_end)
    return Discussion(
        text=text,
        lines=lines,
        block_map=block_map,
        header=header,
        sections=tuple(read_sections(respelled, head_blocks, head_end)),
        rounds=tuple(rounds),
        blank=blank,
        hidden=_find_hidden(respelled, block_map, headings),
        participants=participants,
        listed=frozenset(listed),
        left=frozenset(map(resolver.resolve, header.left)),
        points=reader.points,
    )


def parse_header(text: str) -> Header:
    """Read no more than the header, which is much quicker."""
    above_the_rounds = text.partition("\n## Round ")[0]
    lines = split_lines(above_the_rounds)[:_LONGEST_HEADER]
    header, _ = _header_and_block_map(lines, respell_headings(lines))
    return header


def parse_body(text: str, earlier_ids: Container[int]) -> Body:
    """Read the body of one round by itself. `earlier_ids` are the points that it could see."""
    lines = text.split("\n")
    respelled = respell_headings(lines)
    blocks = read_blocks(respelled).blocks
    sections = read_sections(respelled, blocks, len(lines))
    return Body(sections, read_content(lines, blocks, sections, earlier_ids).entries)


def _header_and_block_map(
    lines: Sequence[str], respelled: list[str], earlier: Discussion | None = None
) -> tuple[Header, BlockMap]:
    front_matter = _front_matter(lines)
    skipped = front_matter.end if front_matter else 0
    markdown = [""] * skipped + respelled[skipped:]
    block_map = read_blocks_again(markdown, earlier.block_map) if earlier else read_blocks(markdown)
    return read_header(respelled, block_map.blocks, front_matter), block_map


def _front_matter(lines: Sequence[str]) -> FrontMatter | None:
    found = find_front_matter(lines)
    if found is None or not found.looks_like_mapping:
        return None
    # With a round inside, the second `---` is only a rule between two rounds.
    if any(is_heading(line) and read_round_heading(line) for line in found.lines):
        return None
    return found


def _round_headings(
    lines: Sequence[str], blocks: Sequence[Block], header: Header
) -> dict[int, RoundHeading]:
    """Find the headings that start rounds, by line."""
    headings: dict[int, RoundHeading] = {}
    for block in blocks:
        if block.kind != "heading" or block.start == header.title_line:
            continue
        if heading := starts_round(lines[block.start], rounds_above=len(headings)):
            headings[block.start] = heading
    limits.check(len(headings), limits.ROUNDS, "rounds")
    return headings


def _spans(headings: Mapping[int, RoundHeading], line_count: int) -> list[RoundSpan]:
    ends = [*headings, line_count][1:]
    return [
        RoundSpan(headings[start], start, end) for start, end in zip(headings, ends, strict=True)
    ]


class _SignatureResolver:
    """Maps a signature to its participant, spelled as it first appears."""

    def __init__(self, header: Header, signers: Iterable[Participant]) -> None:
        self.aliases = header.aliases
        self.first_spelling: dict[Participant, Participant] = {}
        for who in [*header.participants, *signers]:
            if who.is_complete:
                self.first_spelling.setdefault(who, who)
        self.by_name: dict[str, list[Participant]] = {}
        for who in self.first_spelling:
            if who not in self.aliases:
                self.by_name.setdefault(who.name_key, []).append(who)

    def resolve(self, who: Participant) -> Participant:
        for _ in range(min(len(self.aliases), _LONGEST_ALIAS_CHAIN)):
            who = self.aliases.get(who, who)
        namesakes = self.by_name.get(who.name_key, [])
        if not who.host and len(namesakes) == 1:
            return namesakes[0]
        return self.first_spelling.get(who, who)


def _find_hidden(
    lines: Sequence[str], block_map: BlockMap, headings: Mapping[int, RoundHeading]
) -> Hidden | None:
    """Find a block or an indent that hides rounds or entries.

    `headings` are those of the rounds that are not hidden, by line.
    """
    starts = list(headings)
    for block in block_map.blocks:
        if block.kind not in ("code", "html"):
            continue
        block_lines = lines[block.start : block.end]
        if block.kind == "html" and not re.match(_RUNS_UNTIL_CLOSED, block_lines[0]):
            if any(map(_is_plain_structure, block_lines[1:])):
                return Hidden(block.start, "tag")
            continue

        rounds_above = bisect_right(starts, block.start)
        expected = 1
        if rounds_above:
            expected = (headings[starts[rounds_above - 1]].number or rounds_above) + 1
        following = None
        if rounds_above < len(starts):
            following = headings[starts[rounds_above]].number

        is_unclosed = block == block_map.unclosed
        if is_unclosed or _swallows_next_round(block, block_lines, expected, following, block_map):
            return Hidden(block.start, "fence" if block.kind == "code" else "html")

    for line in block_map.nested_headings:
        if complete_round_number(lines[line]):
            return Hidden(line, "indent")
    return None


def _is_plain_structure(line: str) -> bool:
    """Tell whether a line is a heading, or an entry in its usual spelling.

    Other spellings may be the HTML's own text.
    """
    if is_heading(line):
        return True
    text = strip_bullet(line)
    is_unindented = len(line) - len(text) <= len("- ")
    is_usual = is_unindented and text.lstrip("*").startswith("P")
    return is_usual and read_line_ids(line) is not None


def _swallows_next_round(
    block: Block,
    block_lines: Sequence[str],
    expected: int,
    following: int | None,
    block_map: BlockMap,
) -> bool:
    """Tell whether a block holds the next round's heading because it was not closed in time.

    A fence that is left open is closed by the next round's own code block, so it does not always
    reach the end of the file. One that merely shows a sample round is closed properly.

    `expected` is the next round's number, and `following` that of the next one that is not hidden.
    """
    if following == expected:
        return False
    numbers = [complete_round_number(line) for line in block_lines]
    if expected not in numbers:
        return False
    if following is not None or block_map.unclosed:
        return True

    swallowed = block_lines[numbers.index(expected) :]
    if block.kind == "html":
        return any("<!--" in line for line in swallowed)
    opening = fence_marks(block_lines[0])
    return bool(opening) and any(fence_marks(line).startswith(opening) for line in swallowed[:-1])
