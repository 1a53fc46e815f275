"""The title and the `- Key: value` lines under it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from stage_discuss.markdown.blocks import Block
from stage_discuss.markdown.text import DASHES, fold, one_line, plain
from stage_discuss.protocol.parse.headings import read_heading, section_kind, split_heading
from stage_discuss.protocol.parse.segments import BULLET
from stage_discuss.protocol.participants import Who, read_list, read_who

STATUSES = ("open", "settled", "closed")
KEYS = (
    "status", "participants", "settle criterion", "mode", "references", "branched from",
    "left", "alias", "waived", "promoted to", "earlier record",
)  # fmt: skip

_SPELLINGS = {"settle criteria": "settle criterion", "participant": "participants"}
_FIELD = re.compile(
    r"[^\w>]{0,8}+([^\W\d_][\w -]{0,30}?)[*_`]{0,3} ?[:：](?:[*_`]{1,3}(?=\s|$))?(.*)"
)
_WAIVER = re.compile(rf"(?i)([a-z{DASHES}]{{1,40}}) in round (\d{{1,9}})\W*(.*)")
_LINK = (
    r"\]\(<([^<>]++)>\)|\]\(([^()\s]++)\)|(https?://[^\s<>]++)"
    r"|(?<![\w./#%-])((?=[\w./-]*?(?:\.[a-zA-Z]{2,5}\b|/.*/))[\w./#%-]{3,300}+)"
)


class Field(NamedTuple):
    key: str
    value: str
    start: int
    end: int
    in_front_matter: bool = False


class Waiver(NamedTuple):
    rule: str
    round: int
    reason: str


class Header(NamedTuple):
    title: str
    title_line: int | None
    fields: tuple[Field, ...]  # those of the front matter last
    end: int  # a new line of the header goes here
    below: str  # the text between the header and the first section

    def all(self, key: str) -> list[Field]:
        return [field for field in self.fields if field.key == key]

    def get(self, key: str) -> str:
        return next((field.value for field in self.all(key)), "")

    @property
    def status(self) -> str:
        return status_word(self.get("status"))

    @property
    def participants(self) -> list[Who]:
        return [who for field in self.all("participants") for who in read_list(field.value)]

    @property
    def left(self) -> list[Who]:
        return [who for field in self.all("left") for who in read_leavers(field.value)]

    @property
    def aliases(self) -> dict[Who, Who]:
        pairs = (field.value.partition("=") for field in self.all("alias"))
        return {read_who(first): read_who(second) for first, sign, second in pairs if sign}

    @property
    def waivers(self) -> list[Waiver]:
        found = (_WAIVER.match(plain(field.value)) for field in self.all("waived"))
        return [Waiver(fold(match[1]), int(match[2]), match[3]) for match in found if match]

    @property
    def mode(self) -> tuple[str, int]:
        """The mode's name, and the first round that it applies to."""
        value = fold(plain(self.get("mode")))
        since = re.search(r"from round (\d{1,9})", value)
        return value.partition(" ")[0], int(since[1]) if since else 1

    @property
    def record(self) -> str:
        """Where the conclusion was promoted to: any link or path in the header or under it."""
        others = [f.value for f in self.fields if f.key == "status" or f.key not in KEYS]
        promoted = self.get("promoted to")
        bare = plain(promoted) if re.fullmatch(r"[^\s<>]*[/.]\w\S*", promoted[:300]) else ""
        places = (first_link(promoted), bare, *map(first_link, [*others, self.below]))
        return next(filter(None, places), "")


def first_link(text: str) -> str:
    """The target of the first Markdown link, or else the first address or path."""
    found = [match for line in text.split("\n") for match in re.finditer(_LINK, line[:2000])]
    best = min(found, key=lambda match: (match.lastindex or 0) > 2, default=None)
    return best[best.lastindex or 0].rstrip(".,") if best else ""


def status_word(value: str) -> str:
    found = re.search(r"[^\W\d_]+", fold(value))
    return found[0] if found else ""


def read_leavers(value: str) -> list[Who]:
    """A `Left` line may give a reason after a dash."""
    return read_list(re.split(rf"(?<=\)) [{DASHES}] ", value)[0])


