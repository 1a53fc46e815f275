"""The user's round that a promotion adds: their rulings, and their answer to the models."""

from pathlib import Path

from stage_discuss.actions.user_round import (
    Rulings,
    add_user_round,
    answer_as_message,
    read_rulings,
)
from stage_discuss.protocol.edits import quote_if_structure
from stage_discuss.records.marker import RecordMarker
from stage_discuss.records.request import Request
from stage_discuss.sealing import transaction
from stage_discuss.sealing.preconditions import require_open, require_valid_last_round
from stage_discuss.store.acting import require_user
from stage_discuss.store.snapshot import Snapshot


def apply_rulings(snapshot: Snapshot, request: Request) -> tuple[Snapshot, RecordMarker]:
    """Add the user's round, if the request has one, without saving. Also make the marker.

    A ruling that an open discussion has already is dropped, so giving it twice adds one round.
    """
    is_open = snapshot.discussion.is_open
    rulings = read_rulings(snapshot, {"uphold": request.uphold, "reject": request.reject})
    if is_open:
        require_valid_last_round(snapshot, gaps_ok=True)
        rulings = _without_repeats(snapshot, rulings)
    answer = answer_as_message(request.answer)
    has_round = bool(rulings or answer)
    if is_open and has_round:
        reasons = {point: quote_if_structure(why) for point, why in request.reasons.items()}
        snapshot = add_user_round(snapshot, rulings, message=answer, reasons=reasons)
    given = (sorted(rulings.get("agree", [])), sorted(rulings.get("refute", [])), answer)
    return snapshot, RecordMarker.of(snapshot, repr(given) if has_round else "")


def save_rulings(path: Path, request: Request) -> Snapshot:
    """Write the user's round alone, for when they leave before there is a record."""
    require_user(path, "rule on a point")

    def save(before: Snapshot) -> Snapshot:
        require_open(before)
        with_rulings, _ = apply_rulings(before, request)
        return transaction.save(before, with_rulings, seal=True)

    return transaction.change(path, save)


def _without_repeats(snapshot: Snapshot, rulings: Rulings) -> Rulings:
    trails = snapshot.discussion.trails
    new = {}
    for stance, standing in (("agree", "upheld"), ("refute", "rejected")):
        numbers = [
            number for number in rulings.get(stance, []) if trails[number].standing != standing
        ]
        if numbers:
            new[stance] = numbers
    return new
