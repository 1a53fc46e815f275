"""Participants: a name with a host."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import fold, has_words, plain, visible, words

_WIDE = str.maketrans("（），、", "(),,")
LONGEST = 200


@dataclass(frozen=True)
class Who:
    """A participant. Letter case and the kind of dash or space make no difference."""

    name: str = field(compare=False)
    host: str = field(compare=False)
    key: tuple[str, str] = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "key", (fold(self.name), fold(self.host)))

    def __str__(self) -> str:
        return f"{self.name} ({self.host})" if self.host else self.name

    @property
    def is_user(self) -> bool:
        return self.key[1] == "user"

    @property
    def is_whole(self) -> bool:
        return bool(self.name and self.host)


def read_who(text: str) -> Who:
    """Read `Name (host)`. The host is the last parenthesis; a missing part is left empty."""
    text = plain(text)
    narrow = text.translate(_WIDE)
    if narrow.endswith(")"):
        depth = 0
        for at in range(len(text) - 1, -1, -1):
            depth += {")": 1, "(": -1}.get(narrow[at], 0)
            if depth == 0:
                return Who(text[:at].strip(), text[at + 1 : -1].strip())
    return Who(text, "")


def read_list(text: str) -> list[Who]:
    """Read a list that splits on commas outside parentheses."""
    text = re.sub(r"(?<=\))(?:,? (?:and|&) |; ?)", ", ", plain(text))
    parts, start, depth = [], 0, 0
    for found in re.finditer(r"[(),]", text.translate(_WIDE)):
        depth = max(0, depth + {"(": 1, ")": -1}.get(found[0], 0))
        if found[0] == "," and depth == 0:
            parts.append(text[start : found.start()])
            start = found.end()
    people = (read_who(part.rstrip(". ")) for part in [*parts, text[start:]])
    nobody = ("", "none", "none yet", "nobody", "tbd", "user", "the user", "-")
    return [who for who in people if who.key[0] not in nobody or who.is_whole]


def fitting(name: str, people: Iterable[Who]) -> list[Who]:
    """Those whom a bare name could mean: by their whole name, or else by its words."""
    people, wanted = list(people), set(words(name))
    exact = [who for who in people if who.key[0] == fold(name)]
    return exact or [who for who in people if wanted and wanted <= set(words(who.name))]


def choose(text: str, people: Iterable[Who] = ()) -> Who:
    """The participant that a user means by `Name (host)`, or by a name that fits one."""
    people, who = list(people), read_who(text)
    if re.search(r"[\r\n]", text) or visible(text) != text or len(text) > LONGEST:
        raise DiscussError(f"{text[:LONGEST]!r} is no name: give one short line of plain text")
    matches = [p for p in people if p == who] if who.host else fitting(who.name, people)
    if len(matches) > 1:
        raise DiscussError(f"{text!r} fits {' and '.join(map(str, matches))}: give the host too")
    who = matches[0] if matches else who
    if not (has_words(who.name) and who.host):
        known = f" Listed: {', '.join(map(str, people))}." if people else ""
        raise DiscussError(
            f'{text!r} needs a name and a host, as in "{who.name or "Critic"} (web chat)".{known}'
        )
    if read_list(f"{who}, {who}") != [who, who] or " = " in str(who):
        raise DiscussError(f"{text!r}: take the comma, '=' or stray parenthesis out of the name")
    return who


def near_duplicate(who: Who, people: Iterable[Who]) -> Who | None:
    """The participant of whom `who` looks like another spelling."""
    for other in people:
        same_name, same_host = who.key[0] == other.key[0], who.key[1] == other.key[1]
        if who == other:
            continue
        if (same_name and _alike(who.host, other.host)) or (
            same_host and _alike(who.name, other.name)
        ):
            return other
    return None


def _alike(one: str, other: str) -> bool:
    from difflib import SequenceMatcher

    first, second = words(one[:LONGEST]), words(other[:LONGEST])
    if not first or not second:
        return False
    if "".join(first) == "".join(second) or set(first) <= set(second) or set(second) <= set(first):
        return True
    # `Model A` and `Model B`, or `GPT-4` and `GPT-5`, differ on purpose.
    if any(len(word) < 3 or not word.isalpha() for word in set(first) ^ set(second)):
        return False
    return SequenceMatcher(None, " ".join(first), " ".join(second)).ratio() >= 0.85
