"""What is left for the user to decide, and which points have just closed.

Every screen shows this one list of what is left.
"""

from typing import NamedTuple

from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Response, strip_closing_evidence
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import Question, questions_to_user
from stage_discuss.protocol.stances import is_read_by_the_user
from stage_discuss.protocol.standings import Trail, make_trail
from stage_discuss.protocol.succession import strip_label, succession_of


class PointToDecide(NamedTuple):
    trail: Trail
    is_candidate: bool  # the settlement candidate, which is shown whole
    replaced: list[Trail]  # its earlier versions
    not_answered_by: list[Participant]


class ToDecide(NamedTuple):
    questions: list[Question]
    points: list[PointToDecide]  # the settlement candidate first
    waiting: list[PointToDecide]  # those that merely wait for a model's answer

    @property
    def all_points(self) -> list[PointToDecide]:
        items = [*self.points, *self.waiting]
        return sorted(items, key=lambda item: (not item.is_candidate, item.trail.point.number))

    @property
    def is_empty(self) -> bool:
        return not self.questions and not self.points


class Closing(NamedTuple):
    """A point that an `agree` closed."""

    trail: Trail
    agreements: list[Response]  # all that keep it closed, the newest last


def left_to_decide(discussion: Discussion) -> ToDecide:
    """Unanswered questions, the settlement candidate, then the other open points."""
    if not discussion.is_open:
        return ToDecide([], [], [])
    questions = [question for question in questions_to_user(discussion) if not question.answer]
    candidate = settlement_candidate(discussion)
    trails = [trail for trail in open_points(discussion) if trail is not candidate]
    if candidate:
        trails.insert(0, candidate)

    succession = succession_of(discussion)
    present = discussion.present
    to_decide = ToDecide(questions, [], [])
    for trail in trails:
        have_spoken = {trail.point.author, *trail.latest}
        silent = [who for who in present if who not in have_spoken and trail.is_open]
        replaced = succession.earlier_versions(trail.point.number)
        items = to_decide.waiting if trail.standing == "waiting" and silent else to_decide.points
        items.append(PointToDecide(trail, trail is candidate, replaced, silent))
    return to_decide


def open_points(discussion: Discussion) -> list[Trail]:
    """List the open points, without those that a successor speaks for."""
    succession = succession_of(discussion)
    return [trail for trail in discussion.open_trails if not succession.is_outdated(trail)]


def settlement_candidate(discussion: Discussion) -> Trail | None:
    """Find the proposed decision: the newest `Settlement candidate` not withdrawn or rejected.

    A candidate that was amended counts as its amendment.
    """
    succession = succession_of(discussion)
    for number in reversed(list(discussion.points)):
        if succession.kind[number] != "settlement":
            continue
        trail = discussion.trails[succession.current_version.get(number, number)]
        if not trail.is_dropped:
            return trail
    return None


def proposed_decision(discussion: Discussion) -> str:
    """Return the settlement candidate's words without its label; empty when there is none."""
    candidate = settlement_candidate(discussion)
    if candidate is None:
        return ""
    return strip_closing_evidence(strip_label(candidate.point.text))


def closed_by_last_round(discussion: Discussion) -> list[Closing]:
    """List the points that the newest round closed with an `agree`, unless by `--read`."""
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
        if trail.withdrawal is response:
            closings.append(Closing(trail, [response]))
        elif trail.standing == "agreed" and before.is_open:
            agreements = [
                response for response in trail.latest.values() if response.stance == "agree"
            ]
            closings.append(Closing(trail, sorted(agreements, key=lambda response: response.round)))
    return closings


def own_points_closed_since(discussion: Discussion, author: Participant) -> list[int]:
    """List the author's points that closed on an agreement which their last round could not see."""
    own_round = discussion.last_round_of(author)
    if own_round is None:
        return []
    return [
        number
        for number, trail in discussion.trails.items()
        if trail.point.author == author and trail.standing == "agreed"
        if any(
            response.round > own_round.seen and response.who != author
            for response in trail.responses
        )
    ]
