"""Where a point stands. This is the only place that works it out."""

from collections.abc import Collection, Iterable, Sequence
from typing import Literal, NamedTuple

from stage_discuss.protocol.model import Discussion, Point, Response, Round, Stance
from stage_discuss.protocol.participants import Who

Standing = Literal["upheld", "rejected", "conceded", "disputed", "held", "waiting", "agreed"]

OPEN = ("disputed", "held", "waiting")
CHALLENGES = ("refute", "hold", "mixed")


class Trail(NamedTuple):
    """A point, every readable response to it in order, and where that leaves it."""

    point: Point
    responses: tuple[Response, ...]
    standing: Standing
    concession: Response | None

    @property
    def is_open(self) -> bool:
        return self.standing in OPEN

    @property
    def sayings(self) -> list[Point | Response]:
        return [self.point, *self.responses]

    @property
    def latest(self) -> dict[Who, Response]:
        return {response.who: response for response in self.responses}

    @property
    def ruling(self) -> Response | None:
        """The user's latest word, while it decides the point."""
        said = [response for response in self.responses if response.who.is_user]
        return said[-1] if self.standing in ("upheld", "rejected") else None

    @property
    def challengers(self) -> list[Response]:
        """The challenges that still stand."""
        return [response for response in self.latest.values() if self.is_challenge(response)]

    @property
    def supporters(self) -> list[Response]:
        """The latest words of those who are for it."""
        author = self.point.author
        return [
            r
            for r in self.latest.values()
            if not self.is_challenge(r) and (r.who == author or r.stance == "agree")
        ]

    @property
    def was_challenged(self) -> bool:
        return any(map(self.is_challenge, self.responses))

    def is_challenge(self, response: Response) -> bool:
        other = response.who != self.point.author and not response.who.is_user
        return other and response.stance in CHALLENGES

    def positions(self, who: Who) -> list[str]:
        """Someone's stances in order, with every way of standing by one's point as `for`."""
        stances = [r.stance or "" for r in self.responses if r.who == who]
        if who != self.point.author:
            return list(stances)
        return ["for", *(s if s in ("hold", "mixed", "withdraw") else "for" for s in stances)]

    @property
    def changes(self) -> list[tuple[Stance | None, Response]]:
        """Each change of position, with the stance before it; None for having raised the point."""
        before: dict[Who, Stance | None] = {}
        changes: list[tuple[Stance | None, Response]] = []
        for response in self.responses:
            if response is self.concession:
                changes.append((None, response))
            elif response.who != self.point.author:
                if before.get(response.who, response.stance) != response.stance:
                    changes.append((before[response.who], response))
                before[response.who] = response.stance
        return changes

    @property
    def is_stalled(self) -> bool:
        """Whether both sides have repeated their stance."""

        def repeated(responses: Iterable[Response]) -> bool:
            stances = (self.positions(response.who) for response in responses)
            return any(len(said) > 1 and said[-1] == said[-2] for said in stances)

        return self.is_open and repeated(self.challengers) and repeated(self.supporters)


def trails(discussion: Discussion) -> dict[int, Trail]:
    responses: dict[int, list[Response]] = {number: [] for number in discussion.points}
    for round_ in discussion.rounds:
        for response in round_.responses:
            if response.stance:
                responses[response.point].append(response)
    present = {who for who in discussion.participants if who not in discussion.left}
    return {
        number: trail(discussion.points[number], responses[number], present, discussion.rounds)
        for number in sorted(responses)
    }


def trail(
    point: Point, responses: Sequence[Response], present: Collection[Who], rounds: Sequence[Round]
) -> Trail:
    """Work out a point's standing, with `present` as the participants who have not left."""
    concession = _concession(point, responses, rounds)
    standing = _standing(point, responses, present, concession is not None)
    return Trail(point, tuple(responses), standing, concession)


def _standing(
    point: Point, responses: Sequence[Response], present: Collection[Who], conceded: bool
) -> Standing:
    ruling = next((r.stance for r in reversed(responses) if r.who.is_user), None)
    if ruling in ("agree", "refute"):
        return "upheld" if ruling == "agree" else "rejected"
    if conceded:
        return "conceded"
    argued = [response for response in responses if not response.who.is_user]
    theirs = [response for response in argued if response.who != point.author]
    latest = {response.who: response.stance for response in theirs}
    if "refute" in latest.values():
        return "disputed"
    if "hold" in latest.values() or "mixed" in latest.values():
        return "held"
    if argued and argued[-1].who == point.author:
        challenged = any(response.stance in CHALLENGES for response in theirs)
        if argued[-1].stance in (("hold", "mixed") if challenged else CHALLENGES):
            return "held"
    others = [who for who in present if who != point.author]
    return "agreed" if others and all(who in latest for who in others) else "waiting"


def _concession(
    point: Point, responses: Sequence[Response], rounds: Sequence[Round]
) -> Response | None:
    """On one's own point the verb answers the challenge: `agree` after a refutation gives up."""
    concession = None
    said: dict[Who, list[Response]] = {}
    for response in responses:
        if response.who != point.author:
            said.setdefault(response.who, []).append(response)
        elif response.stance == "maintain":
            concession = None
        elif not concession and (response.gives_up or response.stance == "agree"):
            seen = rounds[response.round - 1].seen
            latest = (
                next((r.stance for r in reversed(theirs) if r.round <= seen), None)
                for theirs in said.values()
            )
            concession = response if response.gives_up or "refute" in latest else None
    return concession
