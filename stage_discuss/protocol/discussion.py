"""A whole discussion, as it was parsed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from stage_discuss.markdown.blocks import BlockMap
from stage_discuss.markdown.text import join_lines
from stage_discuss.protocol.header import Header
from stage_discuss.protocol.model import Hidden, Point, Round, Section
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.standings import Trail, find_trails


@dataclass(eq=False, repr=False)
class Discussion:
    """A discussion's text, with all that was read from it.

    Nothing changes it after parsing. To change a discussion, edit its text and parse again.
    """

    text: str  # with its own line ends
    lines: list[str]
    block_map: BlockMap
    header: Header
    sections: tuple[Section, ...]  # those above the first round
    rounds: tuple[Round, ...]
    blank: Round | None  # an untouched blank round at the end
    hidden: Hidden | None
    participants: tuple[Participant, ...]  # the listed ones, then other signers; never the user
    listed: frozenset[Participant]
    left: frozenset[Participant]
    points: Mapping[int, Point]

    @property
    def code_lines(self) -> set[int]:
        return self.block_map.code_lines

    @property
    def is_open(self) -> bool:
        return self.header.is_open

    @property
    def present(self) -> list[Participant]:
        """List the participants who have not left."""
        return [who for who in self.participants if who not in self.left]

    @cached_property
    def trails(self) -> dict[int, Trail]:
        """Map each point's number to its trail."""
        return find_trails(self.points, self.rounds, self.present)

    @property
    def open_trails(self) -> list[Trail]:
        return [trail for trail in self.trails.values() if trail.is_open]

    @property
    def head_end(self) -> int:
        """Return the line at which the text above the rounds ends."""
        if self.rounds:
            return self.rounds[0].start
        if self.blank:
            return self.blank.start
        return len(self.lines)

    @property
    def head(self) -> str:
        """Return the text above the rounds."""
        return join_lines(self.lines[: self.head_end])

    @property
    def context(self) -> Section | None:
        return next((section for section in self.sections if section.kind == "context"), None)

    @property
    def next_round(self) -> int:
        """Return the number that the next round takes."""
        if not self.rounds:
            return 1
        return self.rounds[-1].number + 1

    @property
    def next_id(self) -> int:
        """Return the number that the next new point takes."""
        return max(self.points, default=0) + 1

    def source(self, part: Round | Section) -> str:
        """Return a round or a section as written, without a `---` that follows it."""
        if isinstance(part, Round):
            return part.text
        return text_between(self.lines, part.start, part.end)

    def body(self, part: Round | Section | None) -> str:
        """Return a round or a section as written, without its heading; empty for None."""
        if part is None:
            return ""
        return join_lines(self.source(part).split("\n")[1:])

    def number_of(self, position: int) -> int:
        """Return the number of the round at a position."""
        return self.rounds[position - 1].number

    def last_round_of(self, who: Participant) -> Round | None:
        return next((round_ for round_ in reversed(self.rounds) if round_.signer == who), None)

    def round_at(self, line: int) -> int:
        """Find the position of the round that holds a line; 0 above the first."""
        for round_ in reversed(self.rounds):
            if round_.start <= line:
                return round_.position
        return 0


def text_between(lines: Sequence[str], start: int, end: int) -> str:
    """Join some lines into one text, without the blank lines and horizontal rules at their end."""
    while end > start + 1 and _is_spacer(lines[end - 1]):
        end -= 1
    return join_lines(lines[start:end])


def _is_spacer(line: str) -> bool:
    marks = line.rstrip().replace(" ", "")
    if not marks:
        return True
    return len(marks) > 2 and marks[0] in "-*_" and len(set(marks)) == 1