def front_matter_end(lines: Sequence[str]) -> int:
    """The line past the YAML front matter; 0 without any."""
    if len(lines) < 3 or lines[0].rstrip() != "---" or not re.match(r"[\w\"'#]", lines[1]):
        return 0
    for number, line in enumerate(lines[1:200], 1):
        if line.rstrip() in ("---", "..."):
            is_yaml = any(re.match(r"[\w\"'][^:]*:", line) for line in lines[1:number])
            return number + 1 if is_yaml else 0
        if line.startswith("## Round"):
            break
    return 0


def read_header(scan: Sequence[str], blocks: Sequence[Block], start: int) -> Header:
    """Read the header from the blocks of the whole file. `start` is past the front matter."""
    title, title_line, blocks = _title(scan, blocks)
    end = start if title_line is None else title_line + 1
    stop = next((block.start for block in blocks if block.kind == "heading"), len(scan))
    fields: list[Field] = []
    for block in blocks:
        if block.start >= stop:
            break
        found = list(_fields(scan, block)) if block.kind in ("item", "paragraph") else []
        adjoins = bool(fields) and block.start == fields[-1].end
        if any(field.key in KEYS for field in found) or (found and adjoins):
            fields += found
            end = fields[-1].end
        elif fields and not adjoins:
            break
    front = list(_front_matter(scan[:start]))
    title = title or next((field.value for field in front if field.key == "title"), "")
    known = [field for field in front if field.key in KEYS]
    return Header(title, title_line, (*fields, *known), end, "\n".join(scan[end:stop]).strip())


def _title(scan: Sequence[str], blocks: Sequence[Block]) -> tuple[str, int | None, Sequence[Block]]:
    for at, block in enumerate(blocks):
        lines = scan[block.start : block.end]
        if block.kind == "paragraph" and len(lines) > 1 and set(lines[1].strip()) == {"="}:
            rest = block._replace(start=block.start + 2)
            return lines[0].strip(), block.start + 1, [rest, *blocks[at + 1 :]]
        if block.kind == "heading":
            level, text = split_heading(lines[0])
            after = blocks[at + 1 : at + 2]
            has_fields = any(f.key in KEYS for b in after for f in _fields(scan, b))
            is_structure = read_heading(text) or (level > 1 and section_kind(text) != "other")
            if has_fields or (level == 1 and not is_structure):
                return text, block.start, blocks[at + 1 :]
            break
    return "", None, blocks


def _key(text: str) -> str:
    key = fold(re.sub("[_-]", " ", text))
    return _SPELLINGS.get(key, key)


def _fields(scan: Sequence[str], block: Block) -> Iterator[Field]:
    starts: list[tuple[int, str, list[str]]] = []
    end = block.start
    for number in range(block.start, block.end):
        line = scan[number]
        mark = BULLET.match(line)
        text = line[mark.end() if mark else 0 :].strip()
        found = _FIELD.match(text)
        if found and (not starts or (_key(found[1]) in KEYS and not line.startswith(" "))):
            starts.append((number, _key(found[1]), [found[2]]))
        elif starts and text:  # a wrapped line, or a nested list of values
            starts[-1][2].append(f", {text}" if mark else text)
        end = number + 1 if text else end
    ends = [start for start, _, _ in starts[1:]] + [end]
    for (start, key, parts), stop in zip(starts, ends, strict=False):
        yield Field(key, one_line(" ".join(parts)).lstrip(", "), start, stop)


def _front_matter(lines: Sequence[str]) -> Iterator[Field]:
    if not lines:
        return
    import yaml

    try:
        # The node tree keeps `no` and `1.10` as they are written, and knows their lines.
        tree = yaml.compose("\n".join(lines[1:-1])[:20_000], yaml.BaseLoader)
    except (yaml.YAMLError, RecursionError):
        return
    for key, node in tree.value if isinstance(tree, yaml.MappingNode) else ():
        items = node.value if isinstance(node, yaml.SequenceNode) else [node]
        values = [item.value for item in items if isinstance(item, yaml.ScalarNode)]
        if isinstance(key, yaml.ScalarNode):
            end = node.end_mark.line + (2 if node.end_mark.column else 1)
            value = one_line(", ".join(values))
            yield Field(_key(key.value), value, key.start_mark.line + 1, end, True)
