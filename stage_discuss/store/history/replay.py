"""What a discussion's history says, once its events are read in order."""

import copy
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.protocol.append_only import Baseline, RecordedRound
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant, read_participant
from stage_discuss.store.history.log import Event, Log
from stage_discuss.store.workspace import is_managed, log_path


class Ticket(NamedTuple):
    """What one prompt showed to one participant."""

    who: Participant
    round: int  # the number that it asked for
    after: int  # how many rounds there were
    next_id: int
    blind: bool = False
    anonymous: bool = False
    shared: bool = False  # the same prompt went to others too
    prompt: str = ""  # its digest

    @property
    def seen(self) -> int:
        return 0 if self.blind else self.after

    def event(self) -> Event:
        return {"event": "handoff", **self._asdict(), "who": str(self.who)}


class History:
    """A file outside `.discuss/` has no log, and an empty history."""

    def __init__(self, path: Path, file_digest: str = "") -> None:
        self.log = Log(log_path(path)) if is_managed(path) else None
        self.rounds: dict[int, RecordedRound] = {}
        self.cited: dict[str, dict[str, str]] = {}  # by a round's digest: citation to digest
        self.usage: dict[str, Event] = {}  # by a round's digest
        self.head: Event = {}
        self.tickets: list[Ticket] = []
        self.added: dict[str, str] = {}  # the digest of a raw reply to that of its round
        self.newcomers: set[str] = set()  # the digests of rounds that listed their signer
        self.refused: list[Event] = []
        self.last_written = ""  # the digest of the file as we last wrote it
        self._unwritten: list[Event] = []
        events = self.log.events if self.log else []
        if events and events[-1]["event"] == "change":  # a kill came between it and its outcome
            self._unwritten = [{"event": "done" if events[-1]["file"] == file_digest else "undone"}]
        self._read([*events, *self._unwritten])

    def _read(self, events: Sequence[Event]) -> None:
        for at, event in enumerate(events):
            if event["event"] != "change":
                self._apply(event)
            elif at + 1 == len(events) or events[at + 1]["event"] != "undone":
                self.last_written = event["file"]
                self._read(event["events"])

    def _apply(self, event: Event) -> None:
        match event["event"]:
            case "round":
                fields = (event["number"], event["text"], event["digest"], event["sealed"])
                self.rounds[event["position"]] = RecordedRound(*fields)
                self.cited.setdefault(event["digest"], event.get("cited", {}))
            case "seal" if event["position"] in self.rounds:
                self.rounds[event["position"]] = self.rounds[event["position"]]._replace(
                    sealed=True
                )
            case "drop":
                self.rounds = {at: r for at, r in self.rounds.items() if at <= event["keep"]}
            case "head":
                self.head = event
            case "handoff":
                values = {name: event[name] for name in Ticket._fields}
                self.tickets.append(Ticket(**values)._replace(who=read_participant(event["who"])))
            case "added":
                self.added[event["reply"]] = event["round"]
                self.refused = [other for other in self.refused if other["who"] != event["who"]]
                if event["listed"]:
                    self.newcomers.add(event["round"])
                if "usage" in event:
                    self.usage[event["round"]] = event["usage"]
            case "refused":
                self.refused.append(event)

    def record(self, *events: Event, durable: bool = False) -> bool:
        """Append events. False when they could not be kept."""
        if self.log is None or not self.log.append([*self._unwritten, *events], durable=durable):
            return False
        self._unwritten = []
        self._read([event for event in events if event["event"] != "change"])
        return True

    def after(self, events: Iterable[Event]) -> "History":
        """This history as it would be with more events."""
        other = copy.copy(self)
        for name in ("rounds", "cited", "usage", "tickets", "added", "newcomers", "refused"):
            setattr(other, name, getattr(self, name).copy())
        other._read(list(events))
        return other

    def baseline(self, discussion: Discussion) -> Baseline:
        first = self.rounds.get(1)
        is_sealed = first is not None and (first.sealed or len(discussion.rounds) != 1)
        return Baseline(
            self.rounds,
            self.head.get("text", ""),
            self.head.get("context") if is_sealed else None,
            self.head.get("ended_after"),
        )

    def pending(self, discussion: Discussion) -> dict[Participant, Ticket]:
        """For each participant, the latest prompt that they have not answered."""
        spoke = {round_.signer: round_.position for round_ in discussion.rounds}
        latest = {ticket.who: ticket for ticket in self.tickets}
        return {
            who: ticket
            for who, ticket in latest.items()
            if spoke.get(who, 0) <= ticket.after <= len(discussion.rounds)
        }

    def expected(self, discussion: Discussion) -> list[Participant]:
        """Those from whom the last handoff still awaits a reply."""
        pending = self.pending(discussion)
        if not self.tickets:
            return []
        last = self.tickets[-1]
        if last.shared or last.blind:
            return [
                w for w, t in pending.items() if t.blind or (t.shared and t.after == last.after)
            ]
        return [last.who] if last.who in pending and last.after == len(discussion.rounds) else []
