"""A discussion's header: its title, and the `- Key: value` lines under it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.markdown.blocks import Block, split_heading
from stage_discuss.markdown.front_matter import FrontMatter
from stage_discuss.markdown.lists import read_marker, strip_marker
from stage_discuss.markdown.text import DASHES, comparable, one_line, strip_emphasis
from stage_discuss.protocol.headings import read_round_title
from stage_discuss.protocol.participants import Participant, read_participant, read_participants

STATUSES = ("open", "settled", "closed")
KEYS = (
    "status", "participants", "settle criterion", "mode", "references", "branched from",
    "left", "alias", "waived", "promoted to", "earlier record", "review",
)  # fmt: skip

_WAIVER = rf"(?i)([a-z{DASHES}]{{1,40}}) in round (\d{{1,9}})\W*(.*)"
_LINK = (
    r"\]\(<(?P<bracketed>[^<>]++)>\)"
    r"|\]\((?P<target>[^()\s]++)\)"
    r"|(?P<address>https?://[^\s<>]++)"
    r"|(?<![\w./#%-])(?P<path>(?=[\w./-]*?(?:\.[a-zA-Z]{2,5}\b|/.*/))[\w./#%-]{3,300}+)"
)


class Field(NamedTuple):
    """One `- Key: value` line of the header, which may wrap, or one key of the front matter."""

    key: str  # in lower case
    value: str
    start: int
    end: int
    in_front_matter: bool = False


class Waiver(NamedTuple):
    """A `Waived` line: a rule is excused in the round with this number."""

    rule: str
    round: int
    reason: str

    def __str__(self) -> str:
        return f"{self.rule} in Round {self.round} — {self.reason}"


class ModeSetting(NamedTuple):
    """The mode, and the number of the first round that it applies to."""

    name: str
    first_round: int


class Header(NamedTuple):
    """The title and the fields, with the meaning of each known field as a property."""

    title: str
    title_line: int | None
    fields: tuple[Field, ...]  # those of the front matter come last
    end: int  # a new line of the header goes here
    below: str  # the text between the header and the first section

    def all(self, key: str) -> list[Field]:
        """List every field that has this key."""
        return [field for field in self.fields if field.key == key]

    def get(self, key: str) -> str:
        """Return the first value for a key; empty when there is none."""
        for field in self.fields:
            if field.key == key:
                return field.value
        return ""

    @property
    def is_open(self) -> bool:
        return self.status not in ("settled", "closed")

    @property
    def status(self) -> str:
        return status_word(self.get("status"))

    @property
    def participants(self) -> list[Participant]:
        return [who for field in self.all("participants") for who in read_participants(field.value)]

    @property
    def left(self) -> list[Participant]:
        return [who for field in self.all("left") for who in read_leavers(field.value)]

    @property
    def aliases(self) -> dict[Participant, Participant]:
        """Map each alternative signature to the participant that it stands for."""
        aliases = {}
        for field in self.all("alias"):
            signature, equals, participant = field.value.partition("=")
            if equals:
                aliases[read_participant(signature)] = read_participant(participant)
        return aliases

    @property
    def waivers(self) -> list[Waiver]:
        waivers = []
        for field in self.all("waived"):
            if found := re.match(_WAIVER, strip_emphasis(field.value)):
                waivers.append(Waiver(comparable(found[1]), int(found[2]), found[3]))
        return waivers

    @property
    def mode(self) -> ModeSetting:
        value = comparable(strip_emphasis(self.get("mode")))
        name = value.partition(" ")[0]
        if since := re.search(r"from round (\d{1,9})", value):
            return ModeSetting(name, int(since[1]))
        return ModeSetting(name, 1)

    @property
    def record(self) -> str:
        """Find the link to the decision's record. A hand-made ending may have it anywhere."""
        promoted_to = self.get("promoted to")
        if link := first_link(promoted_to):
            return link
        if re.fullmatch(r"[^\s<>]*[/.]\w\S*", promoted_to[:300]):
            return strip_emphasis(promoted_to)
        for field in self.fields:
            is_free_text = field.key == "status" or field.key not in KEYS
            if is_free_text and (link := first_link(field.value)):
                return link
        return first_link(self.below)


def first_link(text: str) -> str:
    """Find the target of the first Markdown link, or else the first address or path."""
    found = [match for line in text.split("\n") for match in re.finditer(_LINK, line[:2000])]
    if not found:
        return ""
    links = [match for match in found if match.lastgroup in ("bracketed", "target")]
    best = (links or found)[0]
    return best[best.lastgroup or 0].rstrip(".,")


def status_word(value: str) -> str:
    """Return the first word of a `Status` line, in lower case."""
    found = re.search(r"[^\W\d_]+", comparable(value))
    return found[0] if found else ""


def read_leavers(value: str) -> list[Participant]:
    """Read a `Left` line, which may give a reason after a dash."""
    names = re.split(rf"(?<=\)) [{DASHES}] ", value)[0]
    return read_participants(names)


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
    """Read the fields above the first section. An unknown key counts when it adjoins a field."""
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
    """Read the fields in one list item or paragraph. A value may wrap, or be a nested list."""
    starts: list[tuple[int, str]] = []  # each field's line and key
    values: list[list[str]] = []
    end = block.start
    for number in range(block.start, block.end):
        line = lines[number]
        text = strip_marker(line).strip()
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
    """Spell a field's name as `KEYS` does."""
    key = comparable(re.sub("[_-]", " ", name))
    return _OTHER_SPELLINGS.get(key, key)
