"""`note`: the user's message, rulings on points, or new points."""

from collections.abc import Sequence

from stage_discuss.errors import DiscussError
from stage_discuss.operations.preconditions import require_open, require_valid_draft
from stage_discuss.operations.result import Result
from stage_discuss.operations.user_round import read_rulings, with_user_round
from stage_discuss.protocol.edits import quote_if_structure
from stage_discuss.store import transaction
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.snapshot import Snapshot


def note(
    file: FileArgument = None,
    message: str = "",
    *,
    agree: Sequence[str] = (),
    refute: Sequence[str] = (),
    hold: Sequence[str] = (),
    points: Sequence[str] = (),
) -> Result:
    """Append the user's round: a message, rulings on points, or new points."""
    path = find_discussion(file)
    if not (message.strip() or agree or refute or hold or points):
        raise DiscussError(
            "the note is empty; give -m TEXT, a ruling such as --agree P3, or --point"
        )

    def act(snapshot: Snapshot) -> Result:
        require_open(snapshot)
        require_valid_draft(snapshot, gaps_ok=True)
        rulings = read_rulings(snapshot, {"agree": agree, "refute": refute, "hold": hold})
        text = quote_if_structure(message)
        if rulings:
            after = with_user_round(snapshot, rulings, reason=text, points=points)
        else:
            after = with_user_round(snapshot, rulings, message=text, points=points)

        remarks = []
        was_quoted = text.startswith(">") and not message.lstrip().startswith(">")
        if was_quoted and not rulings:
            remarks.append(
                "The message was added as a quote, so it rules on nothing. "
                "For that, use --agree, --refute or --point."
            )
        return Result(transaction.save(snapshot, after, seal=True), remarks)

    return transaction.change(path, act)
