"""A point's label, as in `Proposal, replacing P2:`, and which points replace which.

None of this changes a standing.
"""

import re
from functools import lru_cache
from typing import Literal, NamedTuple

from stage_discuss.markdown.text import DASHES, strip_emphasis
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.ids import ID, read_leading_ids, text_from
from stage_discuss.protocol.model import LeadingIds, Point
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.vocabulary import REPLACES, REPLACING

# Here a `finding` is any point without a label. It has nothing to do with a rule's `Finding`.
PointKind = Literal["finding", "proposal", "settlement"]

_LONGEST_LABEL = 200
_LONGEST_RANGE = 100

_MAY_HAVE_LABEL = rf"(?i)[\W_]*+(?:proposal|settlement|{REPLACES}|{REPLACING})"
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
    if not re.match(_MAY_HAVE_LABEL, text):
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
    """List the IDs, whole or partial, that a point's label names as replaced or amended."""
    kind, rest = _read_kind(strip_emphasis(text[:_LONGEST_LABEL]))
    return _read_replaced(rest, follows_kind=kind != "finding")


def strip_label(text: str) -> str:
    """Remove the label and its colon from a text. A text without both stays as it is."""
    while read_label(text) != Label():
        colon = re.match(r"[^:：.]{1,120}+[:：](?=[*_]*+(?:\s|$))|[^:：.]{1,120}+：", text)
        if colon is None:
            break
        text = text_from(text, colon.end()).lstrip("\n")
    return text


def _read_kind(text: str) -> tuple[PointKind, str]:
    """Split a text into the kind that it starts with, and the rest."""
    for kind, pattern in _KINDS.items():
        if found := re.match(pattern, text):
            return kind, text[found.end() :]
    return "finding", text


def _read_replaced(text: str, follows_kind: bool) -> LeadingIds | None:
    """Read the IDs in an opening `Replaces P3`; None when the text does not open so."""
    found = re.match(_REPLACEMENT, text)
    if found is None:
        return None
    ids = _read_further_points(read_leading_ids(text[found.end() :]))
    if ids is None or found["verb"] or ids.has_separator:
        return ids
    # `Replacing P3 would cost more` is a claim about P3, but `Proposal, replacing P3` is a label.
    is_part_of_the_label = follows_kind and not re.search(_COLON, found["before"])
    return ids if is_part_of_the_label else None


def _read_further_points(ids: LeadingIds | None) -> LeadingIds | None:
    """Read on through `P1 and amending P2`."""
    if ids is None:
        return None
    verb = re.match(_FURTHER_REPLACEMENT, ids.rest)
    further = _read_further_points(read_leading_ids(ids.rest[verb.end() :])) if verb else None
    if further is None:
        return ids
    return further._replace(ranges=ids.ranges + further.ranges)


def _whole_points(ids: LeadingIds) -> tuple[int, ...]:
    """List the numbers of the points that some IDs name as a whole.

    `Amends P4a` leaves the rest of P4 standing, so it replaces no point.
    """
    numbers: list[int] = []
    for first, last, part in ids.ranges:
        if not part and last - first < _LONGEST_RANGE:
            numbers += range(first, last + 1)
    return tuple(dict.fromkeys(numbers))


class Succession:
    """The kinds and the successors of a discussion's points, all by the number of a point."""

    def __init__(self, discussion: Discussion) -> None:
        self._discussion = discussion
        self.kind: dict[int, PointKind] = {}
        self.replaces: dict[int, list[int]] = {}
        for point in discussion.points.values():
            label = read_label(point.text)
            self.kind[point.number] = label.kind
            self.replaces[point.number] = [
                number for number in label.replaces if self._could_replace(point, number)
            ]

        # Of the points that directly replace it, take the newest that still stands or has a
        # successor that does. Failing that, take the newest.
        self.replaced_by: dict[int, int] = {}
        # The newest successor, direct or not, that was neither withdrawn nor rejected.
        self.current_version: dict[int, int] = {}
        for number in reversed(list(discussion.points)):
            self._link_predecessors(number)

        self._earlier_versions: dict[int, list[int]] = {}
        for old, current in sorted(self.current_version.items()):
            self._earlier_versions.setdefault(current, []).append(old)

    def earlier_versions(self, number: int) -> list[Trail]:
        """List the points of which this one is the current version."""
        return [self._discussion.trails[old] for old in self._earlier_versions.get(number, [])]

    def is_outdated(self, trail: Trail) -> bool:
        """Tell whether a point has a successor, and was left open or was withdrawn for it."""
        if trail.point.number not in self.current_version:
            return False
        return trail.is_open or trail.standing == "conceded"

    def _could_replace(self, point: Point, number: int) -> bool:
        """Tell whether the writer of `point` could see the point with `number`."""
        other = self._discussion.points.get(number)
        if other is None:
            return False
        if other.round == point.round:
            return other.line < point.line
        return other.round <= self._discussion.rounds[point.round - 1].seen

    def _link_predecessors(self, number: int) -> None:
        current = self.current_version.get(number)
        if current is None and not self._discussion.trails[number].is_dropped:
            current = number
        for old in self.replaces[number]:
            self.replaced_by.setdefault(old, number)
            if current is not None and old not in self.current_version:
                self.current_version[old] = current
                self.replaced_by[old] = number


@lru_cache(maxsize=2)  # a screen asks once for each point
def succession_of(discussion: Discussion) -> Succession:
    """Work out which points replace which, once for each discussion."""
    return Succession(discussion)
