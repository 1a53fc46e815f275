"""Parse a discussion, once, into frozen objects."""

import re
from bisect import bisect_left
from collections.abc import Callable, Container, Sequence

from stage_discuss import limits
from stage_discuss.markdown.blocks import Block, Outline, outline
from stage_discuss.markdown.text import fold, plain, split_lines
from stage_discuss.protocol.model import Discussion, Point, Round, cut
from stage_discuss.protocol.parse.entries import Entry, EntryReader, Section, read_sections
from stage_discuss.protocol.parse.header import Header, front_matter_end, read_header
from stage_discuss.protocol.parse.headings import Heading, read_heading, respell, split_heading
from stage_discuss.protocol.parse.hidden import find_hidden
from stage_discuss.protocol.parse.placeholders import has_placeholder, is_untouched
from stage_discuss.protocol.parse.responses import ResponseReader
from stage_discuss.protocol.participants import Who

_SEEN = re.compile(r"\W*seen through ?: ?(?:(none)\b|(?:round |r)?(\d{1,9})\b)?")


def parse(text: str) -> Discussion:
    """Read any text as a discussion. What is wrong with it is for the rules to say."""
    limits.check(max(text.count("\n"), text.count("\r")), limits.LINES, "lines")
    lines = split_lines(text)
    scan = respell("\n".join(lines)).split("\n") if lines else []
    front = front_matter_end(lines)
    shape = outline([""] * front + scan[front:])
    header = read_header(scan, shape.blocks, front)
    headings = _round_headings(scan, shape.blocks, header)
    limits.check(len(headings), limits.ROUNDS, "rounds")
    resolve = _resolver(header, [heading.who for _, heading in headings])
    reader = _RoundReader(lines, scan, shape)
    ends = [line for line, _ in headings[1:]] + [len(lines)]
    spans = [(start, end, heading) for (start, heading), end in zip(headings, ends, strict=False)]
    blank = None
    while spans and reader.is_blank(*spans[-1][:2]):
        start, _, heading = spans.pop()
        blank = _RoundReader(lines, scan, shape).read(start, len(lines), heading, heading.who)
    rounds = [reader.read(*span, resolve(span[2].who)) for span in spans]
    listed = [resolve(who) for who in header.participants]
    signed = [round_.signer for round_ in rounds if round_.signer.is_whole]
    participants = tuple(dict.fromkeys(who for who in listed + signed if not who.is_user))
    limits.check(len(participants), limits.PARTICIPANTS, "participants")
    head_end = headings[0][0] if headings else len(lines)
    return Discussion(
        text=text,
        lines=lines,
        code=shape.code,
        header=header,
        sections=tuple(read_sections(scan, reader.blocks(header.end, head_end), head_end)),
        rounds=tuple(rounds),
        blank=blank,
        hidden=find_hidden(scan, shape, headings),
        participants=participants,
        listed=frozenset(listed),
        left=frozenset(map(resolve, header.left)),
        points=reader.points,
    )


def read_body(lines: Sequence[str], taken: Container[int]) -> tuple[list[Section], list[Entry]]:
    """Read the body of one round by itself. `taken` holds the IDs that it could see."""
    scan = respell("\n".join(lines)).split("\n")
    blocks = outline(scan).blocks
    sections = read_sections(scan, blocks, len(lines))
    return sections, EntryReader(lines, sections, taken).read(blocks)


def _round_headings(
    scan: Sequence[str], blocks: Sequence[Block], header: Header
) -> list[tuple[int, Heading]]:
    found: list[tuple[int, Heading]] = []
    for block in blocks:
        if block.kind != "heading" or block.start == header.title_line:
            continue
        level, text = split_heading(scan[block.start])
        heading = read_heading(text) if "round" in text[:100].lower() else None
        # A sub-heading such as `### Round 1 — what changed` only mentions a round.
        is_new = heading and (heading.number or 0) > len(found) and heading.who.is_whole
        if heading and (level <= 2 or heading.is_whole or is_new):
            found.append((block.start, heading))
    return found


def _resolver(header: Header, signers: Sequence[Who]) -> Callable[[Who], Who]:
    """Map a signature to its participant, spelled as the header has it."""
    aliases = header.aliases
    known = {who: who for who in reversed([*header.participants, *signers]) if who.is_whole}
    by_name: dict[str, list[Who]] = {}
    for who in known:
        if who not in aliases:
            by_name.setdefault(who.key[0], []).append(who)

    def resolve(who: Who) -> Who:
        for _ in range(min(len(aliases), 10)):
            who = aliases.get(who, who)
        namesakes = by_name.get(who.key[0], [])
        return namesakes[0] if not who.host and len(namesakes) == 1 else known.get(who, who)

    return resolve


class _RoundReader:
    def __init__(self, lines: Sequence[str], scan: Sequence[str], shape: Outline) -> None:
        self.lines, self.scan, self.shape = lines, scan, shape
        self.points: dict[int, Point] = {}
        self.responses = ResponseReader(self.points)
        self.position = 0

    def blocks(self, start: int, end: int) -> Sequence[Block]:
        blocks = self.shape.blocks
        low, high = (bisect_left(blocks, line, key=lambda b: b.start) for line in (start, end))
        return blocks[low:high]

    def placeholders(self, start: int, end: int) -> tuple[int, ...]:
        return tuple(
            number
            for number, line in enumerate(self.lines[start:end], start)
            if "<" in line
            and has_placeholder(line)
            and number not in self.shape.code
            and line.lstrip()[0] != ">"
        )

    def is_blank(self, start: int, end: int) -> bool:
        lines = self.scan[start + 1 : end]
        untouched = all(
            (line.startswith("#") and not re.search(r"P\d", line)) or is_untouched(line)
            for line in lines
        )
        return untouched and bool(self.placeholders(start, end))

    def read(self, start: int, end: int, heading: Heading, signer: Who) -> Round:
        self.position += 1
        blocks = self.blocks(start + 1, end)
        sections = read_sections(self.scan, blocks, end)
        walker = EntryReader(self.lines, sections, self.points)
        entries = walker.read(blocks)
        seen, seen_line = self._seen(start, sections[0].start if sections else end)
        visible = self.position - 1 if seen is None else seen
        return Round(
            position=self.position,
            heading=heading,
            signer=signer,
            seen=visible,
            start=start,
            end=end,
            text=cut(self.lines, start, end),
            sections=tuple(sections),
            entries=tuple(entries),
            points=self._raise(entries, signer),
            responses=tuple(self.responses.read(entries, self.position, visible, signer)),
            asks=walker.asks,
            placeholders=self.placeholders(start, end),
            seen_line=seen_line,
            seen_fault=seen_line is not None and seen is None,
        )

    def _seen(self, start: int, end: int) -> tuple[int | None, int | None]:
        for number in range(start + 1, min(end, start + 12)):
            line = self.scan[number][:100]
            if number in self.shape.code or "seen" not in line.lower() or line.lstrip()[0] == ">":
                continue
            if found := _SEEN.match(fold(plain(line))):
                seen = 0 if found[1] else int(found[2]) if found[2] else self.position
                return (seen if seen < self.position else None), number
        return None, None

    def _raise(self, entries: Sequence[Entry], signer: Who) -> tuple[Point, ...]:
        raised = []
        for entry in entries:
            number = entry.lead.refs[0].first if entry.lead and entry.kind == "point" else None
            if number is not None and number not in self.points:
                self.points[number] = Point(number, self.position, signer, entry.text, entry.start)
                raised.append(self.points[number])
        limits.check(len(self.points), limits.POINTS, "points")
        return tuple(raised)
