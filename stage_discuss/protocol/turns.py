"""Who owes a stance on what, and whose turn it is."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.entries import read_user_questions
from stage_discuss.protocol.model import Response, Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import unanswered_messages
from stage_discuss.protocol.standings import Trail, make_trail


class Turn(NamedTuple):
    """The next round: its number, its writer, and the points that it owes a stance on."""

    round: int
    who: Participant | None  # None while nobody else is listed
    owes: list[int]


class Gap(NamedTuple):
    """A round, and the points that it owed but left unanswered."""

    round: Round
    points: list[int]


def next_turn(discussion: Discussion) -> Turn | None:
    """Whose turn it is by the text alone; None when it is the user's, or the discussion has ended.

    Commands ask `prompts.schedule`, which also knows who has the prompt.
    """
    if not discussion.is_open:
        return None
    number = discussion.next_round
    present = discussion.present

    has_model_round = any(not round_.signer.is_user for round_ in discussion.rounds)
    if not has_model_round and not discussion.points:
        opener = present[0] if present else None
        return Turn(number, opener, [])

    for who in by_longest_silence(discussion, present):
        if owes := owed_points(discussion, who):
            return Turn(number, who, owes)

    if present and unanswered_messages(discussion):
        return Turn(number, _who_answers_the_user(discussion), [])
    if not discussion.left and _lacks_someone_to_answer(discussion):
        return Turn(number, None, [trail.point.number for trail in discussion.open_trails])
    return None


def _who_answers_the_user(discussion: Discussion) -> Participant:
    """Whoever asked the user something in the last model's round; or else the longest silent."""
    last = next(
        (round_ for round_ in reversed(discussion.rounds) if not round_.signer.is_user), None
    )
    if last and last.signer in discussion.present and read_user_questions(last.text):
        return last.signer
    return by_longest_silence(discussion, discussion.present)[0]


def _lacks_someone_to_answer(discussion: Discussion) -> bool:
    """Tell whether a point is waiting, and nobody but its author is there."""
    present = set(discussion.present)
    waiting = (trail for trail in discussion.open_trails if trail.standing == "waiting")
    return any(present <= {trail.point.author} for trail in waiting)


def by_longest_silence(discussion: Discussion, people: Iterable[Participant]) -> list[Participant]:
    """Sort people by their last round, with those who have none first. Ties keep their order."""
    last_round = {round_.signer: round_.position for round_ in discussion.rounds}
    return sorted(people, key=lambda who: last_round.get(who, 0))


def owed_points(discussion: Discussion, who: Participant, seen: int | None = None) -> list[int]:
    """List the points that a round by `who` must answer, when it sees the first `seen` rounds."""
    if who.is_user:
        return []
    if seen is None:
        seen = len(discussion.rounds)
    present = set(discussion.present)
    is_joining = who not in present
    present.add(who)

    owed = []
    for number, trail in discussion.trails.items():
        is_open_for_them = trail.is_open or (is_joining and trail.standing == "agreed")
        if is_open_for_them and _owes(discussion, trail, who, seen, present):
            owed.append(number)
    return owed


def _owes(
    discussion: Discussion, trail: Trail, who: Participant, seen: int, present: set[Participant]
) -> bool:
    """Tell whether a point is open as far as `who` can see, with something for them to answer."""
    if trail.point.round > seen:
        return False
    if _is_up_to_date(discussion, trail, who, seen):
        return False
    known = [
        response for response in trail.responses if response.round <= seen or response.who == who
    ]
    return make_trail(trail.point, known, present, discussion.rounds).is_open


def _is_up_to_date(discussion: Discussion, trail: Trail, who: Participant, seen: int) -> bool:
    """Tell whether `who` has spoken on a point, and nobody has since said anything to answer."""
    is_author = trail.point.author == who
    own = _last_response_of(trail, who)
    if own is None and not is_author:
        return False
    spoke_in = own.round if own else trail.point.round
    seen_then = discussion.rounds[spoke_in - 1].seen
    backs_the_point = is_author or (own is not None and own.stance == "agree")

    for response in trail.responses:
        is_new_to_them = seen_then < response.round <= seen and response.who != who
        is_mere_support = backs_the_point and response.stance == "agree"
        if is_new_to_them and not is_mere_support:
            return False
    return True


def _last_response_of(trail: Trail, who: Participant) -> Response | None:
    return next((response for response in reversed(trail.responses) if response.who == who), None)


def find_gaps(discussion: Discussion, *, strict: bool = False) -> Iterator[Gap]:
    """Find the gaps that still matter, each in the latest round that had it.

    Unless `strict`, a point that is owed only because an agreement was not plain is no gap.
    """
    if not discussion.is_open:
        return
    open_trails = discussion.open_trails
    first_round = {round_.signer: round_.position for round_ in reversed(discussion.rounds)}
    signers = [who for who in discussion.present if who in first_round]

    for who in signers:
        own_rounds = [round_ for round_ in discussion.rounds if round_.signer == who]
        # Judge a writer by their round that saw the most, so that a later blind one hides no gap.
        widest = max(own_rounds, key=lambda round_: (round_.seen, round_.position))
        # A response that cannot be read is another rule's finding, and not a gap.
        attempted = {
            response.point
            for round_ in own_rounds
            if round_.position >= widest.position
            for response in round_.responses
        }
        # Someone who joined later must not open a gap in a past round.
        present_then = {who, *(other for other in signers if first_round[other] <= widest.seen)}
        missed = [
            trail.point.number
            for trail in open_trails
            if trail.point.number not in attempted
            and all(
                reading.is_open and _owes(discussion, reading, who, widest.seen, present_then)
                for reading in _readings(discussion, trail, strict)
            )
        ]
        if missed:
            yield Gap(widest, missed)


def _readings(discussion: Discussion, trail: Trail, strict: bool) -> Iterator[Trail]:
    """Return a trail as it is and, unless `strict`, with qualified agreements as plain ones."""
    yield trail
    if not strict and any(response.is_qualified for response in trail.responses):
        responses = [response.leniently() for response in trail.responses]
        yield make_trail(trail.point, responses, discussion.present, discussion.rounds)
