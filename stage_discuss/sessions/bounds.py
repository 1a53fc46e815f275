"""When models that take turns by themselves have talked enough."""

from collections.abc import Mapping, Sequence
from typing import Literal

from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.standings import Trail, find_trails

ROUNDS_UNTIL_AGREED = 10  # for each participant

Bound = Literal["stalled", "limit"]


def reached_bound(discussion: Discussion, next_writer: Participant, limit: int) -> Bound | None:
    """Why `next_writer` should not begin another cycle. It counts from the user's last round."""
    cycles = _cycles_since_the_user(discussion.rounds)
    if not cycles or all(round_.signer != next_writer for round_ in cycles[-1]):
        return None
    if not has_moved_since(discussion, cycles[-1][0].position - 1):
        return "stalled"
    if len(cycles) >= limit:
        return "limit"
    return None


def has_moved_since(discussion: Discussion, round_count: int) -> bool:
    """Whether a point was raised, or anyone changed position, after the first rounds."""
    points = {
        number: point for number, point in discussion.points.items() if point.round <= round_count
    }
    before = find_trails(points, discussion.rounds[:round_count], discussion.present)
    return _positions(before) != _positions(discussion.trails)


def _cycles_since_the_user(rounds: Sequence[Round]) -> list[list[Round]]:
    """In one cycle, nobody writes twice."""
    cycles: list[list[Round]] = []
    for round_ in rounds:
        if round_.signer.is_user:
            cycles = []
        elif not cycles or any(round_.signer == other.signer for other in cycles[-1]):
            cycles.append([round_])
        else:
            cycles[-1].append(round_)
    return cycles


def _positions(trails: Mapping[int, Trail]) -> object:
    positions = {}
    for number, trail in trails.items():
        speakers = (trail.point.author, *trail.latest)
        positions[number] = (trail.standing, {who: trail.positions(who)[-1] for who in speakers})
    return positions
