"""`note`: the user's message, rulings on points, or new points."""

from collections.abc import Sequence

from stage_discuss.actions.user_round import add_user_round, read_rulings
from stage_discuss.errors import DiscussError
from stage_discuss.evidence.references import (
    STDIN,
    Attachments,
    discard_bundle,
    freeze,
    name_attached,
    read_attachments,
    references_of,
)
from stage_discuss.protocol.edits import quote_if_structure, set_field
from stage_discuss.sealing import transaction
from stage_discuss.sealing.preconditions import require_open, require_valid_last_round
from stage_discuss.sealing.transaction import Result
from stage_discuss.store.acting import require_user
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace


def note(
    file: FileArgument = None,
    message: str = "",
    *,
    agree: Sequence[str] = (),
    refute: Sequence[str] = (),
    hold: Sequence[str] = (),
    points: Sequence[str] = (),
    attach: Sequence[str] = (),
) -> Result:
    """Append the user's round: a message, rulings on points, new points, or frozen files."""
    path = find_discussion(file)
    require_user(path, "write a note or rule on a point")
    if not (message.strip() or agree or refute or hold or points or attach):
        raise DiscussError(
            "the note is empty; give -m TEXT, a ruling such as --agree P3, --point or --attach"
        )

    attachments = read_attachments(Workspace.of(path), attach)  # stdin can be read only once

    def act(snapshot: Snapshot) -> Result:
        require_open(snapshot)
        require_valid_last_round(snapshot, gaps_ok=True)
        rulings = read_rulings(snapshot, {"agree": agree, "refute": refute, "hold": hold})
        text = quote_if_structure(message)
        after, attached, remarks = _attach(snapshot, attachments)
        if rulings:
            reasons = {number: text for numbers in rulings.values() for number in numbers}
            after = add_user_round(after, rulings, message=attached, reasons=reasons, points=points)
        else:
            said = "\n\n".join(filter(None, [text, attached]))
            after = add_user_round(after, rulings, message=said, points=points)

        was_quoted = text.startswith(">") and not message.lstrip().startswith(">")
        if was_quoted and not rulings:
            remarks.append(
                "The message was added as a quote, so it rules on nothing. "
                "For that, use --agree, --refute or --point."
            )
        saved = transaction.save(snapshot, after, seal=True)
        if attached:
            discard_bundle(snapshot)
        return Result(saved, remarks)

    return transaction.change(path, act)


def _attach(snapshot: Snapshot, attachments: Attachments) -> tuple[Snapshot, str, list[str]]:
    """Store the earlier attachments and the new ones together, as a new bundle.

    Also returns a sentence for the round that says so, and remarks for the user.
    """
    new, remarks = attachments
    if not new and not remarks:
        return snapshot, "", []
    old = references_of(snapshot)
    if piped := sum(reference.path.startswith(STDIN) for reference in old):
        new = [
            reference._replace(path=f"{STDIN}-{piped + 1}")
            if reference.path == STDIN
            else reference
            for reference in new
        ]
    if again := set(map(str, old)) & set(map(str, new)):
        raise DiscussError(
            f"--attach: {min(again)} is already attached, and a frozen copy never changes; "
            "attach a range of its lines, or a copy with another name"
        )
    if not new:
        raise DiscussError(f"--attach: it has no text file to attach. {' '.join(remarks)}")
    bundle_id = freeze(snapshot.workspace, snapshot.path.parent, [*old, *new])
    after = snapshot.with_edits(set_field(snapshot.discussion, "references", bundle_id))
    return after, name_attached(new), list(remarks)
