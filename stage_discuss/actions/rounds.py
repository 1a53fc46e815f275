"""Small steps for a participant: joining, getting a blank round, sealing it, and leaving."""

from collections.abc import Sequence
from pathlib import Path

from stage_discuss.prompts.build import blank_round
from stage_discuss.prompts.handoff import set_mode
from stage_discuss.protocol import edits
from stage_discuss.protocol.participants import Participant, choose_model
from stage_discuss.sealing import transaction
from stage_discuss.sealing.preconditions import require_open, require_valid_last_round
from stage_discuss.sealing.transaction import Result
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.history import SentPrompt
from stage_discuss.store.snapshot import Snapshot


def append_blank_round(file: FileArgument, who: str) -> Result:
    """Append a blank round with the owed points, to fill in by hand."""

    def act(snapshot: Snapshot) -> Result:
        require_open(snapshot)
        require_valid_last_round(snapshot)
        discussion = snapshot.discussion
        signer = choose_model(who, discussion.participants)
        after = snapshot.with_edits(
            *edits.admit(discussion, [signer]),
            edits.append_round(discussion, blank_round(snapshot, signer)),
        )
        # It takes the turn from whoever had the prompt.
        is_anothers_turn = snapshot.history.expected(discussion) not in ([], [signer])
        events = [SentPrompt.for_next_round(discussion, signer).event] if is_anothers_turn else []
        return Result(transaction.save(snapshot, after, *events, seal=True))

    return transaction.change(find_discussion(file), act)


def seal_last_round(snapshot: Snapshot, admit: Sequence[Participant] = ()) -> Snapshot:
    """Seal the last round, and add `admit` to the participants. Call it inside a transaction.

    An unsealed round with errors is refused, with its repair prompt.
    """
    require_valid_last_round(snapshot)
    after = snapshot.with_edits(*edits.admit(snapshot.discussion, admit))
    return transaction.save(snapshot, after, seal=True)


def enlist(path: Path, people: Sequence[Participant], mode: str | None = None) -> Snapshot:
    """Add those who are about to take part to the header, and set the mode."""

    def act(snapshot: Snapshot) -> Snapshot:
        require_open(snapshot)
        require_valid_last_round(snapshot)
        after = set_mode(snapshot, mode)
        after = after.with_edits(*edits.admit(after.discussion, people))
        return transaction.save(snapshot, after)

    return transaction.change(path, act)


def mark_as_left(path: Path, who: Participant) -> Snapshot:
    """Note in the header that someone has left, so that nobody waits for them."""

    def act(snapshot: Snapshot) -> Snapshot:
        if who in snapshot.discussion.left:
            return snapshot
        left_line = edits.add_field(snapshot.discussion, "left", str(who))
        return transaction.save(snapshot, snapshot.with_edits(left_line))

    return transaction.change(path, act)
