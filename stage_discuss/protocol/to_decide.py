"""What is left for the user to decide. Every screen shows this one list."""

from typing import NamedTuple

from stage_discuss.protocol.claims import without_closing_evidence
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.parse.labels import without_label
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import Question, questions_to_user
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of


class PointToDecide(NamedTuple):
    trail: Trail
    is_candidate: bool  # the settlement candidate, which is shown whole
    replaced: list[Trail]  # its earlier versions
    not_answered_by: list[Participant]


class ToDecide(NamedTuple):
    questions: list[Question]
    points: list[PointToDecide]  # the settlement candidate first

    @property
    def is_empty(self) -> bool:
        return not self.questions and not self.points


def left_to_decide(discussion: Discussion) -> ToDecide:
    """Unanswered questions, the settlement candidate, then the other open points."""
    if not discussion.is_open:
        return ToDecide([], [])
    questions = [question for question in questions_to_user(discussion) if not question.answer]
    candidate = settlement_candidate(discussion)
    trails = [trail for trail in open_points(discussion) if trail is not candidate]
    if candidate:
        trails.insert(0, candidate)

    succession = succession_of(discussion)
    present = discussion.present
    points = []
    for trail in trails:
        have_spoken = {trail.point.author, *trail.latest}
        silent = [who for who in present if who not in have_spoken and trail.is_open]
        replaced = succession.earlier_versions(trail.point.number)
        points.append(PointToDecide(trail, trail is candidate, replaced, silent))
    return ToDecide(questions, points)


def open_points(discussion: Discussion) -> list[Trail]:
    """The open points, without those that a successor speaks for."""
    succession = succession_of(discussion)
    return [trail for trail in discussion.open_trails if not succession.is_outdated(trail)]


def settlement_candidate(discussion: Discussion) -> Trail | None:
    """The newest one that was not conceded or rejected. Its amendment stands in for one."""
    succession = succession_of(discussion)
    for number in reversed(list(discussion.points)):
        if succession.kind[number] != "settlement":
            continue
        trail = discussion.trails[succession.current_version.get(number, number)]
        if not trail.is_dropped:
            return trail
    return None


def proposed_decision(discussion: Discussion) -> str:
    """The settlement candidate's own words, without its label; empty when there is none."""
    candidate = settlement_candidate(discussion)
    if candidate is None:
        return ""
    return without_closing_evidence(without_label(candidate.point.text))
