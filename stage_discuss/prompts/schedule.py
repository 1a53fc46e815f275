"""The one answer to who is next, which prompt suits them, and why a loop stops.

Whoever has the prompt is next. Otherwise the text decides, as `protocol.turns` reads it.
`wait` asks `reason_to_stop`, and `run` asks `reason_to_stop_after_cycle`. In `relay` the user
carries each turn, so it stops only when nobody is next.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, NamedTuple

from stage_discuss.prompts.reviewing import yet_to_review
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import questions_to_user, unanswered_messages
from stage_discuss.protocol.standings import Trail, find_trails
from stage_discuss.protocol.turns import Turn, by_longest_silence, next_turn, owed_points
from stage_discuss.sealing.baseline import fingerprint
from stage_discuss.store.snapshot import Snapshot

# Why models that take turns by themselves stop. After `question`, `stalled` or `limit`, the user
# can still run `handoff`.
Stop = Literal["ended", "agreed", "waiting", "question", "stalled", "limit"]
_Bound = Literal["stalled", "limit"]
Carrier = Literal["hand", "relay", "wait", "run"]  # what brings someone their prompts

ROUNDS_UNTIL_AGREED = 10  # for each participant


class Schedule(NamedTuple):
    turn: Turn | None  # None when it is the user's turn, or the discussion has ended
    writers: list[Participant]  # several if they were asked at once; none until someone joins
    has_prompt: bool = False  # the writers were asked already


def schedule(snapshot: Snapshot) -> Schedule:
    """Work out who writes the next round."""
    discussion = snapshot.discussion
    if not discussion.is_open:
        return Schedule(None, [])
    asked = [who for who in snapshot.history.expected(discussion) if who not in discussion.left]
    if asked:
        seen = snapshot.history.pending(discussion)[asked[0]].seen
        return Schedule(_turn_of(discussion, asked[0], seen), asked, has_prompt=True)
    blank = discussion.blank
    if blank and blank.signer.is_complete and blank.signer not in discussion.left:
        return Schedule(_turn_of(discussion, blank.signer), [blank.signer])
    turn = next_turn(discussion)
    if turn and turn.who:
        return Schedule(turn, [turn.who])
    if reviewers := by_longest_silence(discussion, yet_to_review(snapshot)):
        return Schedule(_turn_of(discussion, reviewers[0]), reviewers[:1])
    is_alone = len(discussion.present) == 1 and not snapshot.history.is_pair
    return Schedule(None if is_alone else turn, [])


def _turn_of(discussion: Discussion, who: Participant, seen: int | None = None) -> Turn:
    return Turn(discussion.next_round, who, owed_points(discussion, who, seen))


def reason_to_stop(snapshot: Snapshot) -> Stop | None:
    """Say why nobody should take a turn unasked. All get the same answer, and stop together."""
    discussion = snapshot.discussion
    if not discussion.is_open:
        return "ended"
    turn, writers, _ = schedule(snapshot)
    if any(not question.answer for question in questions_to_user(discussion)):
        return "question"
    is_review = bool(discussion.header.get("review"))
    if turn is None and next_turn(discussion) and not is_review:
        return None  # an agent that is alone in `wait` expects another to join
    if turn is None:
        return "waiting" if discussion.open_trails else "agreed"
    if not writers:
        return None  # someone has yet to join
    return _reached_bound(discussion, writers[0], round_limit(snapshot))


def round_limit(snapshot: Snapshot) -> int:
    """Return how many rounds each may write without a word from the user."""
    return snapshot.mode.rounds or ROUNDS_UNTIL_AGREED


def _reached_bound(discussion: Discussion, next_writer: Participant, limit: int) -> _Bound | None:
    """Say why `next_writer` should not begin another cycle, counting from the user's last round."""
    cycles = _cycles_since_the_user(discussion.rounds)
    if not cycles or all(round_.signer != next_writer for round_ in cycles[-1]):
        return None
    if not _has_moved_since(discussion, cycles[-1][0].position - 1):
        return "stalled"
    if len(cycles) >= limit:
        return "limit"
    return None


def _cycles_since_the_user(rounds: Sequence[Round]) -> list[list[Round]]:
    """Split the rounds after the user's last one into cycles, in which nobody writes twice."""
    cycles: list[list[Round]] = []
    for round_ in rounds:
        if round_.signer.is_user:
            cycles = []
        elif not cycles or any(round_.signer == other.signer for other in cycles[-1]):
            cycles.append([round_])
        else:
            cycles[-1].append(round_)
    return cycles


def in_speaking_order(snapshot: Snapshot, people: Collection[Participant]) -> list[Participant]:
    """Order some people for one cycle of `run`: whoever is next, then the longest silent."""
    writers = schedule(snapshot).writers
    return sorted(
        by_longest_silence(snapshot.discussion, people), key=lambda who: who not in writers
    )


def is_due(snapshot: Snapshot, who: Participant) -> bool:
    """Tell whether someone has anything to write, when their turn in a cycle of `run` comes."""
    discussion = snapshot.discussion
    is_opening = not discussion.points and not discussion.header.get("review")
    if is_opening or discussion.last_round_of(who) is None or who in yet_to_review(snapshot):
        return True
    if owed_points(discussion, who) or unanswered_messages(discussion):
        return True
    return who in schedule(snapshot).writers


def reason_to_stop_after_cycle(
    snapshot: Snapshot, people: Collection[Participant], began_after: int, until_agreed: bool
) -> Literal["agreed", "waiting", "stalled"] | None:
    """Say why `run` begins no further cycle. A question to the user does not stop it."""
    discussion = snapshot.discussion
    if discussion.points and not discussion.open_trails and not unanswered_messages(discussion):
        return "agreed"
    if not any(is_due(snapshot, who) for who in people):
        return "waiting"
    if until_agreed and not _has_moved_since(discussion, began_after):
        return "stalled"
    return None


def _has_moved_since(discussion: Discussion, round_count: int) -> bool:
    """Tell whether a point was raised, or anyone changed position, after `round_count` rounds."""
    points = {
        number: point for number, point in discussion.points.items() if point.round <= round_count
    }
    before = find_trails(points, discussion.rounds[:round_count], discussion.present)
    return _state_of_points(before) != _state_of_points(discussion.trails)


def _state_of_points(trails: Mapping[int, Trail]) -> object:
    """Sum up each point's standing and everyone's last position on it, for comparing."""
    positions = {}
    for number, trail in trails.items():
        speakers = (trail.point.author, *trail.latest)
        positions[number] = (trail.standing, {who: trail.positions(who)[-1] for who in speakers})
    return positions


def gets_short_prompt(snapshot: Snapshot, who: Participant) -> bool:
    """Tell whether someone has shown that they can read the file, so the short prompt will do."""
    history = snapshot.history
    if history.has_used_wait(who) or history.is_pair:
        return True
    last = snapshot.discussion.last_round_of(who)
    return last is not None and fingerprint(last.text) not in history.added


def carrier_of(snapshot: Snapshot, who: Participant | None) -> Carrier:
    """Say how someone got their last prompt. A newcomer is taken to follow the others."""
    history = snapshot.history
    own = history.last_prompt_to(who) if who else None
    if own and own.agent:
        return "run"
    if history.is_pair or (who and history.has_used_wait(who)):
        return "wait"
    sent = own or (history.sent_prompts[-1] if history.sent_prompts else None)
    if sent and sent.agent:
        return "run"
    return "relay" if sent and sent.from_relay else "hand"
