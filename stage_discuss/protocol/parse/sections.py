"""The sections of a round, and what each is for."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

from stage_discuss.markdown.headings import split_heading
from stage_discuss.markdown.text import comparable, strip_emphasis
from stage_discuss.protocol.model import Section
from stage_discuss.protocol.parse.round_headings import LONGEST_HEADING
from stage_discuss.protocol.vocabulary import SECTION_TITLES, SectionKind

if TYPE_CHECKING:  # the rules use this module, and can be listed without loading the parser
    from stage_discuss.markdown.blocks import Block


def section_name(title: str) -> str:
    """A section's title in lower case, without its marks, emoji, number and colon."""
    text = comparable(strip_emphasis(title[:LONGEST_HEADING]))
    text = re.sub(r":\w+:", "", text)
    from_first_letter = re.search(r"[^\W\d_].*", text)
    if not from_first_letter:
        return ""
    return re.sub(r"[^\w)]+$", "", from_first_letter[0])


@lru_cache(maxsize=512)
def section_kind(title: str) -> SectionKind:
    name = section_name(title)
    for kind, pattern in SECTION_TITLES.items():
        if re.fullmatch(pattern, name):
            return kind
    return "other"


def read_sections(lines: Sequence[str], blocks: Sequence["Block"], end: int) -> list[Section]:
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
