"""`new --pair`: two agents that start at the same moment end up in one discussion."""

import contextlib
import datetime
from collections.abc import Iterator, Sequence

from stage_discuss.markdown.escaping import shell_word
from stage_discuss.operations.result import Result
from stage_discuss.protocol import edits, filenames
from stage_discuss.protocol.participants import Participant
from stage_discuss.store import files, transaction
from stage_discuss.store.commands import command_line
from stage_discuss.store.find import all_discussions
from stage_discuss.store.locks import locked
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace

UNNAMED = Participant("Agent", "terminal")


@contextlib.contextmanager
def locked_for_pairing(workspace: Workspace) -> Iterator[None]:
    """Hold one lock for the whole repository, since the two may stand in different folders."""
    folder = workspace.root / FOLDER
    with files.errors_at(folder):
        folder.mkdir(exist_ok=True)
        with locked(folder, "pair"):
            yield


def join(
    workspace: Workspace, who: Participant, today: datetime.date, attach: Sequence[str]
) -> Result | None:
    """List `who` in today's discussion that waits for its second agent; None if there is none."""

    def act(snapshot: Snapshot) -> Result | None:
        discussion = snapshot.discussion
        if not snapshot.history.is_pair or len(discussion.participants) != 1:
            return None
        (other,) = discussion.participants
        own = Participant(f"{who.name} B", who.host) if who == other else who
        saved = transaction.save(snapshot, snapshot.with_edits(*edits.admit(discussion, [own])))
        remarks = [
            f"You joined “{discussion.header.title}”, which {other} has started.",
            "Your context was not stored. Put what theirs lacks into your first round.",
        ]
        if attach:
            remarks.append("Nor were your files attached; cite them instead.")
        if own != who:
            remarks.append(f"The name {who} is taken.")
        return Result(saved, [*remarks, *how_to_go_on(saved, own)])

    # The workspace may have listed its folders before the lock was taken.
    for found in all_discussions(Workspace(workspace.root)):
        is_candidate = filenames.date_of(found.path.name) == today and found.is_open
        if is_candidate and (joined := transaction.change(found.path, act)):
            return joined
    return None


def how_to_go_on(snapshot: Snapshot, who: Participant) -> list[str]:
    wait = command_line(snapshot, "wait", "--as", shell_word(str(who)))
    return [f"Sign as: {who}", f"Next: {wait}"]
