"""Participants, and how their names are read and matched.

Each is a name with a host, as in `Critic (web chat)`.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import comparable, has_words, strip_emphasis, words
from stage_discuss.protocol.vocabulary import NOBODY

USER_HOST = "user"

_LONGEST_NAME = 200
_ASCII_PUNCTUATION = str.maketrans("（），、", "(),,")


@dataclass(frozen=True)
class Participant:
    """A name with a host.

    Two are equal when they differ only in letter case, or in the kind of dash or space.
    """

    name: str = field(compare=False)
    host: str = field(compare=False)
    name_key: str = field(init=False, repr=False)
    host_key: str = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "name_key", comparable(self.name))
        object.__setattr__(self, "host_key", comparable(self.host))

    def __str__(self) -> str:
        if not self.host:
            return self.name
        return f"{self.name} ({self.host})"

    @property
    def is_user(self) -> bool:
        return self.host_key == USER_HOST

    @property
    def is_complete(self) -> bool:
        """Tell whether the signature has both a name and a host."""
        return bool(self.name and self.host)


def name_list(people: Iterable[Participant]) -> str:
    """Participants as the header lists them, with commas between."""
    return ", ".join(map(str, people))


def read_participant(text: str) -> Participant:
    """Read `Name (host)`. The host is the last parenthesis; a missing part is left empty."""
    text = strip_emphasis(text)
    opening = _last_parenthesis(text.translate(_ASCII_PUNCTUATION))
    if opening is None:
        return Participant(text, "")
    return Participant(text[:opening].strip(), text[opening + 1 : -1].strip())


def _last_parenthesis(text: str) -> int | None:
    """Find where the parenthesis at the end of the text opens."""
    if not text.endswith(")"):
        return None
    depth = 0
    for index in reversed(range(len(text))):
        if text[index] == ")":
            depth += 1
        elif text[index] == "(":
            depth -= 1
        if depth == 0:
            return index
    return None


def read_participants(text: str) -> list[Participant]:
    """Read a list of participants. A comma inside parentheses does not split it."""
    text = re.sub(r"(?<=\))(?:,? (?:and|&) |; ?)", ", ", strip_emphasis(text))
    people = [read_participant(part.rstrip(". ")) for part in _split_at_commas(text)]
    return [who for who in people if who.is_complete or who.name_key not in NOBODY]


def _split_at_commas(text: str) -> list[str]:
    """Split a list of participants at the commas that are outside brackets."""
    parts = []
    start = 0
    depth = 0
    for found in re.finditer(r"[(),]", text.translate(_ASCII_PUNCTUATION)):
        if found[0] == "(":
            depth += 1
        elif found[0] == ")":
            depth = max(depth - 1, 0)
        elif depth == 0:
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]


def choose_participant(text: str, people: Iterable[Participant] = ()) -> Participant:
    """Find the participant that a user means by `Name (host)`, or by a name that fits one."""
    is_one_plain_line = not re.search(r"[\r\n]", text) and escape_controls(text) == text
    if not is_one_plain_line or len(text) > _LONGEST_NAME:
        start = text[:_LONGEST_NAME]
        raise DiscussError(f"{start!r} is not a name; use one short line of plain text")

    people = list(people)
    who = read_participant(text)
    if who.host:
        matches = [other for other in people if other == who]
    else:
        matches = matching_name(who.name, people)
    if len(matches) > 1:
        raise DiscussError(f"{text!r} matches {' and '.join(map(str, matches))}; add the host")
    if matches:
        who = matches[0]

    if not (has_words(who.name) and who.host):
        message = f'{text!r} needs a name and a host, as in "{who.name or "Critic"} (web chat)".'
        if people:
            message += f" The participants are: {name_list(people)}."
        raise DiscussError(message)
    survives_in_a_list = read_participants(f"{who}, {who}") == [who, who]
    if not survives_in_a_list or " = " in str(who):
        raise DiscussError(f"{text!r}: remove the comma, '=' or stray parenthesis from the name")
    return who


def choose_model(text: str, people: Iterable[Participant] = ()) -> Participant:
    """Choose a participant as `choose_participant` does, but refuse the user."""
    who = choose_participant(text, people)
    if who.is_user:
        raise DiscussError(
            f"{who}: the host `user` is for your own rounds; write them with `discuss note`"
        )
    return who


def matching_name(name: str, people: Iterable[Participant]) -> list[Participant]:
    """List those whom a name without a host could mean: by the full name, or else its words."""
    people = list(people)
    if exact := [who for who in people if who.name_key == comparable(name)]:
        return exact
    wanted = set(words(name))
    if not wanted:
        return []
    return [who for who in people if wanted.issubset(words(who.name))]


def near_duplicate(who: Participant, people: Iterable[Participant]) -> Participant | None:
    """Find the participant whose name looks like another spelling of `who`."""
    for other in people:
        if who == other:
            continue
        if who.name_key == other.name_key and _are_alike(who.host, other.host):
            return other
        if who.host_key == other.host_key and _are_alike(who.name, other.name):
            return other
    return None


def _are_alike(one: str, other: str) -> bool:
    """Tell whether two names may be spellings of the same one."""
    first = words(one[:_LONGEST_NAME])
    second = words(other[:_LONGEST_NAME])
    if not first or not second:
        return False
    if "".join(first) == "".join(second):
        return True
    if set(first) <= set(second) or set(second) <= set(first):
        return True
    # `Model A` and `Model B`, or `GPT-4` and `GPT-5`, differ on purpose.
    if any(len(word) < 3 or not word.isalpha() for word in set(first) ^ set(second)):
        return False
    from difflib import SequenceMatcher

    return SequenceMatcher(None, " ".join(first), " ".join(second)).ratio() >= 0.85
