"""The points that agreement has closed, for a person or their author to check.

No word list can tell whether a reason holds a condition, so its words go to those who can.
"""

from typing import NamedTuple

from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Response
from stage_discuss.protocol.parse.agreement import is_read_by_the_user
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.standings import Trail, make_trail


class Closing(NamedTuple):
    trail: Trail
    agreements: list[Response]  # all that keep it closed, the newest last


def closed_by_last_round(discussion: Discussion) -> list[Closing]:
    """The points that an `agree` in the newest round closed, unless the user read it so."""
    if not discussion.rounds or discussion.rounds[-1].signer.is_user:
        return []
    closings = []
    for response in discussion.rounds[-1].responses:
        if response.stance != "agree" or is_read_by_the_user(response.phrase):
            continue
        trail = discussion.trails[response.point]
        before = make_trail(
            trail.point, trail.responses[:-1], discussion.present, discussion.rounds
        )
        if trail.concession is response:
            closings.append(Closing(trail, [response]))
        elif trail.standing == "agreed" and before.is_open:
            agreements = [each for each in trail.latest.values() if each.stance == "agree"]
            closings.append(Closing(trail, sorted(agreements, key=lambda each: each.round)))
    return closings


def own_points_closed_since(discussion: Discussion, author: Participant) -> list[int]:
    """The author's points that closed on an agreement which their last round could not see."""
    own_round = discussion.last_round_of(author)
    if own_round is None:
        return []
    return [
        number
        for number, trail in discussion.trails.items()
        if trail.point.author == author and trail.standing == "agreed"
        if any(each.round > own_round.seen and each.who != author for each in trail.responses)
    ]
