"""Respelling headings so that a Markdown parser sees them. The file itself is not changed."""

import re
from collections.abc import Sequence

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import INVISIBLE
from stage_discuss.protocol.parse.round_headings import read_round_heading
from stage_discuss.protocol.vocabulary import BARE_SECTION

_ODD_SPACES = lazy_pattern("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_COLOURED_HEADING = r"(?m)^\x1b\[[\d;]{0,20}m(#[^\x1b\n]*+)(?:\x1b\[0?m)?"

# One pass finds all four kinds. Starting at a line break makes it much quicker than `^`.
_MISSPELLED = lazy_pattern(
    rf"\n(?:(?P<invisible>[{INVISIBLE}]++)(?=[#*-])"
    r"|(?P<unspaced>#{1,6}+)(?=[*\s]?(?i:round|responses|new points|points|questions)\b)(?! )"
    rf"|(?=(?P<bare_section>[*_]{{0,3}}{BARE_SECTION}[*_:：]{{0,4}} *$))"
    r"|(?=(?P<bare_round>[*_]{0,3}(?i:round) \d.{0,600}$)))",
    re.MULTILINE,
)


def respell_headings(lines: Sequence[str]) -> list[str]:
    """Every line keeps its number."""
    if not lines:
        return []
    text = "\n".join(lines)
    if "\x1b" in text:
        text = re.sub(_COLOURED_HEADING, r"\1", text)
    text = _ODD_SPACES.sub(" ", text)
    text = _MISSPELLED.sub(lambda found: "\n" + _line_start(found), "\n" + text)
    return text.split("\n")[1:]


def _line_start(found: re.Match[str]) -> str:
    if found["unspaced"]:
        return found["unspaced"] + " "
    if found["bare_section"]:
        return "###### "  # the lowest level, so that any real heading ends the section
    if found["bare_round"]:
        heading = read_round_heading(found["bare_round"])
        if heading and heading.is_complete:
            return "## "
    return ""
