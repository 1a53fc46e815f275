"""What a heading says: a round's number and signature, or the kind of a section."""

import datetime
import re
from functools import lru_cache
from typing import Literal, NamedTuple

from stage_discuss.markdown.text import DASHES, INVISIBLE, fold, plain
from stage_discuss.protocol.participants import Who, read_who

SectionKind = Literal["responses", "points", "questions", "answers", "context", "other"]

_LONGEST = 600
_SEPARATORS = " -‐‑‒–—―−﹘﹣－:：|·•,./"
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec"
_ROUND = re.compile(r"(?::\w+:|\W)*+round(?![^\W\d])\s?#?(\d{1,9}(?!\d))?(.*)", re.IGNORECASE)
_DATE = (
    rf"\d{{1,4}} ?[{DASHES}/.年년] ?\d\d? ?[{DASHES}/.月월] ?\d{{1,4}}[日일]?"
    r"(?:[ T]\d\d?:\d\d(?::\d\d)?(?: ?Z| UTC)?)?"
    r"|[a-z]{3,9}\.? \d\d?(?:st|nd|rd|th)?,? \d{4}|\d\d?(?:st|nd|rd|th)? [a-z]{3,9}\.?,? \d{4}"
    r"|y{4}.mm.dd"
)
_SECTIONS: dict[SectionKind, str] = {
    "answers": r"(answers?|(responses?|replies) to .*questions?)\b.*",
    "responses": r"(my )?(responses?|replies)( (to|on|for) .*| ?[(-].*)?",
    "points": r"(my )?((new|additional|further|opening) points?\b.*|points?( ?\(.*)?)",
    "questions": r"(my |open |new |further |remaining |follow-up )?questions?\b.*",
    "context": r"context",
}
# A label without `#` is a heading only when it can be nothing else.
BARE_SECTION = (
    r"(?:R(?i:esponses)(?: to Rounds? \d[\d –-]{0,9})?|N(?i:ew points)|P(?i:oints)"
    r"|Q(?i:uestions(?: for (?:the )?\w+(?: \w+)?)?)|A(?i:nswers(?: to [\w'’ ]{1,30})?))"
)
_RESPELL = re.compile(
    rf"\n(?:[{INVISIBLE}]++(?=[#*-])"
    r"|(?P<tight>#{1,6}+)(?=[*\s]?(?i:round|responses|new points|points|questions)\b)(?! )"
    rf"|(?P<label>)(?=[*_]{{0,3}}{BARE_SECTION}[*_:：]{{0,4}} *$)"
    r"|(?P<round>)(?=[*_]{0,3}(?i:round) \d(?P<line>.{0,600}$)))",
    re.MULTILINE,
)
_PAINTED = re.compile(r"(?m)^\x1b\[[\d;]{0,20}m(#[^\x1b\n]*+)(?:\x1b\[0?m)?")
_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")


class Heading(NamedTuple):
    """A round's heading. A part that is missing or unreadable is None or empty."""

    number: int | None
    who: Who
    date: datetime.date | None
    date_text: str = ""

    @property
    def is_whole(self) -> bool:
        return self.number is not None and self.who.is_whole and self.date is not None

    def __str__(self) -> str:
        return f"## Round {self.number} — {self.who} — {self.date}"


def respell(text: str) -> str:
    """Spell headings so that a Markdown parser sees them. Every line keeps its number."""

    def mark(found: re.Match[str]) -> str:
        if found["round"] is not None:
            heading = read_heading(text[found.end() : found.end("line")])
            return "## " if heading and heading.is_whole else ""
        if found["label"] is not None:
            return "###### "  # the lowest level, so that any real heading ends the section
        return found["tight"] + " " if found["tight"] else ""

    text = "\n" + _SPACES.sub(" ", _PAINTED.sub(r"\1", text) if "\x1b" in text else text)
    return _RESPELL.sub(lambda found: f"\n{mark(found)}", text)[1:]


def split_heading(line: str) -> tuple[int, str]:
    """The level and text of a `#` line. The level is 0 for any other line."""
    line = line.strip()
    text = line.lstrip("#")
    level = len(line) - len(text)
    bare = text.rstrip("#")
    return level, (bare if level and bare.endswith(" ") else text).strip()


def read_heading(text: str) -> Heading | None:
    """Read `Round 2 — Name (host) — date`; None for a heading that only mentions a round."""
    found = _ROUND.match(plain(text[:_LONGEST]))
    if not found:
        return None
    number, rest = found[1], found[2]
    if number is None:
        rest = re.sub(rf"^ ?\S+(?= [{DASHES}] .* [{DASHES}] )", "", rest)  # `N`, or `two`
    dated = re.search(rf"(?i)(?<![^\W_])\(?({_DATE})\)?[^\w(]*$", rest) or re.match(
        rf"(?i)\W*?\(?({_DATE})\)?(?= )", rest
    )
    date_text = dated[1] if dated else ""
    signature = rest.replace(dated[0], "") if dated else rest
    signature = re.sub(r"^[./] ", "", signature).lstrip(_SEPARATORS[:-2]).rstrip(_SEPARATORS)
    if not dated and (tail := re.search(rf"[)）]( ?[{DASHES}][^()]*)$", signature)):
        signature, date_text = signature[: tail.start(1)], tail[1].strip(_SEPARATORS)
    who = read_who(re.sub(r"^by |(?<=\))[^\w()]+$", "", signature))
    separated = not rest or rest.lstrip()[:1] in _SEPARATORS
    if rest[:1] in ("'", "’") or not (who.is_whole or (number and (separated or dated))):
        return None
    if number is None and not date_text:
        return None
    return Heading(int(number) if number else None, who, _read_date(date_text), date_text)


def _read_date(text: str) -> datetime.date | None:
    """A date with one meaning. `01/02/2026` has two."""
    numbers = [int(part) for part in re.findall(r"\d{1,9}", text)]
    month = re.search(r"[a-z]{3}", text.lower())
    if month and month[0] in _MONTHS.split() and len(numbers) == 2:
        numbers = [numbers[1], _MONTHS.split().index(month[0]) + 1, numbers[0]]
    elif len(numbers) == 3 and numbers[2] > 999:
        low, high = sorted(numbers[:2])
        numbers = [numbers[2], low, high] if high > 12 or low == high else []
    try:
        return datetime.date(*numbers[:3]) if len(numbers) > 2 and numbers[0] > 999 else None
    except ValueError:
        return None


def section_name(title: str) -> str:
    """A section's title without its marks, emoji, number and colon."""
    found = re.search(r"[^\W\d_].*", re.sub(r":\w+:", "", fold(plain(title[:_LONGEST]))))
    return re.sub(r"[^\w)]+$", "", found[0]) if found else ""


@lru_cache(maxsize=512)
def section_kind(title: str) -> SectionKind:
    name = section_name(title)
    return next((kind for kind, form in _SECTIONS.items() if re.fullmatch(form, name)), "other")
