"""Parsing `## Round 2 — Name (host) — date` in all its spellings, and a round's sections."""

import datetime
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from stage_discuss.markdown.blocks import Block, split_heading
from stage_discuss.markdown.text import DASHES, INVISIBLE, comparable, has_words, strip_emphasis
from stage_discuss.protocol.model import RoundHeading, Section
from stage_discuss.protocol.participants import read_participant
from stage_discuss.protocol.vocabulary import BARE_SECTION, SECTION_TITLES, SectionKind

LONGEST_HEADING = 600

_ROUND = r"(?i)(?::\w+:|\W)*+round(?![^\W\d])\s?#?(\d{1,9}(?!\d))?(.*)"
_LEADING_SEPARATORS = " -‐‑‒–—―−﹘﹣－:：|·•,"
_SEPARATORS = _LEADING_SEPARATORS + "./"  # a name may start with one of these two

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NUMERIC = rf"\d{{1,4}} ?[{DASHES}/.年년] ?\d\d? ?[{DASHES}/.月월] ?\d{{1,4}}[日일]?"
_TIME = r"[ T]\d\d?:\d\d(?::\d\d)?(?: ?Z| UTC)?"
_MONTH_FIRST = r"[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}"
_DAY_FIRST = r"\d\d?(?:st|nd|rd|th)? [a-z]{3,9}\.?,? \d{4}"
_PLACEHOLDER = r"y{4}.mm.dd"

# Whatever is meant as a date, whether or not it can be read. Match it without regard to case.
DATE = rf"{_NUMERIC}(?:{_TIME})?|{_MONTH_FIRST}|{_DAY_FIRST}|{_PLACEHOLDER}"

_SEEN = r"\W*seen through ?: ?(?:(?P<none>none)\b|(?:round |r)?(?P<number>\d{1,9})\b)?"


class _SeenLine(NamedTuple):
    round: int | None  # 0 for `none`; None when it names no round


def read_round_heading(line: str) -> RoundHeading | None:
    """Read a round's heading, with or without `#`. None for any other line, or a mere mention."""
    if "round" not in line[:100].lower():
        return None
    _, title = split_heading(line)
    return read_round_title(title)


def starts_round(line: str, rounds_above: int) -> RoundHeading | None:
    """Read a Markdown heading as the heading of a round; None if it is not one."""
    heading = read_round_heading(line)
    if heading is None:
        return None
    level, _ = split_heading(line)
    if level <= 2 or heading.is_complete:
        return heading
    # A sub-heading such as `### Round 1 — what changed` only mentions a round.
    is_next_round = (heading.number or 0) > rounds_above
    if is_next_round and heading.who.is_complete:
        return heading
    return None


def complete_round_number(line: str) -> int | None:
    """Read the number in a `#` line that has all of a number, a signature and a date."""
    if "#" not in line[:8]:
        return None
    heading = read_round_heading(line)
    if heading and heading.is_complete:
        return heading.number
    return None


def renumber_heading(round_text: str, number: int) -> str:
    """Put another number into the heading of a round's text."""
    return re.sub(r"(?i)\A([^\n]*?round\W*)\d+", rf"\g<1>{number}", round_text)


def read_round_title(title: str) -> RoundHeading | None:
    """Read the text of a heading, without its `#`."""
    found = re.match(_ROUND, strip_emphasis(title[:LONGEST_HEADING]))
    if not found:
        return None
    digits, rest = found[1], found[2]
    if digits is None:
        rest = re.sub(rf"^ ?\S+(?= [{DASHES}] .* [{DASHES}] )", "", rest)  # `N`, or `two`
    if rest.startswith(("'", "’")):
        return None  # `Round 1's questions`

    signature, date_text = _split_date(rest)
    has_date = bool(date_text)
    signature = re.sub(r"^[./] ", "", signature).lstrip(_LEADING_SEPARATORS).rstrip(_SEPARATORS)
    if not has_date:
        signature, date_text = _split_unreadable_date(signature)
    who = read_participant(re.sub(r"^by |(?<=\))[^\w()]+$", "", signature))
    date = _read_date(date_text)

    if digits is None:
        if who.is_complete and date_text:
            return RoundHeading(None, who, date, date_text)
        return None
    has_separator = rest.lstrip()[:1] in _SEPARATORS
    if who.is_complete or has_date or has_separator:
        return RoundHeading(int(digits), who, date, date_text)
    return None  # `Round 1 summary`


def _split_date(text: str) -> tuple[str, str]:
    """Split a text into the rest and its date, which stands last or first."""
    found = re.search(rf"(?i)(?<![^\W_])\(?({DATE})\)?[^\w(]*$", text)
    if not found:
        found = re.match(rf"(?i)\W*?\(?({DATE})\)?(?= )", text)
    if not found:
        return text, ""
    return text.replace(found[0], ""), found[1]


def _split_unreadable_date(signature: str) -> tuple[str, str]:
    """Split off the words that stand where the date should, as in `Name (host) — today`."""
    found = re.search(rf"[)）]( ?[{DASHES}][^()]*)$", signature)
    if not found:
        return signature, ""
    return signature[: found.start(1)], found[1].strip(_SEPARATORS)


