"""The label that a point may start with: `Proposal:`, `Settlement candidate`, `Replaces P3:`."""

import re
from typing import Literal, NamedTuple

from stage_discuss.markdown.text import DASHES, strip_emphasis
from stage_discuss.protocol.ids import ID, read_leading_ids, text_from
from stage_discuss.protocol.model import LeadingIds
from stage_discuss.protocol.vocabulary import REPLACES, REPLACING

PointKind = Literal["finding", "proposal", "settlement"]

_LONGEST_LABEL = 200
_LONGEST_RANGE = 100

_MAY_HAVE_LABEL = re.compile(rf"(?i)[\W_]*+(?:proposal|settlement|{REPLACES}|{REPLACING})")
_COLON = rf"\s?[:：]|\s[{DASHES}]"
_KINDS: dict[PointKind, str] = {
    "proposal": rf"(?i)\W*+proposal(?={_COLON}|[,( ]++(?:{REPLACES}|{REPLACING})\b)",
    "settlement": rf"(?i)\W*+settlement[ -]candidate\b(?! {ID})",
}
_REPLACEMENT = rf"(?i)(?P<before>\W*+)(?:(?P<verb>{REPLACES})|{REPLACING}) "
_FURTHER_REPLACEMENT = rf"(?i)[,;& ]*+(?:and )?(?:{REPLACES}|{REPLACING}) "


class Label(NamedTuple):
    """A point's kind, and the numbers of the points that it says it replaces."""

    kind: PointKind = "finding"
    replaces: tuple[int, ...] = ()


def read_label(text: str) -> Label:
    """Read a point's label, in which the kind and what is replaced may stand in either order."""
    if not _MAY_HAVE_LABEL.match(text):
        return Label()
    start = strip_emphasis(text[:_LONGEST_LABEL])
    kind, rest = _read_kind(start)
    ids = _read_replaced(rest, follows_kind=kind != "finding")
    if ids is None:
        return Label(kind)
    if kind == "finding":
        kind, _ = _read_kind(ids.rest)
    return Label(kind, _whole_points(ids))


def replaced_ids(text: str) -> LeadingIds | None:
    """The IDs that a point's label names as replaced or amended, parts of points among them."""
    kind, rest = _read_kind(strip_emphasis(text[:_LONGEST_LABEL]))
    return _read_replaced(rest, follows_kind=kind != "finding")


def without_label(text: str) -> str:
    """What follows the label's colon. A text without both stays as it is."""
    while read_label(text) != Label():
        colon = re.match(r"[^:：.]{1,120}+[:：](?=[*_]*+(?:\s|$))|[^:：.]{1,120}+：", text)
        if colon is None:
            break
        text = text_from(text, colon.end()).lstrip("\n")
    return text


def _read_kind(text: str) -> tuple[PointKind, str]:
    """The kind that a text starts with, and the rest of the text."""
    for kind, pattern in _KINDS.items():
        if found := re.match(pattern, text):
            return kind, text[found.end() :]
    return "finding", text


def _read_replaced(text: str, follows_kind: bool) -> LeadingIds | None:
    """The IDs in an opening `Replaces P3`; None when the text does not open so."""
    found = re.match(_REPLACEMENT, text)
    if found is None:
        return None
    ids = _with_further_points(read_leading_ids(text[found.end() :]))
    if ids is None or found["verb"] or ids.has_separator:
        return ids
    # `Replacing P3 would cost more` is a claim about P3, but `Proposal, replacing P3` is a label.
    is_part_of_the_label = follows_kind and not re.search(_COLON, found["before"])
    return ids if is_part_of_the_label else None


def _with_further_points(ids: LeadingIds | None) -> LeadingIds | None:
    """Read on through `P1 and amending P2`."""
    if ids is None:
        return None
    verb = re.match(_FURTHER_REPLACEMENT, ids.rest)
    further = _with_further_points(read_leading_ids(ids.rest[verb.end() :])) if verb else None
    if further is None:
        return ids
    return further._replace(ranges=ids.ranges + further.ranges)


def _whole_points(ids: LeadingIds) -> tuple[int, ...]:
    """The numbers of the points that some IDs name as a whole.

    `Amends P4a` leaves the rest of P4 standing, so it replaces no point.
    """
    numbers: list[int] = []
    for first, last, part in ids.ranges:
        if not part and last - first < _LONGEST_RANGE:
            numbers += range(first, last + 1)
    return tuple(dict.fromkeys(numbers))
