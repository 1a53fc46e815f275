"""The events in a history, and their lines in the log. A field's name is a stored format."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypedDict

from stage_discuss.protocol.participants import Participant, read_participant
from stage_discuss.store.history.log import Line


class Usage(TypedDict, total=False):
    """What an agent reported for one round."""

    tokens: int | None
    cost: float | None
    seconds: float


class HeadRecorded(NamedTuple):
    """The text above the rounds, and what is needed to write the file again."""

    text: str
    context: str
    ended_after: int | None  # the number of rounds when it was settled or closed
    encoding: str
    line_end: str


class RoundRecorded(NamedTuple):
    """A round, or a new version of it, at its position."""

    position: int
    number: int
    text: str
    digest: str
    sealed: bool
    cited: dict[str, str] | None = None  # from each citation to a digest of its lines
    protected: bool | None = None  # when sealed, it is guarded in a tracked file too


class RoundSetAside(NamedTuple):
    """A round that is not among the recorded ones: it had errors, or another took its place."""

    number: int
    text: str
    sealed: bool | None = None  # so no later round is a corrected version of it


class RoundsFound(NamedTuple):
    """The history's copy held rounds that the history lacks, as after an older folder came back."""

    texts: list[str]  # all the rounds of the copy
    lacking: list[int]  # the positions of those that the history never had


class RoundsReturned(NamedTuple):
    """`restore` has dealt with all rounds that were found so far."""


class RoundSealed(NamedTuple):
    """A recorded round was sealed as it stood."""

    position: int
    protected: bool | None = None


class RoundsDropped(NamedTuple):
    """The last rounds were taken off."""

    keep: int  # this many rounds remain


class SentPrompt(NamedTuple):
    """What one prompt showed to one participant."""

    who: Participant
    round: int  # the number that it asked for
    after: int  # how many rounds there were
    next_id: int
    blind: bool = False
    anonymous: bool = False
    shared: bool = False  # others were asked for the same round
    prompt: str = ""  # its digest
    role: str | None = None  # the part that they were told to play
    includes: list[str] | None = None  # the files and lines in an inline prompt
    from_wait: bool | None = None  # they fetched it themselves
    from_relay: bool | None = None
    agent: str | None = None  # the name under which `run` gave it to them
    first_after: int | None = None  # `after` of the side-by-side prompt that this one renews
    asks_end_line: bool | None = None
    reads_files: bool | None = None  # an agent with file tools, whose requests are not answered

    @property
    def asked_after(self) -> int:
        """How many rounds there were when first asked; side-by-side prompts share this."""
        return self.after if self.first_after is None else self.first_after

    @property
    def seen(self) -> int:
        """How many rounds the prompt let its reader see."""
        return 0 if self.blind else self.after


class PairStarted(NamedTuple):
    """`new --pair` started the discussion, so a second agent may join it."""


class DraftAsked(NamedTuple):
    """The prompt for a draft of the record went out."""

    decision: str  # the user's, as the prompt carried it; empty when it had none
    status: str | None = None  # when the user named one


class ReplyReceived(NamedTuple):
    """A raw reply, whether or not it was then added."""

    text: str  # as it was pasted


class ReplyRefused(NamedTuple):
    """A cleaned round that waits for its repair."""

    who: Participant
    after: int  # how many rounds there were
    body: str
    is_cut: bool | None = None  # what it waits for is its rest, or the end line
    asks_end_line: bool | None = None  # its repair prompt did


class SignerStated(NamedTuple):
    """The user said who wrote a reply that then needed a repair."""

    who: Participant
    after: int  # how many rounds there were
    signature: str  # what the reply itself said; empty when it was not signed


class ReplyAdded(NamedTuple):
    """A reply became a round."""

    who: Participant
    reply: str  # the digest of the paste
    round: str  # the digest of the round that it became
    listed: bool  # it brought its signer into the header
    usage: Usage | None = None
    read: dict[str, str] | None = None  # the stances that the user read, by ID


class TextReplaced(NamedTuple):
    """Text that a command took out of the file."""

    text: str


class ChangeBegun(NamedTuple):
    """Events that count only if the file is written. One of the next two follows it."""

    file: str  # the digest that the file will have
    events: Sequence["Event"]


class ChangeDone(NamedTuple):
    """The change that was begun was written to the file."""


class ChangeUndone(NamedTuple):
    """The change that was begun was not written, so its events do not count."""


Event = (
    HeadRecorded
    | RoundRecorded
    | RoundSetAside
    | RoundsFound
    | RoundsReturned
    | RoundSealed
    | RoundsDropped
    | SentPrompt
    | PairStarted
    | DraftAsked
    | ReplyReceived
    | ReplyRefused
    | SignerStated
    | ReplyAdded
    | TextReplaced
    | ChangeBegun
    | ChangeDone
    | ChangeUndone
)

_TYPES: dict[str, type[Event]] = {
    "head": HeadRecorded,
    "round": RoundRecorded,
    "seen": RoundSetAside,
    "found": RoundsFound,
    "returned": RoundsReturned,
    "seal": RoundSealed,
    "drop": RoundsDropped,
    "handoff": SentPrompt,
    "pair": PairStarted,
    "drafting": DraftAsked,
    "reply": ReplyReceived,
    "refused": ReplyRefused,
    "stated": SignerStated,
    "added": ReplyAdded,
    "replaced": TextReplaced,
    "change": ChangeBegun,
    "done": ChangeDone,
    "undone": ChangeUndone,
}
_NAMES = {event_type: name for name, event_type in _TYPES.items()}


def to_line(event: Event) -> Line:
    line: Line = {"event": _NAMES[type(event)]}
    for field, value in event._asdict().items():
        is_optional = field in event._field_defaults
        if value is None and is_optional:
            continue
        if field == "who":
            value = str(value)
        elif field == "events":
            value = [to_line(inner) for inner in value]
        line[field] = value
    return line


def from_lines(lines: Iterable[Line]) -> list[Event]:
    """Read events from a log's lines, skipping events and fields unknown to this release."""
    events = []
    for line in lines:
        event_type = _TYPES.get(line["event"])
        if event_type is None:
            continue
        values = {field: line[field] for field in event_type._fields if field in line}
        if "who" in values:
            values["who"] = read_participant(values["who"])
        if "events" in values:
            values["events"] = from_lines(values["events"])
        events.append(event_type(**values))
    return events
