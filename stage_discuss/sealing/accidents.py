"""Recognising what git or an editor has done to a discussion without anyone meaning it."""

from stage_discuss.protocol.parse import parse
from stage_discuss.sealing.baseline import RecordedRound, missing_from
from stage_discuss.sealing.commits import are_on_a_branch, baseline_of_commit
from stage_discuss.store.snapshot import Snapshot


def dropped_by_git(snapshot: Snapshot) -> list[RecordedRound]:
    """List the rounds that a tracked file no longer has, and that no branch has committed."""
    history = snapshot.history
    missing = []
    if snapshot.discussion.is_open:
        kept = [
            round_ for round_ in history.unrecorded if round_.digest in history.overwritten_by_git
        ]
        missing = missing_from(kept, snapshot.discussion.rounds)
    if missing and snapshot.workspace.is_git and are_on_a_branch(snapshot, missing):
        missing = []
    return [*snapshot.baseline.gone_uncommitted.values(), *missing]


def is_reopened_by_accident(snapshot: Snapshot) -> bool:
    """Tell whether an ended discussion is open with no trace of its end.

    That happens when an editor saves what it had loaded before.
    """
    head = snapshot.history.head
    discussion = snapshot.discussion
    if head is None or head.ended_after is None or discussion.header.status != "open":
        return False
    if len(discussion.rounds) > head.ended_after:
        return False
    committed = snapshot.committed
    if committed and baseline_of_commit(snapshot, committed).head == discussion.head:
        return False  # a checkout or a pull brought this header
    ended = parse(head.text)
    has_fewer_fields = len(discussion.header.fields) < len(ended.header.fields)
    return has_fewer_fields or len(discussion.sections) < len(ended.sections)
