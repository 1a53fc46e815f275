"""Point IDs, such as `P1`, `P1 and P3`, `P1–P4` and `P4a`. Only this module spells their form."""

import re
from collections.abc import Callable, Iterator, Mapping

from stage_discuss import limits
from stage_discuss.markdown.blocks import CODE_SPAN, map_outside_code
from stage_discuss.markdown.lists import strip_marker
from stage_discuss.markdown.text import DASHES, INVISIBLE, strip_emphasis
from stage_discuss.protocol.model import IdRange, LeadingIds, id_list

# These are for use inside other patterns.
ID = r"P\d++"
ID_WITH_PART = r"P\d{1,9}(?:[a-z]|\([a-z]\))?"

_LONGEST_MENTIONED_RANGE = 100
_LONGEST_RANGE = 1000
_SPACES = " \t\xa0\u202f"

# The IDs at the start of a text.
_MARKS = rf"[*_`\[\]{INVISIBLE}]*+"
_EMOJI = r"[^\w\s>~\"'“‘(]{1,3} "
_PART = r"(?P<letter>[a-z])|\s?\((?P<bracketed>[a-z])\)|\.(?P<decimal>\d\d?)"
_NUMBER = rf"(?P<number>\d{{1,9}}+)(?:{_PART})?(?![^\W_]|['’]s)"
_TO = rf"\s?(?:[{DASHES}~]|\.\.\.?|to|through)\s?{_MARKS}P|[{DASHES}](?=\d)"
_AND = rf"(?:\s?[,，、&/+]|,?\sand)\s*+{_MARKS}P"

_FIRST_ID = rf"(?i)(?:{_EMOJI})?{_MARKS}P{_NUMBER}"
_NEXT_ID = rf"(?i){_MARKS}(?:(?P<to>{_TO})|{_AND}){_NUMBER}"
_MAY_HAVE_NEXT_ID = re.compile(r"(?i)[\W_]*+(?:to|through|and)?[\W_]*+p?\d")
_SEPARATOR = re.compile(rf"{_MARKS}(?:[{_SPACES}]*+(?:[:：.)|→]|->|[{DASHES}]++))?")
_EMPHASIS = r"\*\*|(?<![A-Za-z0-9])\*|\*(?![A-Za-z0-9])|`|(?<!\w)__?|__?(?!\w)"
_CLOSER = r"(?<=\S)(?:\*\*|\*(?![A-Za-z0-9])|__?(?!\w))"

# IDs anywhere in a text.
_MENTION = rf"(?<![A-Za-z0-9_])P(\d{{1,9}}+)(?:[{DASHES}]P?(\d{{1,9}}+))?(?![A-Z0-9_])"
# Only ASCII ends an ID: in Korean a particle follows it directly, and Chinese has no spaces.
_ONE_MENTION = r"(?a)\bP(\d{1,9})[a-z]?\b"
_ID_OR_RANGE = r"(?i)\bP\d++(?:\W{1,3}\d++|[*_`]*+ (?:to|through)(?= \W*P\d))?"
_RANGE = (
    r"P(?P<first>\d{1,9}+)"
    rf"(?:(?P<to>[{DASHES}~]P?|\s?(?:[{DASHES}~]|\.\.\.?|to|through)\s?P)(?P<last>\d{{1,9}}+))?"
)
# An ID or a range that is no part of a name, and what an earlier renumbering put beside it.
_NOW = r" \(now (?P<now>P\d[^()\n]{0,600}+)\)"
_TO_RENUMBER = (
    rf"(?P<url>\bhttps?://\S++)|(?<![A-Za-z0-9_.])(?P<ids>{_RANGE}[a-z]?)"
    rf"(?![A-Za-z0-9_]|\.[a-z])(?:{_NOW})?"
)


def read_leading_ids(text: str) -> LeadingIds | None:
    """Read the IDs that a text starts with, and what follows them; None if there are none."""
    found = re.match(_FIRST_ID, text)
    if not found:
        return None
    ranges = [_single_id(found)]
    while _MAY_HAVE_NEXT_ID.match(text, found.end()):
        following = re.compile(_NEXT_ID).match(text, found.end())
        if not following:
            break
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


def _single_id(found: re.Match[str]) -> IdRange:
    number = int(found["number"])
    part = found["letter"] or found["bracketed"] or found["decimal"] or ""
    return IdRange(number, number, part.lower())


