"""The JSON of `status` and `add`. Keys may be added, but never changed."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.citations import changed_citations
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.prompts.schedule import schedule
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Response, Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import Question, questions_to_user
from stage_discuss.protocol.standings import Trail
from stage_discuss.protocol.succession import succession_of
from stage_discuss.protocol.to_decide import left_to_decide
from stage_discuss.store.find import FileArgument
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views import findings
from stage_discuss.views.listing import list_discussions

if TYPE_CHECKING:
    from stage_discuss.replies.outcomes import Added, Duplicate

Data = dict[str, Any]


def status(file: FileArgument = None, *, search: str = "", status: str = "") -> Data:
    """Return what `discuss status --json` prints, for one discussion or for all of them."""
    listing = list_discussions(file, search=search, status=status)
    if listing.unreadable:
        raise DiscussError("\n".join(listing.unreadable))
    return status_data(listing.snapshots)


def status_data(snapshots: Sequence[Snapshot]) -> Data:
    return {"version": 1, "discussions": [_discussion(snapshot) for snapshot in snapshots]}


def added_data(added: "Added | Duplicate") -> Data:
    """Build what `discuss add --json` prints for a reply that was not refused."""
    round_ = added.round
    responses = [response for response in round_.responses if response.stance]
    return {
        "version": 1,
        "outcome": added.outcome,
        "path": added.state.name,
        "round": {
            "number": round_.number,
            **_participant(round_.signer),
            "responses": [
                {"id": f"P{response.point}", "stance": response.stance} for response in responses
            ],
            "new_points": [point.id for point in round_.points],
        },
        "remarks": list(added.remarks),
        "findings": [findings.as_data(finding) for finding in added.findings],
    }


def refusal_data(refusal: Refused) -> Data:
    """Build what `discuss add --json` prints for a refused reply."""
    return {
        "version": 1,
        "outcome": "refused",
        "cause": refusal.cause,
        "message": "\n".join(refusal.lines),
        "repair_prompt": refusal.prompt,
    }


def _discussion(snapshot: Snapshot) -> Data:
    """Describe one discussion of `status --json`."""
    discussion = snapshot.discussion
    changed = changed_citations(snapshot)
    facts = evidence_facts(snapshot)
    return {
        "path": snapshot.name,
        "topic": discussion.header.title,
        "status": discussion.header.status,
        "participants": [_participant(who) for who in discussion.participants],
        "left": [_participant(who) for who in discussion.participants if who in discussion.left],
        "rounds": [_round(round_) for round_ in discussion.rounds],
        "points": [
            _point(discussion, trail, changed.get(number, []))
            | {"evidence_facts": facts.get(number, [])}
            for number, trail in discussion.trails.items()
        ],
        "next": _next_turn(snapshot),
        "questions": [
            _question(discussion, question) for question in questions_to_user(discussion)
        ],
        "to_decide": [item.trail.point.id for item in left_to_decide(discussion).all_points],
    }


def _participant(who: Participant | None) -> Data:
    if who is None:
        return {"name": None, "host": None}
    return {"name": who.name, "host": who.host}


def _round(round_: Round) -> Data:
    date = round_.date.isoformat() if round_.date else None
    return {"number": round_.number, **_participant(round_.signer), "date": date}


def _point(discussion: Discussion, trail: Trail, changed_evidence: list[str]) -> Data:
    """Describe one point of `status --json`."""
    number = trail.point.number
    succession = succession_of(discussion)
    successor = succession.replaced_by.get(number)
    return {
        "id": trail.point.id,
        "round": discussion.number_of(trail.point.round),
        "text": trail.point.text,
        "kind": succession.kind[number],
        "replaces": [f"P{old}" for old in succession.replaces[number]],
        "replaced_by": None if successor is None else f"P{successor}",
        "standing": trail.standing,
        "stalled": trail.is_stalled,
        "changed_evidence": changed_evidence,
        "responses": [_response(discussion, response) for response in trail.responses],
    }


def _response(discussion: Discussion, response: Response) -> Data:
    data = {
        "round": discussion.number_of(response.round),
        "stance": response.stance,
        "reason": response.reason,
    }
    is_more_than_the_verb = " " in response.phrase
    if is_more_than_the_verb:
        data["phrase"] = response.phrase
    return data


def _question(discussion: Discussion, question: Question) -> Data:
    return {
        "round": discussion.number_of(question.round),
        "text": question.text,
        "answered": bool(question.answer),
    }


def _next_turn(snapshot: Snapshot) -> Data | None:
    turn = schedule(snapshot).turn
    if turn is None:
        return None
    owes = [f"P{number}" for number in turn.owes]
    return {"round": turn.round, **_participant(turn.who), "owes": owes}
