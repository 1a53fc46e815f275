"""What a line of a paste looks like before its Markdown can be trusted, and how a reply ends."""

import re
from collections.abc import Iterator, Sequence

from stage_discuss.markdown.blocks import FENCE, closes_fence, split_heading
from stage_discuss.markdown.lists import strip_marker
from stage_discuss.markdown.text import DASHES, INVISIBLE, one_line
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.entries import starts_entry
from stage_discuss.protocol.headings import read_round_title, section_kind
from stage_discuss.protocol.ids import has_id, read_leading_ids
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.vocabulary import BARE_SECTION
from stage_discuss.replies.words import (
    english_round_title,
    english_section,
    space_id_from_verb,
    verb_first,
)

GLYPHS = "⏺●•✦"  # what an agent's terminal puts before a message

_CHAT_MARKUP = re.compile(
    rf"\[cite_start\]|\[cite: [\d, ]++\]|\[span_\d++\]\(\w++\)|[\\{INVISIBLE}]"
)
_BARE_ROUND = re.compile(
    rf"[*_]{{0,3}}round\s\S{{1,9}}?[*_]*+(?:$|\s*+[{DASHES}:：|·])", re.IGNORECASE
)
_LABEL = re.compile(rf"[*_]{{0,3}}{BARE_SECTION}[*_:：]{{0,4}}")
_REQUESTS = r"(?:#{1,6}\W{0,9}(?i:requests)|[*_]{0,3}(?:Requests|REQUESTS))[*_:： ]{0,6}"
_SHORT_PHRASE = r"(?:[^\s:：]++ ?){1,4}[:：]|[^\w\s]{1,3} |\("


def strip_chat_markup(line: str) -> str:
    """Return the start of a line, without citation marks, escapes and a terminal's glyph."""
    line = _CHAT_MARKUP.sub("", line[:700].replace("&#x20;", " "))
    return line.strip().lstrip(GLYPHS).lstrip("\ufe0e\ufe0f").strip()


def round_heading(line: str, inside: bool = False) -> RoundHeading | None:
    """Read a line as a round's heading. `inside` a round, a mention must not pass for one."""
    if not re.search(r"(?i)round|\d", line[:60]):
        return None
    level, text = split_heading(strip_chat_markup(line))
    text = english_round_title(text)
    if not level and not _BARE_ROUND.match(text):
        return None
    heading = read_round_title(text)
    if heading is None or level in (1, 2):
        return heading
    if inside:
        return heading if heading.who.is_complete and heading.date_text else None
    is_signed = heading.who.is_complete or heading.date_text or not heading.who.name
    has_short_name = level and len(heading.who.name.split()) < 4
    return heading if is_signed or has_short_name else None


def is_label(line: str) -> bool:
    """Tell whether a line heads the responses, points, questions, answers or requests."""
    level, text = split_heading(strip_chat_markup(line))
    if english_section(text) or is_requests_heading(line):
        return True
    if level:
        return section_kind(text) not in ("other", "context")
    return _LABEL.fullmatch(text) is not None


def is_requests_heading(line: str) -> bool:
    return (
        "equests" in line[:40].lower()
        and re.fullmatch(_REQUESTS, strip_chat_markup(line)) is not None
    )


def is_entry(line: str) -> bool:
    """Tell whether a line starts a point or a response, in any form."""
    if not has_id(line[:80].upper()):
        return False
    text = strip_marker(strip_chat_markup(line).lstrip("#|│ "))
    text = space_id_from_verb(text.replace("\t", " | ").replace("│", "|"))
    if starts_entry(text) or verb_first(text):
        return True
    ids = read_leading_ids(text)
    return ids is not None and re.match(_SHORT_PHRASE, ids.rest[:80]) is not None


def is_structure(line: str) -> bool:
    """Tell whether a line starts an entry, or heads one of a round's standard sections."""
    return is_entry(line) or is_label(line)


def unfenced(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines outside fences. Unlike Markdown, see a fence at any indent."""
    opener = ""
    for number, line in enumerate(lines):
        if opener:
            if closes_fence(opener, line):
                opener = ""
        elif fence := FENCE.match(line):
            opener = fence[2]
        else:
            yield number, line


# `END OF ROUND 2`, in any case and emphasis, and with any number or none.
_END_LINE = re.compile(rf"(?i)(?:[^\w>]|_)*+{END_LINE}(?:[\W_]++(?:\d++|[ivx]++|n))?[\W_]*+")


def is_end_line(line: str) -> bool:
    if "round" not in line[:60].lower():
        return False
    return _END_LINE.fullmatch(one_line(strip_chat_markup(line))) is not None


def find_end_lines(lines: Sequence[str]) -> list[int]:
    """List the numbers of the end lines outside code."""
    found = []
    for number, line in unfenced(lines):
        follows_text = number > 0 and lines[number - 1].strip()
        is_wrapped_sentence = follows_text and re.fullmatch(r"\s++end of [Rr]ound.*[.,;:)]", line)
        if is_end_line(line) and not is_wrapped_sentence:
            found.append(number)
    return found


def ends_inside_code(lines: Sequence[str]) -> bool:
    """Tell whether a fence among some lines never closes."""
    return all(number < len(lines) for number, _ in unfenced([*lines, ""]))
