"""What `relay` must know: which text is the awaited round, and what the user chose."""

from pathlib import Path

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.operations.add import add
from stage_discuss.protocol.anonymous import masks_for
from stage_discuss.protocol.participants import Participant
from stage_discuss.replies.attribute import AlreadyThere, ReplyReader, has_trace_of_a_round
from stage_discuss.store import transaction
from stage_discuss.store.history import recording
from stage_discuss.store.snapshot import Snapshot


def choose_prompt(path: Path, who: Participant, *, short: bool) -> bool:
    """Remember which prompt the user chose for someone. False when no history can keep it."""
    return transaction.change(
        path, lambda snapshot: snapshot.history.record(recording.prompt_chosen(who, short))
    )


def is_awaited_round(snapshot: Snapshot, text: str, who: Participant, number: int) -> bool:
    """Whether a text is plainly that round, or the lines that its repair lacks. It stores nothing.

    A text without a heading is not plain: it may be a part of the reply, or a note about it.
    """
    if len(text) > limits.BYTES or not has_trace_of_a_round(text):
        return False
    try:
        reply = ReplyReader(snapshot, text, who).read()
        if reply.parsed.heading is None:
            return _completes_a_repair(snapshot, text, who)
    except (DiscussError, AlreadyThere, limits.TooLarge):
        return False
    names = (who.name_key, masks_for(snapshot.discussion, who)[who].name_key)
    return reply.heading.number == number and reply.heading.who.name_key in names


def _completes_a_repair(snapshot: Snapshot, text: str, who: Participant) -> bool:
    was_refused = any(each.who == who for each in snapshot.history.refused_replies)
    if not was_refused and not snapshot.lint.unsealed_errors:
        return False
    return add(snapshot.path, text, who=str(who), dry_run=True).outcome == "would-add"
