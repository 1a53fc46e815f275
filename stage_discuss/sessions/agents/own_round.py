"""A round that an agent put into the file itself, instead of replying with it."""

from pathlib import Path

from stage_discuss.operations.rounds import seal_draft
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.store import transaction
from stage_discuss.store.snapshot import Snapshot


def take_own_round(path: Path, who: Participant, after: int) -> Round | None:
    """Their round past the first `after`, sealed. One with errors is refused, with its repair."""

    def act(snapshot: Snapshot) -> Round | None:
        round_ = snapshot.discussion.last_round_of(who)
        if round_ is None or round_.position <= after:
            return None
        if round_ is snapshot.lint.draft:
            seal_draft(snapshot)
        return round_

    return transaction.change(path, act)
