"""What can become of a reply. `take_reply` returns one of these four."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from stage_discuss.checks.findings import Finding
from stage_discuss.errors import Refused
from stage_discuss.markdown.escaping import as_quote
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.protocol.model import Response, Round, id_list
from stage_discuss.store.snapshot import Snapshot


class Added(NamedTuple):
    """The reply became a round; or would have, in a dry run."""

    outcome: Literal["added", "would-add"]
    before: Snapshot
    state: Snapshot  # the discussion afterwards
    round: Round
    remarks: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    is_reread: bool = False  # it was the last round already, and now has the user's readings

    @property
    def reading(self) -> str:
        return reading_of(self.round)


class Duplicate(NamedTuple):
    """The file has this reply already, as `round`."""

    state: Snapshot
    round: Round
    remarks: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    outcome: Literal["duplicate"] = "duplicate"

    @property
    def reading(self) -> str:
        return reading_of(self.round)


class Answers(NamedTuple):
    """The reply only asked to see code. `prompt` has the answers, for the same chat."""

    state: Snapshot
    prompt: Prompt
    other_words: str  # whatever else the reply said

    @property
    def refusal(self) -> Refused:
        """Put this outcome as the public `add` raises it, and as its JSON shows it."""
        return Refused(
            "The chat asks to see more before it writes its round, so nothing was added.",
            cause="requests",
            prompt=self.prompt.text,
            advice=f"It also said:\n{as_quote(self.other_words)}" if self.other_words else "",
        )


class NeedsRepair(NamedTuple):
    """The reply's writer must fix it. `refusal.prompt` asks them to.

    The other fields are set when a person who reads the reply could spare that trip.
    """

    refusal: Refused
    last_line: str | None = None  # set if the reply may have been cut off there
    unread: Sequence[Response] = ()  # set if the only faults are these stances without a verb
    own_points: Sequence[int] = ()  # those of `unread` that the reply's writer raised


Outcome = Added | Duplicate | Answers | NeedsRepair


def reading_of(round_: Round) -> str:
    """Say how a round was read: `3 agree, 1 refute, P9 new`."""
    stances = Counter(response.stance for response in round_.responses if response.stance)
    parts = [f"{count} {stance}" for stance, count in stances.items()]
    if round_.points:
        parts.append(f"{id_list(point.number for point in round_.points)} new")
    return ", ".join(parts) or "no stance or new point"
