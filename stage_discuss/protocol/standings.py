"""Where a point stands. This is the only place that works it out."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from stage_discuss.protocol.model import Point, Response, Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.vocabulary import CHALLENGES, DOUBTS, Stance

Standing = Literal["upheld", "rejected", "conceded", "disputed", "held", "waiting", "agreed"]

_OPEN = ("disputed", "held", "waiting")


def standing_word(standing: Standing) -> str:
    """Spell a standing as people read it.

    Models write `withdraw`, so `conceded` is shown as "withdrawn". JSON keeps the released value.
    """
    return "withdrawn" if standing == "conceded" else standing


class PositionChange(NamedTuple):
    """A response with which someone changed their stance, or withdrew their own point."""

    before: Stance | None  # None when an author gives up the point that they raised
    response: Response


class Trail(NamedTuple):
    """A point, every readable response to it in order, and where that leaves it."""

    point: Point
    responses: tuple[Response, ...]
    standing: Standing
    withdrawal: Response | None  # the one with which its author withdrew it

    @property
    def standing_word(self) -> str:
        """Spell the standing as people read it."""
        return standing_word(self.standing)

    @property
    def is_open(self) -> bool:
        return self.standing in _OPEN

    @property
    def is_dropped(self) -> bool:
        """Tell whether the point was withdrawn or rejected."""
        return self.standing in ("conceded", "rejected")

    @property
    def statements(self) -> list[Point | Response]:
        """List the point itself, then its responses."""
        return [self.point, *self.responses]

    @property
    def latest(self) -> dict[Participant, Response]:
        """Map each participant to their last response."""
        return {response.who: response for response in self.responses}

    @property
    def challengers(self) -> list[Response]:
        """List the challenges that still stand."""
        return [response for response in self.latest.values() if self.is_challenge(response)]

    @property
    def supporters(self) -> list[Response]:
        """List the last responses of the author, and of those who agree."""
        return [
            response
            for response in self.latest.values()
            if response.who == self.point.author or response.stance == "agree"
        ]

    @property
    def is_backed(self) -> bool:
        """Tell whether the author stands by the point, or another model's last word is `agree`."""
        if self.withdrawal:
            return False
        author = self.point.author
        if not author.is_user and self.positions(author)[-1] == "for":
            return True
        return any(
            response.stance == "agree" and not response.who.is_user
            for response in self.latest.values()
        )

    @property
    def was_challenged(self) -> bool:
        return any(map(self.is_challenge, self.responses))

    def is_challenge(self, response: Response) -> bool:
        """Tell whether a response is another model's refutation, hold or mixed answer."""
        if response.who == self.point.author or response.who.is_user:
            return False
        return response.stance in CHALLENGES

    def positions(self, who: Participant) -> list[str]:
        """List someone's stances in order. Every way of standing by one's own point is `for`."""
        stances = [response.stance or "" for response in self.responses if response.who == who]
        if who != self.point.author:
            return list(stances)
        positions = ["for"]
        for stance in stances:
            is_retreat = stance in (*DOUBTS, "withdraw")
            positions.append(stance if is_retreat else "for")
        return positions

    @property
    def changes(self) -> list[PositionChange]:
        """List the author's withdrawal, and each time that someone else changed their stance."""
        last_stance: dict[Participant, Stance | None] = {}
        changes = []
        for response in self.responses:
            if response is self.withdrawal:
                changes.append(PositionChange(None, response))
            elif response.who != self.point.author:
                before = last_stance.get(response.who, response.stance)
                if before != response.stance:
                    changes.append(PositionChange(before, response))
                last_stance[response.who] = response.stance
        return changes

    @property
    def is_stalled(self) -> bool:
        """Tell whether both sides have repeated their stance."""
        if not self.is_open:
            return False
        return self._any_repeats(self.challengers) and self._any_repeats(self.supporters)

    def _any_repeats(self, side: Iterable[Response]) -> bool:
        for response in side:
            positions = self.positions(response.who)
            if len(positions) > 1 and positions[-1] == positions[-2]:
                return True
        return False


def find_trails(
    points: Mapping[int, Point], rounds: Sequence[Round], present: Collection[Participant]
) -> dict[int, Trail]:
    """Build every point's trail, in the order of their IDs."""
    responses: dict[int, list[Response]] = {number: [] for number in points}
    for round_ in rounds:
        for response in round_.responses:
            if response.stance:
                responses[response.point].append(response)
    return {
        number: make_trail(points[number], responses[number], present, rounds)
        for number in sorted(points)
    }


def make_trail(
    point: Point,
    responses: Sequence[Response],
    present: Collection[Participant],
    rounds: Sequence[Round],
) -> Trail:
    """Work out a point's standing. `present` are the participants who have not left."""
    withdrawal = _find_withdrawal(point, responses, rounds)
    standing = _standing(point, responses, present, is_withdrawn=withdrawal is not None)
    return Trail(point, tuple(responses), standing, withdrawal)


def _standing(
    point: Point,
    responses: Sequence[Response],
    present: Collection[Participant],
    is_withdrawn: bool,
) -> Standing:
    """Apply the table of standings in docs/protocol.md: the first row that fits wins."""
    ruling = None
    from_models = []
    for response in responses:
        if response.who.is_user:
            ruling = response.stance
        else:
            from_models.append(response)
    if ruling == "agree":
        return "upheld"
    if ruling == "refute":
        return "rejected"
    if is_withdrawn:
        return "conceded"

    latest = {
        response.who: response.stance for response in from_models if response.who != point.author
    }
    if "refute" in latest.values():
        return "disputed"
    if any(stance in DOUBTS for stance in latest.values()):
        return "held"
    if _ends_in_authors_doubt(point, from_models):
        return "held"

    others = [who for who in present if who != point.author]
    if others and all(who in latest for who in others):
        return "agreed"
    return "waiting"


def _ends_in_authors_doubt(point: Point, responses: Sequence[Response]) -> bool:
    if not responses or responses[-1].who != point.author:
        return False
    last_stance = responses[-1].stance
    if last_stance in DOUBTS:
        return True
    # An author's `refute` answers a challenge. Without a challenge it doubts the point itself.
    was_challenged = any(
        response.who != point.author and response.stance in CHALLENGES for response in responses
    )
    return last_stance == "refute" and not was_challenged


def _find_withdrawal(
    point: Point, responses: Sequence[Response], rounds: Sequence[Round]
) -> Response | None:
    """Find the response with which the author gave the point up. A later `maintain` undoes it."""
    withdrawal = None
    from_others: list[Response] = []
    for response in responses:
        if response.who != point.author:
            from_others.append(response)
        elif response.stance == "maintain":
            withdrawal = None
        elif withdrawal is None and _withdraws(response, from_others, rounds):
            withdrawal = response
    return withdrawal


def _withdraws(own: Response, from_others: Sequence[Response], rounds: Sequence[Round]) -> bool:
    """Tell whether an author's response gives their point up.

    On one's own point the verb answers the challenge, so `agree` after `refute` gives up.
    """
    if own.gives_up:
        return True
    if own.stance != "agree":
        return False
    seen = rounds[own.round - 1].seen
    latest = {response.who: response.stance for response in from_others if response.round <= seen}
    return "refute" in latest.values()
