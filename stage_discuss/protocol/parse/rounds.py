"""Reading the rounds of a file, one after another."""

from bisect import bisect_left
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.blocks import Block, BlockMap
from stage_discuss.protocol.discussion import text_between
from stage_discuss.protocol.ids import has_id
from stage_discuss.protocol.model import Entry, Point, Round, RoundHeading
from stage_discuss.protocol.parse.entries import read_content
from stage_discuss.protocol.parse.placeholders import has_placeholder, is_untouched
from stage_discuss.protocol.parse.responses import ResponseReader, Writer
from stage_discuss.protocol.parse.round_headings import read_seen_line
from stage_discuss.protocol.parse.sections import read_sections
from stage_discuss.protocol.participants import Participant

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
        """Whether a round is still the untouched template."""
        for line in self.respelled[span.start + 1 : span.end]:
            is_section_heading = line.startswith("#") and not has_id(line)
            if not is_section_heading and not is_untouched(line):
                return False
        return bool(self._placeholders(span))

    def blocks_between(self, start: int, end: int) -> Sequence[Block]:
        """The blocks that start on the lines from `start` up to `end`."""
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
        """Where the line is, and the round that it names if that is an earlier one."""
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