def read_line_ids(line: str) -> LeadingIds | None:
    """Read the IDs at the start of a line, which may be a list item."""
    return read_leading_ids(strip_marker(line))


def numbers_in(ids: LeadingIds) -> Iterator[tuple[int, str]]:
    """List each point that some IDs name, with the part of it. A huge range is cut short."""
    for first, last, part in ids.ranges:
        for number in range(first, min(last, first + _LONGEST_RANGE) + 1):
            yield number, part


def text_from(text: str, start: int) -> str:
    """Return `text[start:]`, and close or reopen any emphasis that spans the cut."""
    before = text[max(0, start - 400) : start]
    if set(before).isdisjoint("*_`"):
        return text[start:].lstrip(_SPACES)
    open_marks: list[str] = []
    for mark in re.findall(_EMPHASIS, CODE_SPAN.sub("code", before)):
        if mark in open_marks:
            open_marks.remove(mark)
        else:
            open_marks.append(mark)

    rest = text[start:]
    while open_marks and rest.startswith(open_marks[-1]):
        rest = rest.removeprefix(open_marks.pop())
    closers = re.findall(_CLOSER, CODE_SPAN.sub("code", rest[:2000])) if open_marks else []
    if "`" in rest:
        closers.append("`")
    reopened = "".join(mark for mark in open_marks if mark in closers)
    return reopened + rest.lstrip(_SPACES)


def has_id(text: str) -> bool:
    """Test quickly whether anything in a text looks like an ID. It errs toward yes."""
    return re.search(ID, text) is not None


def mentioned_points(text: str) -> set[int]:
    """Find the points that a text names anywhere, also as `P4a` or in a range."""
    numbers: set[int] = set()
    for first, last in re.findall(_MENTION, text):
        is_short_range = last and 0 < int(last) - int(first) < _LONGEST_MENTIONED_RANGE
        numbers.update(range(int(first), int(last) + 1) if is_short_range else [int(first)])
    return numbers


def map_mentions(text: str, change: Callable[[int, str], str]) -> str:
    """Replace each single ID with what `change` makes of its number and its text."""
    return re.sub(_ONE_MENTION, lambda found: change(int(found[1]), found[0]), text)


def strip_ids(text: str) -> str:
    """Remove every ID and range of IDs from a text."""
    return re.sub(_ID_OR_RANGE, "", re.sub(_NOW, "", text))


def normalise_first_id(line: str, new_number: int | None = None) -> str:
    """Write a line's first ID in upper case and without code marks, and perhaps renumber it."""

    def plain(found: re.Match[str]) -> str:
        return f"P{new_number or found[2]}{found[3]}"

    return re.sub(r"(`?)(?<![A-Za-z])[Pp](\d++)([a-z]?)\1", plain, line, count=1)


def renumber_mentions(text: str, new_ids: Mapping[int, int], rewrite_count: int = 0) -> str:
    """Rewrite the first `rewrite_count` IDs or ranges, and put the new ID beside each later one.

    In prose, `P3` may be a machine type, so it becomes `P3 (now P4)`. Code and URLs stay.
    """
    seen_count = 0

    def renumber(found: re.Match[str]) -> str:
        nonlocal seen_count
        if found["url"]:
            return found[0]
        seen_count += 1
        current = found["now"] or found["ids"]
        moved = re.sub(_RANGE, lambda ids: _moved_range(ids, new_ids), current)
        if moved == current:
            return found[0]
        if seen_count <= rewrite_count:
            return moved
        return f"{found['ids']} (now {moved})"

    return map_outside_code(text, lambda prose: re.sub(_TO_RENUMBER, renumber, prose))


def _moved_range(found: re.Match[str], new_ids: Mapping[int, int]) -> str:
    first = int(found["first"])
    if not found["last"]:
        return f"P{new_ids.get(first, first)}"
    last = int(found["last"])
    is_a_range = 0 < last - first < _LONGEST_MENTIONED_RANGE
    old = range(first, last + 1) if is_a_range else [first, last]
    new = [new_ids.get(number, number) for number in old]
    if is_a_range and new != list(range(new[0], new[-1] + 1)):
        return id_list(new)  # other points now stand between them
    ends_in_an_id = is_a_range or "P" in found["to"]
    return f"P{new[0]}{found['to']}{new[-1] if ends_in_an_id else last}"
