"""What a discussion's history says, once its events are read in order."""

import copy
from collections.abc import Sequence
from itertools import zip_longest
from pathlib import Path

from stage_discuss.protocol.append_only import Baseline, RecordedRound, fingerprint
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant
from stage_discuss.store.history.events import (
    ChangeBegun,
    ChangeDone,
    ChangeUndone,
    DraftAsked,
    Event,
    HeadRecorded,
    PairStarted,
    ReplyAdded,
    ReplyRefused,
    RoundRecorded,
    RoundsDropped,
    RoundSealed,
    RoundSetAside,
    RoundsFound,
    RoundsReturned,
    SentPrompt,
    SignerStated,
    TextReplaced,
    Usage,
    from_lines,
    to_line,
)
from stage_discuss.store.history.log import Log
from stage_discuss.store.workspace import is_managed, log_path


class History:
    """The state that a discussion's events add up to, and the way to record more.

    A file outside `.discuss/` has no log, and an empty history.
    """

    def __init__(self, path: Path, file_digest: str = "", raw: bytes | None = None) -> None:
        self.log = Log(log_path(path), raw) if is_managed(path) else None
        self.head: HeadRecorded | None = None
        self.rounds: dict[int, RecordedRound] = {}  # by position
        self.set_aside: list[RecordedRound] = []  # the latest version of each that is not recorded
        self.found: list[RoundsFound] = []  # those that `restore` has yet to bring back
        self.ever_found: set[str] = set()  # the digests of their lacking rounds
        self.sent_prompts: list[SentPrompt] = []
        self.refused_replies: list[ReplyRefused] = []  # those that still wait for a repair
        self.stated_signer: SignerStated | None = None  # until someone else is heard or asked
        self.round_of_reply: dict[str, str] = {}  # from a reply's digest to its round's
        self.last_written = ""  # the digest of the file as the tool last wrote it
        self.is_pair = False  # `new --pair` started it
        self.draft_asked: DraftAsked | None = None  # the last, until the discussion ends
        # These go by a round's digest.
        self.pasted_rounds: set[str] = set()  # they came through `add`
        self.cited: dict[str, dict[str, str]] = {}
        self.usage: dict[str, Usage] = {}
        self.rounds_that_listed_their_signer: set[str] = set()

        events = from_lines(self.log.lines) if self.log else []
        self._unlogged_outcome = _missing_outcome(events, file_digest)
        self._replay([*events, *self._unlogged_outcome])

    def record(self, *events: Event) -> bool:
        """Append events. False when they could not be written."""
        if not self._append(events):
            return False
        self._replay(events)
        return True

    def begin_change(self, file_digest: str, events: Sequence[Event], replaced_text: str) -> bool:
        """Note what is about to be written, in case of a kill. Then call `end_change`."""
        lines: list[Event] = [ChangeBegun(file_digest, events)]
        if replaced_text:
            lines.insert(0, TextReplaced(replaced_text))
        return self._append(lines, durable=True)

    def end_change(self, *, written: bool) -> None:
        self._append([ChangeDone() if written else ChangeUndone()])

    def accept_damage(self) -> bool:
        """Stop reporting the log's damaged lines. False when there are none, or it failed."""
        if self.log is None or not self.log.damaged_lines:
            return False
        return self._append([]) and self.log.accept_damage()

    def with_events(self, events: Sequence[Event]) -> "History":
        """This history as it would be with more events. Nothing is written."""
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | list | set):
                setattr(other, name, value.copy())
        other._replay(events)
        return other

    def baseline(self, discussion: Discussion) -> Baseline:
        """The recorded rounds and head, as a baseline. The Context is sealed with Round 1."""
        if self.head is None:
            return Baseline(self.rounds)
        first = self.rounds.get(1)
        is_context_sealed = first is not None and (first.sealed or len(discussion.rounds) != 1)
        context = self.head.context if is_context_sealed else None
        return Baseline(self.rounds, self.head.text, context, self.head.ended_after)

    def pending(self, discussion: Discussion) -> dict[Participant, SentPrompt]:
        """For each participant, their latest prompt if they have not answered it."""
        last_round = {round_.signer: round_.position for round_ in discussion.rounds}
        latest = {sent.who: sent for sent in self.sent_prompts}
        return {
            who: sent
            for who, sent in latest.items()
            if last_round.get(who, 0) <= sent.after <= len(discussion.rounds)
        }

    def expected(self, discussion: Discussion) -> list[Participant]:
        """Those from whom the last handoff still awaits a reply."""
        if not self.sent_prompts:
            return []
        last = self.sent_prompts[-1]
        pending = self.pending(discussion)
        if last.shared or last.blind:
            return [
                who
                for who, sent in pending.items()
                if sent.blind or (sent.shared and sent.asked_after == last.asked_after)
            ]
        if last.who in pending and last.after == len(discussion.rounds):
            return [last.who]
        return []

    def has_used_wait(self, who: Participant) -> bool:
        """Whether someone has ever fetched a turn with `wait`."""
        return any(sent.from_wait and sent.who == who for sent in self.sent_prompts)

    def last_prompt_to(self, who: Participant) -> SentPrompt | None:
        return next((sent for sent in reversed(self.sent_prompts) if sent.who == who), None)

    def took_turn_from_wait(self, discussion: Discussion, who: Participant) -> bool:
        """Whether `wait` has given someone the prompt for the next round."""
        count = len(discussion.rounds)
        return any(
            sent.from_wait and sent.who == who and sent.after == count for sent in self.sent_prompts
        )

    def _append(self, events: Sequence[Event], *, durable: bool = False) -> bool:
        if self.log is None:
            return False
        lines = [to_line(event) for event in [*self._unlogged_outcome, *events]]
        if not self.log.append(lines, durable=durable):
            return False
        self._unlogged_outcome = []
        return True

    def _replay(self, events: Sequence[Event]) -> None:
        for event, following in zip_longest(events, events[1:]):
            if not isinstance(event, ChangeBegun):
                self._apply(event)
            elif not isinstance(following, ChangeUndone):
                self.last_written = event.file
                self._replay(event.events)

    def _apply(self, event: Event) -> None:
        """Update what the history knows with one event."""
        match event:
            case HeadRecorded():
                self.head = event
                if event.ended_after is not None:
                    self.draft_asked = None
            case PairStarted():
                self.is_pair = True
            case DraftAsked():
                self.draft_asked = event
            case RoundRecorded():
                record = RecordedRound(
                    event.number, event.text, event.digest, event.sealed, bool(event.protected)
                )
                earlier = self.rounds.get(event.position)
                if earlier and earlier.digest in self.pasted_rounds:  # it was reformatted
                    self.pasted_rounds.add(record.digest)
                self.rounds[event.position] = record
                self._forget_versions_of(record)
                self.cited.setdefault(event.digest, event.cited or {})
            case RoundSealed() if event.position in self.rounds:
                self.rounds[event.position] = self.rounds[event.position]._replace(
                    sealed=True, protected=bool(event.protected)
                )
            case RoundsFound():
                self.found.append(event)
                self.ever_found.update(fingerprint(event.texts[at - 1]) for at in event.lacking)
            case RoundsReturned():
                self.found = []
            case RoundSetAside():
                record = RecordedRound(
                    event.number, event.text, fingerprint(event.text), bool(event.sealed)
                )
                self._forget_versions_of(record)
                self.set_aside.append(record)
            case TextReplaced():  # what a command removed is not missing
                self.set_aside = [each for each in self.set_aside if each.text != event.text]
            case RoundsDropped():
                self.rounds = {at: record for at, record in self.rounds.items() if at <= event.keep}
            case SentPrompt():
                self.sent_prompts.append(event)
                if self.stated_signer and self.stated_signer.who != event.who:
                    self.stated_signer = None
            case SignerStated():
                self.stated_signer = event
            case ReplyRefused():
                self.refused_replies.append(event)
            case ReplyAdded():
                self._apply_added(event)

    def _forget_versions_of(self, record: RecordedRound) -> None:
        """Drop the set-aside rounds that this one fixes, which share its heading or its body."""
        heading, _, body = record.text.partition("\n")
        self.set_aside = [
            each
            for each in self.set_aside
            if each.sealed or each.text.partition("\n")[0] != heading
            if each.text.partition("\n")[2] != body
        ]

    def _apply_added(self, added: ReplyAdded) -> None:
        self.round_of_reply[added.reply] = added.round
        self.pasted_rounds.add(added.round)
        self.stated_signer = None
        self.refused_replies = [each for each in self.refused_replies if each.who != added.who]
        if added.listed:
            self.rounds_that_listed_their_signer.add(added.round)
        if added.usage:
            self.usage[added.round] = added.usage


def _missing_outcome(events: Sequence[Event], file_digest: str) -> list[Event]:
    """The event that ends a change cut short by a kill. The file shows whether it was written."""
    if not events or not isinstance(events[-1], ChangeBegun):
        return []
    if events[-1].file == file_digest:
        return [ChangeDone()]
    return [ChangeUndone()]