def _read_date(text: str) -> datetime.date | None:
    """Read a date; None unless it is real and has one meaning. `01/02/2026` has two."""
    numbers = _year_month_day(text)
    if len(numbers) < 3 or numbers[0] < 1000:
        return None
    try:
        return datetime.date(*numbers[:3])
    except ValueError:
        return None


def _year_month_day(text: str) -> list[int]:
    """Order a date's numbers with the year first; none if day and month may be swapped."""
    numbers = [int(part) for part in re.findall(r"\d{1,9}", text)]
    month = re.search(r"[a-z]{3}", text.lower())
    if month and month[0] in _MONTHS and len(numbers) == 2:
        day, year = numbers
        return [year, _MONTHS.index(month[0]) + 1, day]

    has_year_last = len(numbers) == 3 and numbers[2] >= 1000
    if not has_year_last:
        return numbers
    lower, higher = sorted(numbers[:2])
    if higher > 12 or lower == higher:
        return [numbers[2], lower, higher]
    return []


def read_seen_line(line: str) -> _SeenLine | None:
    """Read a `Seen through` line; None for any other line."""
    line = line[:100]
    if "seen" not in line.lower() or line.lstrip().startswith(">"):
        return None
    found = re.match(_SEEN, comparable(strip_emphasis(line)))
    if not found:
        return None
    if found["none"]:
        return _SeenLine(0)
    if found["number"]:
        return _SeenLine(int(found["number"]))
    return _SeenLine(None)


def split_seen_line(body: str) -> tuple[int | None, str]:
    """Split a body into the round that its `Seen through` line names, and the rest."""
    lines = body.split("\n")
    first = next((number for number, line in enumerate(lines) if has_words(line)), 0)
    seen_line = read_seen_line(lines[first])
    if seen_line is None or seen_line.round is None:
        return None, body
    return seen_line.round, "\n".join(lines[first + 1 :]).lstrip("\n")


_ODD_SPACES = ["\u00a0", *map(chr, range(0x2000, 0x200B)), "\u202f", "\u205f", "\u3000"]
_COLOURED_HEADING = r"(?m)^\x1b\[[\d;]{0,20}m(#[^\x1b\n]*+)(?:\x1b\[0?m)?"

# One pass finds all four kinds. Starting at a line break makes it much quicker than `^`.
_MISSPELLED = (
    rf"(?m)\n(?:(?P<invisible>[{INVISIBLE}]++)(?=[#*-])"
    r"|(?P<unspaced>#{1,6}+)(?=[*\s]?(?i:round|responses|new points|points|questions)\b)(?! )"
    rf"|(?=(?P<bare_section>[*_]{{0,3}}{BARE_SECTION}[*_:：]{{0,4}} *$))"
    r"|(?=(?P<bare_round>[*_]{0,3}(?i:round) \d.{0,600}$)))"
)


def read_sections(lines: Sequence[str], blocks: Sequence[Block], end: int) -> list[Section]:
    """Find the sections among `blocks`. Each runs to the next heading of its level or above."""
    sections: list[Section] = []
    unfinished: list[int] = []  # indexes into `sections`, the innermost last
    for block in blocks:
        if block.kind != "heading":
            continue
        level, title = split_heading(lines[block.start])
        while unfinished and sections[unfinished[-1]].level >= level:
            index = unfinished.pop()
            sections[index] = sections[index]._replace(end=block.start)
        unfinished.append(len(sections))
        sections.append(Section(title, section_kind(title), level, block.start, end))
    return sections


@lru_cache(maxsize=512)
def section_kind(title: str) -> SectionKind:
    name = section_name(title)
    for kind, pattern in SECTION_TITLES.items():
        if re.fullmatch(pattern, name):
            return kind
    return "other"


def section_name(title: str) -> str:
    """Return a section's title in lower case, without its marks, emoji, number and colon."""
    text = comparable(strip_emphasis(title[:LONGEST_HEADING]))
    text = re.sub(r":\w+:", "", text)
    from_first_letter = re.search(r"[^\W\d_].*", text)
    if not from_first_letter:
        return ""
    return re.sub(r"[^\w)]+$", "", from_first_letter[0])


def respell_headings(lines: Sequence[str]) -> list[str]:
    """Rewrite headings that Markdown would miss, such as `##Round 2` or a bare `Responses`.

    Every line keeps its number.
    """
    if not lines:
        return []
    text = "\n".join(lines)
    if "\x1b" in text:
        text = re.sub(_COLOURED_HEADING, r"\1", text)
    for space in _ODD_SPACES:
        text = text.replace(space, " ")
    text = re.sub(_MISSPELLED, lambda found: "\n" + _line_start(found), "\n" + text)
    return text.split("\n")[1:]


def _line_start(found: re.Match[str]) -> str:
    """Return the right spelling for the misspelled start of a line."""
    if found["unspaced"]:
        return found["unspaced"] + " "
    if found["bare_section"]:
        return "###### "  # the lowest level, so that any real heading ends the section
    if found["bare_round"]:
        heading = read_round_heading(found["bare_round"])
        if heading and heading.is_complete:
            return "## "
    return ""
