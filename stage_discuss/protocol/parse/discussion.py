"""Parsing a whole discussion, or the body of one round."""

from collections.abc import Container, Iterable, Mapping, Sequence
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.markdown.blocks import Block, Outline, outline
from stage_discuss.markdown.front_matter import FrontMatter, find_front_matter
from stage_discuss.markdown.headings import is_heading
from stage_discuss.markdown.text import split_lines
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.header import Header
from stage_discuss.protocol.model import Entry, RoundHeading, Section
from stage_discuss.protocol.parse.entries import read_content
from stage_discuss.protocol.parse.header import read_header
from stage_discuss.protocol.parse.hidden import find_hidden
from stage_discuss.protocol.parse.respell import respell_headings
from stage_discuss.protocol.parse.round_headings import read_round_heading, starts_round
from stage_discuss.protocol.parse.rounds import RoundReader, RoundSpan
from stage_discuss.protocol.parse.sections import read_sections
from stage_discuss.protocol.participants import Participant

_LONGEST_ALIAS_CHAIN = 10
_LONGEST_HEADER = 250  # lines


class Body(NamedTuple):
    sections: list[Section]
    entries: list[Entry]


def parse(text: str) -> Discussion:
    """Read any text as a discussion. The rules say what is wrong with it."""
    limits.check(max(text.count("\n"), text.count("\r")), limits.LINES, "lines")
    lines = split_lines(text)
    respelled = respell_headings(lines)
    header, structure = _header_and_outline(lines, respelled)
    headings = _round_headings(respelled, structure.blocks, header)
    resolver = _SignatureResolver(header, [heading.who for heading in headings.values()])
    spans = _spans(headings, len(lines))
    head_end = spans[0].start if spans else len(lines)

    reader = RoundReader(lines, respelled, structure)
    blank = None
    while spans and reader.is_blank(spans[-1]):
        span = spans.pop()._replace(end=len(lines))
        blank = RoundReader(lines, respelled, structure).read(span, span.heading.who)
    rounds = [reader.read(span, resolver.resolve(span.heading.who)) for span in spans]

    listed = [resolver.resolve(who) for who in header.participants]
    signers = [round_.signer for round_ in rounds if round_.signer.is_complete]
    participants = tuple(dict.fromkeys(who for who in listed + signers if not who.is_user))
    limits.check(len(participants), limits.PARTICIPANTS, "participants")

    head_blocks = reader.blocks_between(header.end, head_end)
    return Discussion(
        text=text,
        lines=lines,
        code_lines=structure.code_lines,
        header=header,
        sections=tuple(read_sections(respelled, head_blocks, head_end)),
        rounds=tuple(rounds),
        blank=blank,
        hidden=find_hidden(respelled, structure, headings),
        participants=participants,
        listed=frozenset(listed),
        left=frozenset(map(resolver.resolve, header.left)),
        points=reader.points,
    )


def parse_header(text: str) -> Header:
    """Read no more than the header, which is much quicker."""
    above_the_rounds = text.partition("\n## Round ")[0]
    lines = split_lines(above_the_rounds)[:_LONGEST_HEADER]
    header, _ = _header_and_outline(lines, respell_headings(lines))
    return header


def _header_and_outline(lines: Sequence[str], respelled: list[str]) -> tuple[Header, Outline]:
    front_matter = _front_matter(lines)
    skipped = front_matter.end if front_matter else 0
    structure = outline([""] * skipped + respelled[skipped:])
    return read_header(respelled, structure.blocks, front_matter), structure


def parse_body(text: str, earlier_ids: Container[int]) -> Body:
    """Read the body of one round by itself. `earlier_ids` are the points that it could see."""
    lines = text.split("\n")
    respelled = respell_headings(lines)
    blocks = outline(respelled).blocks
    sections = read_sections(respelled, blocks, len(lines))
    return Body(sections, read_content(lines, blocks, sections, earlier_ids).entries)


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
