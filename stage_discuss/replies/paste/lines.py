"""What a line of a paste looks like, before its Markdown can be trusted."""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.markdown.fences import FENCE, closes_fence
from stage_discuss.markdown.headings import split_heading
from stage_discuss.markdown.lists import without_marker
from stage_discuss.markdown.text import DASHES, INVISIBLE
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.parse.round_headings import read_round_title
from stage_discuss.protocol.parse.sections import section_kind
from stage_discuss.protocol.parse.segments import starts_entry
from stage_discuss.protocol.vocabulary import BARE_SECTION

GLYPHS = "⏺●•✦"

_DRESS = re.compile(rf"\[cite_start\]|\[cite: [\d, ]++\]|\[span_\d++\]\(\w++\)|[\\{INVISIBLE}]")
_BARE_ROUND = re.compile(
    rf"[*_]{{0,3}}round\s\S{{1,9}}?[*_]*+(?:$|\s*+[{DASHES}:：|·])", re.IGNORECASE
)
_LABEL = re.compile(rf"[*_]{{0,3}}{BARE_SECTION}[*_:：]{{0,4}}")


def undressed(line: str) -> str:
    return (
        _DRESS.sub("", line[:700].replace("&#x20;", " "))
        .strip()
        .lstrip(GLYPHS)
        .lstrip("\ufe0e\ufe0f")
        .strip()
    )


def round_heading(line: str, inside: bool = False) -> RoundHeading | None:
    """Read a line as a round's heading. `inside` a round, a mention must not pass for one."""
    if "round" not in line[:60].lower():
        return None
    level, text = split_heading(undressed(line))
    heading = read_round_title(text) if level or _BARE_ROUND.match(text) else None
    if heading is None or level in (1, 2):
        return heading
    if inside:
        return heading if heading.who.is_complete and heading.date_text else None
    is_signed = heading.who.is_complete or heading.date_text or not heading.who.name
    return heading if is_signed or (level and len(heading.who.name.split()) < 4) else None


def is_label(line: str) -> bool:
    """Whether a line heads the responses, points, questions or answers."""
    level, text = split_heading(undressed(line))
    if level:
        return section_kind(text) not in ("other", "context")
    return _LABEL.fullmatch(text) is not None


def is_entry(line: str) -> bool:
    """Whether a line starts a point or a response, in any form."""
    text = undressed(line).lstrip("#|│ ")
    return starts_entry(without_marker(text).replace("\t", " | ").replace("│", "|"))


def is_structure(line: str) -> bool:
    return is_entry(line) or is_label(line)


def unfenced(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines that are outside fences, however those are indented."""
    opener = ""
    for number, line in enumerate(lines):
        if opener:
            opener = "" if closes_fence(opener, line) else opener
        elif fence := FENCE.match(line):
            opener = fence[2]
        else:
            yield number, line
