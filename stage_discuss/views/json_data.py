"""The JSON of `status` and `add`. Keys may be added, never changed."""

from typing import TYPE_CHECKING, Any

from stage_discuss.errors import DiscussError
from stage_discuss.evidence import excerpts as evidence
from stage_discuss.operations.listing import survey
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.standings import Trail
from stage_discuss.store.find import FileArgument
from stage_discuss.store.state import State
from stage_discuss.views import findings

if TYPE_CHECKING:
    from stage_discuss.operations.add import Added

Data = dict[str, Any]


def status(file: FileArgument = None, *, search: str = "", status: str = "") -> Data:
    """What `discuss status --json` prints, for one discussion or all of them."""
    found = survey(file, search=search, status=status)
    if found.unreadable:
        raise DiscussError("\n".join(found.unreadable))
    return of_states(found.states)


def of_states(states: list[State]) -> Data:
    return {"version": 1, "discussions": list(map(_discussion, states))}


def _who(who: Participant | None) -> Data:
    return {"name": who.name if who else None, "host": who.host if who else None}


def _discussion(state: State) -> Data:
    discussion, turn, stale = state.discussion, state.turn, evidence.changed(state)
    return {
        "path": state.name,
        "topic": discussion.header.title,
        "status": discussion.header.status,
        "participants": list(map(_who, discussion.participants)),
        "left": [_who(who) for who in discussion.participants if who in discussion.left],
        "rounds": [
            {"number": r.number, **_who(r.signer), "date": r.date and r.date.isoformat()}
            for r in discussion.rounds
        ],
        "points": [_point(state, trail, stale.get(n, [])) for n, trail in state.trails.items()],
        "next": turn
        and {"round": turn.round, **_who(turn.who), "owes": [f"P{n}" for n in turn.owes]},
    }


def _point(state: State, trail: Trail, stale: list[str]) -> Data:
    number = state.discussion.number_of
    return {
        "id": trail.point.id,
        "round": number(trail.point.round),
        "text": trail.point.text,
        "standing": trail.standing,
        "stalled": trail.is_stalled,
        "changed_evidence": stale,
        "responses": [
            {"round": number(r.round), "stance": r.stance, "reason": r.reason}
            | ({"phrase": r.phrase} if " " in r.phrase else {})
            for r in trail.responses
        ],
    }


def of_added(added: "Added") -> Data:
    round_ = added.round
    return {
        "version": 1,
        "outcome": added.outcome,
        "path": added.state.name,
        "round": {
            "number": round_.number,
            **_who(round_.signer),
            "responses": [
                {"id": f"P{r.point}", "stance": r.stance} for r in round_.responses if r.stance
            ],
            "new_points": [point.id for point in round_.points],
        },
        "remarks": list(added.remarks),
        "findings": list(map(findings.as_data, added.findings)),
    }
