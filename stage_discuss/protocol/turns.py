"""Coverage: who owes a stance on what, and whose turn it is."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from stage_discuss.protocol.model import Discussion, Round
from stage_discuss.protocol.participants import Who
from stage_discuss.protocol.standings import Trail, trail

Trails = Mapping[int, Trail]


class Turn(NamedTuple):
    """The next round. `who` is None while nobody else is listed."""

    round: int
    who: Who | None
    owes: list[int]


def owed(discussion: Discussion, trails: Trails, who: Who, seen: int | None = None) -> list[int]:
    """The points that a round by `who`, seeing the first `seen` rounds, must answer."""
    seen = len(discussion.rounds) if seen is None else seen
    if who.is_user:
        return []
    is_new = who not in discussion.participants or who in discussion.left
    present = {who, *discussion.participants} - (discussion.left - {who})
    return [
        number
        for number, now in trails.items()
        if (now.is_open or (is_new and now.standing == "agreed"))
        and _owes(discussion, now, who, seen, present)
    ]


def _owes(discussion: Discussion, now: Trail, who: Who, seen: int, present: set[Who]) -> bool:
    point = now.point
    if point.round > seen:
        return False
    own = next((response for response in reversed(now.responses) if response.who == who), None)
    if own or point.author == who:
        known = discussion.rounds[(own.round if own else point.round) - 1].seen
        backs_it = point.author == who or (own is not None and own.stance == "agree")
        if not any(
            known < r.round <= seen and r.who != who and not (backs_it and r.stance == "agree")
            for r in now.responses
        ):
            return False
    visible = [r for r in now.responses if r.round <= seen or r.who == who]
    return trail(point, visible, present, discussion.rounds).is_open


def gaps(discussion: Discussion, trails: Trails) -> Iterator[tuple[Round, list[int]]]:
    """The gaps in coverage that still matter, each in the latest round that had it."""
    if not discussion.is_open:
        return
    still_open = [now for now in trails.values() if now.is_open]
    first_round = {r.signer: r.position for r in reversed(discussion.rounds)}
    for who in discussion.participants:
        if who in discussion.left or who not in first_round:
            continue
        own = [round_ for round_ in discussion.rounds if round_.signer == who]
        # A response whose stance cannot be read is another rule's finding, and no gap.
        tried = {response.point: r.position for r in own for response in r.responses}
        # A round that saw less than an earlier one does not take that one's gaps over.
        widest = max(own, key=lambda round_: (round_.seen, round_.position))
        # Someone who was listed later must not open a gap in a past round.
        present = {who, *(p for p, at in first_round.items() if at <= widest.seen)}
        present = (present & set(discussion.participants)) - discussion.left
        missed = [
            now.point.number
            for now in still_open
            if tried.get(now.point.number, 0) < widest.position
            and _owes(discussion, now, who, widest.seen, present)
        ]
        if missed:
            yield widest, missed


def silent_longest(discussion: Discussion, people: list[Who]) -> list[Who]:
    last = {round_.signer: round_.position for round_ in discussion.rounds}
    return sorted(people, key=lambda who: last.get(who, 0))


def next_turn(discussion: Discussion, trails: Trails) -> Turn | None:
    """None when it is the user's turn, or the discussion has ended."""
    if not discussion.is_open:
        return None
    number = discussion.next_round
    present = [who for who in discussion.participants if who not in discussion.left]
    if not trails and all(round_.signer.is_user for round_ in discussion.rounds):
        return Turn(number, present[0] if present else None, [])
    for who in silent_longest(discussion, present):
        if owes := owed(discussion, trails, who):
            return Turn(number, who, owes)
    alone = any(
        now.standing == "waiting" and not set(present) - {now.point.author}
        for now in trails.values()
    )
    if alone and not discussion.left:
        return Turn(number, None, [n for n, now in trails.items() if now.is_open])
    return None
