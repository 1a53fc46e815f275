"""The tags that tie a draft's statements to points, such as `[P4, not P2]`."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import DASHES, one_line
from stage_discuss.protocol.ids import ID_WITH_PART

Word = Literal["", "not", "about"]

_ANY_TAG = rf"(?:(?:not|about)\s++)?{ID_WITH_PART}(?: ?[{DASHES}] ?P?\d{{1,9}})?|user"
BRACKETS = lazy_pattern(
    r"(?P<bold>\*{0,2})\\?(?<![A-Za-z0-9_](?=\[user\]))[\[【［]\s*+"
    rf"(?P<tags>(?:{_ANY_TAG})(?:\s*+(?:[,;，、]\s*+(?:and\s)?|and\s)(?:{_ANY_TAG}))*)"
    r"\s*+\\?[\]】］](?P=bold)(?!\()",
    re.IGNORECASE,
)
_ONE_TAG = lazy_pattern(
    rf"(?:(?P<word>not|about) )?P(?P<first>\d{{1,9}})[a-z]?(?: ?[{DASHES}] ?P?(?P<last>\d{{1,9}}))?"
    "|user",
    re.IGNORECASE,
)
_WORDS: dict[str, Word] = {"not": "not", "about": "about"}
_LONGEST_RANGE = 100


class Tag(NamedTuple):
    """One thing that a statement rests on or reports: a point, or the user's words."""

    point: int | None  # None for the user's own words
    word: Word = ""  # `not`: it rests on the objection; `about`: it only reports the point

    def __str__(self) -> str:
        if self.point is None:
            return "user"
        return f"{self.word} P{self.point}".lstrip()


class Statement(NamedTuple):
    """Some text of a draft, without the tags that end it."""

    text: str
    tags: tuple[Tag, ...]

    @property
    def points(self) -> list[int]:
        return list(dict.fromkeys(tag.point for tag in self.tags if tag.point is not None))


def read_tags(brackets: re.Match[str], *, word_lasts: bool) -> Iterator[Tag]:
    """Read the tags in one pair of brackets.

    With `word_lasts`, a word covers the IDs up to the next word, and otherwise only one ID or
    range.
    """
    word: Word = ""
    for found in _ONE_TAG.finditer(one_line(brackets["tags"])):
        if found["word"]:
            word = _WORDS[found["word"].lower()]
        elif found["first"] is None or not word_lasts:
            word = ""
        if found["first"] is None:
            yield Tag(None)
            continue
        first = int(found["first"])
        last = int(found["last"] or first)
        numbers = range(first, last + 1) if 0 <= last - first < _LONGEST_RANGE else (first, last)
        yield from (Tag(number, word) for number in numbers)
