"""Reading the title and the `- Key: value` lines under it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.markdown.blocks import Block
from stage_discuss.markdown.front_matter import FrontMatter
from stage_discuss.markdown.lines import split_heading
from stage_discuss.markdown.lists import read_marker, without_marker
from stage_discuss.markdown.text import comparable, one_line
from stage_discuss.protocol.header import KEYS, Field, Header
from stage_discuss.protocol.parse.round_headings import read_round_title

_OTHER_SPELLINGS = {"settle criteria": "settle criterion", "participant": "participants"}
_FIELD = re.compile(
    r"[^\w>]{0,8}+(?P<key>[^\W\d_][\w -]{0,30}?)[*_`]{0,3} ?[:：]"
    r"(?:[*_`]{1,3}(?=\s|$))?(?P<value>.*)"
)


class _Title(NamedTuple):
    text: str
    last_line: int | None
    blocks_below: Sequence[Block]


def read_header(
    lines: Sequence[str], blocks: Sequence[Block], front_matter: FrontMatter | None
) -> Header:
    """Read the header from the blocks of the whole file."""
    title = _read_title(lines, blocks)
    headings = (block.start for block in title.blocks_below if block.kind == "heading")
    first_section = next(headings, len(lines))
    fields = _read_field_list(lines, title.blocks_below)

    if fields:
        end = fields[-1].end
    elif title.last_line is not None:
        end = title.last_line + 1
    elif front_matter:
        end = front_matter.end
    else:
        end = 0

    title_text = title.text
    if front_matter and front_matter.is_valid_mapping:
        for entry in front_matter.entries():
            key = _standard_key(entry.name)
            value = entry.value_as_text
            if key == "title" and not title_text:
                title_text = value
            elif key in KEYS:
                fields.append(Field(key, value, entry.start, entry.end, in_front_matter=True))

    below = "\n".join(lines[end:first_section]).strip()
    return Header(title_text, title.last_line, tuple(fields), end, below)


def _read_title(lines: Sequence[str], blocks: Sequence[Block]) -> _Title:
    """Find the discussion's title, if it has one, and the blocks below it."""
    for index, block in enumerate(blocks):
        if _is_underlined_title(lines, block):
            rest_of_paragraph = block._replace(start=block.start + 2)
            below = [rest_of_paragraph, *blocks[index + 1 :]]
            return _Title(lines[block.start].strip(), block.start + 1, below)
        if block.kind == "heading":
            level, text = split_heading(lines[block.start])
            following = blocks[index + 1 :]
            if _is_title(level, text) or _starts_with_known_field(lines, following):
                return _Title(text, block.start, following)
            break
    return _Title("", None, blocks)


def _is_underlined_title(lines: Sequence[str], block: Block) -> bool:
    if block.kind != "paragraph" or block.end - block.start < 2:
        return False
    return set(lines[block.start + 1].strip()) == {"="}


def _is_title(level: int, text: str) -> bool:
    return level == 1 and not read_round_title(text)


def _starts_with_known_field(lines: Sequence[str], blocks: Sequence[Block]) -> bool:
    return bool(blocks) and _has_known_key(_read_fields(lines, blocks[0]))


def _has_known_key(fields: Sequence[Field]) -> bool:
    return any(field.key in KEYS for field in fields)


def _read_field_list(lines: Sequence[str], blocks: Sequence[Block]) -> list[Field]:
    """The fields above the first section. An unknown key counts when it adjoins a field."""
    fields: list[Field] = []
    for block in blocks:
        if block.kind == "heading":
            break
        found = []
        if block.kind in ("item", "paragraph"):
            found = _read_fields(lines, block)
        adjoins = bool(fields) and block.start == fields[-1].end
        if adjoins or _has_known_key(found):
            fields += found
        elif fields:
            break
    return fields


def _read_fields(lines: Sequence[str], block: Block) -> list[Field]:
    """The fields in one list item or paragraph. A value may wrap, or be a nested list."""
    starts: list[tuple[int, str]] = []  # each field's line and key
    values: list[list[str]] = []
    end = block.start
    for number in range(block.start, block.end):
        line = lines[number]
        text = without_marker(line).strip()
        if not text:
            continue
        end = number + 1
        found = _FIELD.match(text)
        if found and (not starts or _starts_another_field(found["key"], line)):
            starts.append((number, _standard_key(found["key"])))
            values.append([found["value"]])
        elif starts and read_marker(line):
            values[-1].append(f", {text}")
        elif starts:
            values[-1].append(text)

    ends = [start for start, _ in starts[1:]] + [end]
    return [
        Field(key, one_line(" ".join(parts)).lstrip(", "), start, stop)
        for (start, key), parts, stop in zip(starts, values, ends, strict=False)
    ]


def _starts_another_field(name: str, line: str) -> bool:
    return _standard_key(name) in KEYS and not line.startswith(" ")


def _standard_key(name: str) -> str:
    """A field's name as `KEYS` would spell it."""
    key = comparable(re.sub("[_-]", " ", name))
    return _OTHER_SPELLINGS.get(key, key)
