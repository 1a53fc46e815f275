"""The IDs at the start of a point or a response: `P1`, `P1 and P3`, `P1–P4`, `P4a`."""

import re

from stage_discuss import limits
from stage_discuss.markdown.lists import without_marker
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import DASHES, INVISIBLE, strip_emphasis
from stage_discuss.protocol.model import IdRange, LeadingIds

_MARKS = rf"[*_`\[\]{INVISIBLE}]*+"
_EMOJI = r"[^\w\s>~\"'“‘(]{1,3} "
_PART = r"(?P<letter>[a-z])|\s?\((?P<bracketed>[a-z])\)|\.(?P<decimal>\d\d?)"
_NUMBER = rf"(?P<number>\d{{1,9}}+)(?:{_PART})?(?![^\W_]|['’]s)"
_TO = rf"\s?(?:[{DASHES}~]|\.\.\.?|to|through)\s?{_MARKS}P|[{DASHES}](?=\d)"
_AND = rf"(?:\s?[,，、&/+]|,?\sand)\s*+{_MARKS}P"

_FIRST_ID = lazy_pattern(rf"(?:{_EMOJI})?{_MARKS}P{_NUMBER}", re.IGNORECASE)
_NEXT_ID = lazy_pattern(rf"{_MARKS}(?:(?P<to>{_TO})|{_AND}){_NUMBER}", re.IGNORECASE)
_SEPARATOR = lazy_pattern(rf"{_MARKS}(?:[ \t\xa0\u202f]*+(?:[:：.)|→]|->|[{DASHES}]++))?")
_MENTION = lazy_pattern(
    rf"(?<![A-Za-z0-9_])P(\d{{1,9}}+)(?:[{DASHES}]P?(\d{{1,9}}+))?(?![A-Z0-9_])"
)
_LONGEST_MENTIONED_RANGE = 100
_EMPHASIS = lazy_pattern(r"\*\*|\*|`|(?<!\w)__?|__?(?!\w)")


def read_leading_ids(text: str) -> LeadingIds | None:
    found = _FIRST_ID.match(text)
    if not found:
        return None
    ranges = [_single_id(found)]
    while following := _NEXT_ID.match(text, found.end()):
        found = following
        if found["to"]:
            ranges[-1] = ranges[-1]._replace(last=int(found["number"]))
        else:
            ranges.append(_single_id(found))
            limits.check(len(ranges), limits.POINTS, "points")

    label = re.sub(r"^[^pP]+|[][]", "", strip_emphasis(text[: found.end()])).replace("p", "P")
    separator = _SEPARATOR.match(text, found.end())
    assert separator, "the pattern also matches nothing"
    return LeadingIds(tuple(ranges), label, bool(separator[0]), text_from(text, separator.end()))


def read_line_ids(line: str) -> LeadingIds | None:
    """The IDs at the start of a line, which may be a list item."""
    return read_leading_ids(without_marker(line))


def mentioned_points(text: str) -> set[int]:
    """The points that a text names anywhere, also as `P4a` or in a range."""
    numbers: set[int] = set()
    for first, last in _MENTION.findall(text):
        is_short_range = last and 0 < int(last) - int(first) < _LONGEST_MENTIONED_RANGE
        numbers.update(range(int(first), int(last) + 1) if is_short_range else [int(first)])
    return numbers


def _single_id(found: re.Match[str]) -> IdRange:
    number = int(found["number"])
    part = found["letter"] or found["bracketed"] or found["decimal"] or ""
    return IdRange(number, number, part.lower())


def text_from(text: str, start: int) -> str:
    """`text[start:]`, with any emphasis that spans the cut closed, or opened again."""
    open_marks: list[str] = []
    for mark in _EMPHASIS.findall(text, max(0, start - 400), start):
        if mark in open_marks:
            open_marks.remove(mark)
        else:
            open_marks.append(mark)

    rest = text[start:]
    while open_marks and rest.startswith(open_marks[-1]):
        rest = rest.removeprefix(open_marks.pop())
    reopened = "".join(mark for mark in open_marks if mark in rest)
    return reopened + rest.lstrip(" \t\xa0\u202f")
