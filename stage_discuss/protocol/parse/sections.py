"""The sections of a round, what each is for, and headings that Markdown would not recognise."""

import re
from collections.abc import Sequence
from functools import lru_cache

from stage_discuss.markdown.blocks import Block
from stage_discuss.markdown.lines import split_heading
from stage_discuss.markdown.text import INVISIBLE, comparable, strip_emphasis
from stage_discuss.protocol.model import Section
from stage_discuss.protocol.parse.round_headings import LONGEST_HEADING, read_round_heading
from stage_discuss.protocol.vocabulary import BARE_SECTION, SECTION_TITLES, SectionKind

_ODD_SPACES = re.compile("[\u00a0\u2000-\u200a\u202f\u205f\u3000]")
_COLOURED_HEADING = r"(?m)^\x1b\[[\d;]{0,20}m(#[^\x1b\n]*+)(?:\x1b\[0?m)?"

# One pass finds all four kinds. Starting at a line break makes it much quicker than `^`.
_MISSPELLED = re.compile(
    rf"\n(?:(?P<invisible>[{INVISIBLE}]++)(?=[#*-])"
    r"|(?P<unspaced>#{1,6}+)(?=[*\s]?(?i:round|responses|new points|points|questions)\b)(?! )"
    rf"|(?=(?P<bare_section>[*_]{{0,3}}{BARE_SECTION}[*_:：]{{0,4}} *$))"
    r"|(?=(?P<bare_round>[*_]{0,3}(?i:round) \d.{0,600}$)))",
    re.MULTILINE,
)


def read_sections(lines: Sequence[str], blocks: Sequence[Block], end: int) -> list[Section]:
    """The sections among `blocks`. Each runs to the next heading of its level or above."""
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
    """A section's title in lower case, without its marks, emoji, number and colon."""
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
    text = _ODD_SPACES.sub(" ", text)
    text = _MISSPELLED.sub(lambda found: "\n" + _line_start(found), "\n" + text)
    return text.split("\n")[1:]


def _line_start(found: re.Match[str]) -> str:
    """What takes the place of a misspelled start of a line."""
    if found["unspaced"]:
        return found["unspaced"] + " "
    if found["bare_section"]:
        return "###### "  # the lowest level, so that any real heading ends the section
    if found["bare_round"]:
        heading = read_round_heading(found["bare_round"])
        if heading and heading.is_complete:
            return "## "
    return ""
