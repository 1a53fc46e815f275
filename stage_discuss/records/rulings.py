"""The user's round that a promotion adds: their rulings, and their answer to the models."""

from dataclasses import replace

from stage_discuss.actions.user_round import add_user_round, answer_as_message, read_rulings
from stage_discuss.records.marker import RecordMarker
from stage_discuss.records.request import Request
from stage_discuss.sealing.preconditions import require_valid_last_round
from stage_discuss.store.snapshot import Snapshot


def apply_rulings(snapshot: Snapshot, request: Request) -> tuple[Snapshot, RecordMarker]:
    """Add the user's round, if the request has one, without saving. Also make the marker."""
    rulings = read_rulings(snapshot, {"uphold": request.uphold, "reject": request.reject})
    answer = answer_as_message(request.answer)
    has_round = bool(rulings or answer)
    if snapshot.discussion.is_open:
        require_valid_last_round(snapshot, gaps_ok=True)
        if has_round:
            snapshot = add_user_round(snapshot, rulings, message=answer)
    given = (sorted(rulings.get("agree", [])), sorted(rulings.get("refute", [])), answer)
    return snapshot, RecordMarker.of(snapshot, repr(given) if has_round else "")


def without_repeated_rulings(snapshot: Snapshot, request: Request) -> Request:
    """Drop the rulings that the discussion has already, so that asking twice adds one round."""
    rulings = read_rulings(snapshot, {"uphold": request.uphold, "reject": request.reject})
    trails = snapshot.discussion.trails
    upheld = [trails[number] for number in rulings.get("agree", [])]
    rejected = [trails[number] for number in rulings.get("refute", [])]
    return replace(
        request,
        uphold=[trail.point.id for trail in upheld if trail.standing != "upheld"],
        reject=[trail.point.id for trail in rejected if trail.standing != "rejected"],
    )
