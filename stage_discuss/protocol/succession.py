"""The kind of each point, and which points replace which. None of this changes a standing."""

from functools import lru_cache

from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Point
from stage_discuss.protocol.parse.labels import PointKind, read_label
from stage_discuss.protocol.standings import Trail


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

        # The direct successor: the newest that is alive or leads to one, or else the newest.
        self.replaced_by: dict[int, int] = {}
        # The newest successor, direct or not, that was neither withdrawn nor rejected.
        self.current_version: dict[int, int] = {}
        for number in reversed(list(discussion.points)):
            self._link_predecessors(number)

        self._earlier_versions: dict[int, list[int]] = {}
        for old, current in sorted(self.current_version.items()):
            self._earlier_versions.setdefault(current, []).append(old)

    def earlier_versions(self, number: int) -> list[Trail]:
        """The points of which this one is the current version."""
        return [self._discussion.trails[old] for old in self._earlier_versions.get(number, [])]

    def is_outdated(self, trail: Trail) -> bool:
        """Whether a successor speaks for a point that was left open, or was withdrawn for it."""
        if trail.point.number not in self.current_version:
            return False
        return trail.is_open or trail.standing == "conceded"

    def _could_replace(self, point: Point, number: int) -> bool:
        """Whether the point with `number` is one that the writer of `point` could see."""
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
    """A discussion's succession, which is worked out only once."""
    return Succession(discussion)
