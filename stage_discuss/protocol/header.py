"""A discussion's header: its title, and the `- Key: value` lines under it."""

import re
from typing import NamedTuple

from stage_discuss.markdown.text import DASHES, comparable, strip_emphasis
from stage_discuss.protocol.participants import Participant, read_participant, read_participants

STATUSES = ("open", "settled", "closed")
KEYS = (
    "status", "participants", "settle criterion", "mode", "references", "branched from",
    "left", "alias", "waived", "promoted to", "earlier record",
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
        """Every field that has this key."""
        return [field for field in self.fields if field.key == key]

    def get(self, key: str) -> str:
        """The first value for a key; empty when there is none."""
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
        """From a signature to the participant that it stands for."""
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
        """Where the decision was written. A hand-made ending may have the link anywhere."""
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
    """The target of the first Markdown link, or else the first address or path."""
    found = [match for line in text.split("\n") for match in re.finditer(_LINK, line[:2000])]
    if not found:
        return ""
    links = [match for match in found if match.lastgroup in ("bracketed", "target")]
    best = (links or found)[0]
    return best[best.lastgroup or 0].rstrip(".,")


def status_word(value: str) -> str:
    """The first word of a `Status` line, in lower case."""
    found = re.search(r"[^\W\d_]+", comparable(value))
    return found[0] if found else ""


def read_leavers(value: str) -> list[Participant]:
    """Read a `Left` line, which may give a reason after a dash."""
    names = re.split(rf"(?<=\)) [{DASHES}] ", value)[0]
    return read_participants(names)
