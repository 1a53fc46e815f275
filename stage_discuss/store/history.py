"""A discussion's history: JSON lines that are only appended, and what they add up to.

An event is a dict, whose names are a stored format; docs/formats.md lists them. An event or a
field that this release does not know is passed over.
"""

import contextlib
import copy
import datetime
import json
import os
import zlib
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, TypedDict

from stage_discuss.markdown.text import digest, one_line
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant, read_participant
from stage_discuss.sealing import backup
from stage_discuss.sealing.baseline import Baseline, RecordedRound, fingerprint
from stage_discuss.store.files import OPEN_FLAGS
from stage_discuss.store.workspace import history_folder, is_managed, log_path

VERSION = 1

Event = dict[str, Any]

_FORMAT_LINE = {"event": "format", "format": "stage-discuss-history", "version": VERSION}
_CHECKSUM = b', "crc": "%08x"}'
_CHECKSUM_LENGTH = len(_CHECKSUM % 0)


def event(name: str, **fields: object) -> Event:
    """Make an event, with its participant as text and without the fields that are None."""
    given = {key: value for key, value in fields.items() if value is not None}
    return {"event": name} | given | ({"who": str(given["who"])} if "who" in given else {})


def message_digest(text: str) -> str:
    """Make a digest that identifies a prompt or a reply, however it was wrapped on the way."""
    return digest(one_line(text))


class Usage(TypedDict, total=False):
    """What an agent reported for one round."""

    tokens: int | None
    cost: float | None
    seconds: float


class Head(NamedTuple):
    """The event `head`: the text above the rounds, and what it takes to write the file again."""

    text: str
    context: str
    ended_after: int | None  # the number of rounds when it was settled or closed
    encoding: str
    line_end: str

    @property
    def event(self) -> Event:
        return {"event": "head", **self._asdict()}


class SentPrompt(NamedTuple):
    """The event `handoff`: what one prompt showed to one participant."""

    who: Participant
    round: int  # the number that it asked for
    after: int  # how many rounds there were
    next_id: int
    blind: bool = False
    anonymous: bool = False
    shared: bool = False  # others were asked for the same round
    prompt: str = ""  # its digest
    role: str | None = None
    includes: list[str] | None = None  # the files and lines in an inline prompt
    from_wait: bool | None = None  # they fetched it themselves
    from_relay: bool | None = None
    agent: str | None = None  # the name under which `run` gave it to them
    first_after: int | None = None  # if this reissues a `shared` prompt, the original's `after`
    asks_end_line: bool | None = None
    diff: str | None = None  # the digest of the change under review, as it was shown

    @classmethod
    def for_next_round(cls, discussion: Discussion, who: Participant) -> "SentPrompt":
        return cls(who, discussion.next_round, len(discussion.rounds), discussion.next_id)

    @property
    def event(self) -> Event:
        return event("handoff", **self._asdict())

    @property
    def asked_after(self) -> int:
        """Count the rounds that existed when `who` was first asked for this one."""
        return self.after if self.first_after is None else self.first_after

    @property
    def seen(self) -> int:
        """Count the rounds that the prompt let its reader see."""
        return 0 if self.blind else self.after


class RefusedReply(NamedTuple):
    """The event `refused`: a cleaned round that waits for its repair."""

    who: Participant
    after: int  # how many rounds there were
    body: str
    is_cut: bool = False  # it was cut off, so the remaining text or the end line is awaited
    asks_end_line: bool = False  # its repair prompt asked for the end line


class AskedLines(NamedTuple):
    """The event `asked`: a reply that had requests and no round."""

    who: Participant
    after: int  # how many rounds there were
    lines: list[str]


def _fields(stored: Event, names: Sequence[str]) -> Event:
    fields = {name: stored[name] for name in names if name in stored}
    return fields | ({"who": read_participant(fields["who"])} if "who" in fields else {})


class Log:
    """A history's file. Each line ends in a checksum, so that a damaged one can be skipped."""

    def __init__(self, path: Path, raw: bytes | None = None) -> None:
        """Read the log at `path`; or parse `raw` in its place, in order to read a copy."""
        self.path = path
        self.raw = b""
        self.events: list[Event] = []
        self.damaged_lines: list[int] = []  # their numbers
        self.problem = ""  # why it cannot be used; it is then left alone
        self.is_from_later_release = False
        try:
            self.raw = read_log(path) if raw is None else raw
        except OSError as error:
            self.problem = f"cannot be read ({error.strerror or error})"
        # A later format may have no checksum.
        with contextlib.suppress(ValueError, KeyError, TypeError, RecursionError):
            version = int(json.loads(self.raw[:1000].partition(b"\n")[0])["version"])
            if version > VERSION:
                self.is_from_later_release = True
                self.problem = f"has format {version}, from a later discuss, and is left alone"
                return
        for number, line in enumerate(self.raw.splitlines(), 1):
            if line[-_CHECKSUM_LENGTH:] == _CHECKSUM % zlib.crc32(line[:-_CHECKSUM_LENGTH]):
                self.events.append(json.loads(line))
                if self.events[-1]["event"] == "mended":
                    self.damaged_lines.clear()
            elif line.strip():
                self.damaged_lines.append(number)

    def append(self, events: Sequence[Event], *, durable: bool = False) -> bool:
        """Write all the events or none. On failure, set `problem` and return false."""
        if self.problem or not events:
            return not self.problem
        now = datetime.datetime.now(datetime.UTC).isoformat(timespec="seconds")
        data = b"".join(_encode(event | {"at": now}) for event in events)
        if not self.raw:
            data = _encode(_FORMAT_LINE) + data
        elif not self.raw.endswith(b"\n"):
            data = b"\n" + data  # a kill cut the last line short
        try:
            history_folder(self.path.parent.parent)
            backup.bring_back_file(self.path)
            self.write(data, durable)
        except OSError as error:
            self.problem = f"cannot be written ({error.strerror or error})"
            return False
        self.raw += data
        backup.keep_file(self.path, self.raw)
        return True

    def write(self, data: bytes, durable: bool) -> None:
        """Append bytes to the file. On failure, cut it back to what it held."""
        descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT | OPEN_FLAGS, 0o666)
        try:
            while data:
                data = data[os.write(descriptor, data) :]
            if durable:
                os.fsync(descriptor)
        except OSError:
            with contextlib.suppress(OSError):
                os.ftruncate(descriptor, len(self.raw))  # a full disk must leave no half line
            raise
        finally:
            os.close(descriptor)


def read_log(path: Path) -> bytes:
    """Read a log, or its backup if it is gone or empty. Raises OSError if it cannot be read."""
    if path.parent.is_symlink() or path.is_symlink():
        raise OSError("it is behind a symlink, which is not followed")
    if path.parent.is_file():
        raise OSError("a file is in the place of its folder")
    if not os.path.lexists(path):
        return backup.read_copy(path)
    if not path.is_file():
        raise OSError("it is not a regular file")
    return path.read_bytes() or backup.read_copy(path)


def _encode(line: Event) -> bytes:
    body = (
        json.dumps(line, ensure_ascii=False).removesuffix("}").encode("utf-8", "backslashreplace")
    )
    return body + _CHECKSUM % zlib.crc32(body) + b"\n"


class History:
    """The state that a discussion's events add up to, and the way to record more.

    A file outside `.discuss/` has no log, and an empty history.
    """

    def __init__(self, path: Path, file_digest: str = "", raw: bytes | None = None) -> None:
        self.log = Log(log_path(path), raw) if is_managed(path) else None
        self.head: Head | None = None
        self.rounds: dict[int, RecordedRound] = {}  # by position
        # Rounds that were faulty, or lost their position. Each is here in its latest version.
        self.unrecorded: list[RecordedRound] = []
        self.only_in_backup: list[Event] = []  # the events `found`, until `restore` acts on them
        self.sent_prompts: list[SentPrompt] = []
        self.refused_replies: list[RefusedReply] = []  # those that still wait for a repair
        self.asked: list[AskedLines] = []
        self.stated_signer: Event = {}  # the `--as` of a refused reply, until the turn moves on
        self.last_drafting_prompt: Event = {}  # until the discussion ends
        self.last_written = ""  # the digest of the file as the tool last wrote it
        self.is_pair = False  # `new --pair` started it
        self.round_of_reply: dict[str, str] = {}  # from a reply's digest to its round's
        # These go by a round's digest.
        self.added: dict[str, Event] = {}  # the rounds that came through `add`
        self.cited: dict[str, dict[str, str]] = {}  # from each citation to a digest of its lines
        self.overwritten_by_git: set[str] = set()  # git dropped them, and another took their place
        self.ever_only_in_backup: set[str] = set()

        # After a kill between `change` and its outcome, the file shows whether it was written.
        events = self.log.events if self.log else []
        self._unlogged_outcome = []
        if events and events[-1]["event"] == "change":
            self._unlogged_outcome = [
                event("done" if events[-1]["file"] == file_digest else "undone")
            ]
        self._replay([*events, *self._unlogged_outcome])

    def record(self, *events: Event) -> bool:
        """Append events, and apply them. False when they could not be written."""
        if is_written := self.append(events):
            self._replay(events)
        return is_written

    def append(self, events: Sequence[Event], *, durable: bool = False) -> bool:
        """Append events, without applying them."""
        if self.log is None or not self.log.append(
            [*self._unlogged_outcome, *events], durable=durable
        ):
            return False
        self._unlogged_outcome = []
        return True

    def after(self, events: Sequence[Event]) -> "History":
        """Return this history as it would be with more events. Nothing is written."""
        other = copy.copy(self)
        for name, value in vars(self).items():
            if isinstance(value, dict | list | set):
                setattr(other, name, value.copy())
        other._replay(events)
        return other

    def _replay(self, events: Sequence[Event]) -> None:
        for current, following in pairwise([*events, {}]):
            if current["event"] != "change":
                self._apply(current)
            elif following.get("event") != "undone":
                self.last_written = current["file"]
                self._replay(current["events"])

    def _apply(self, event: Event) -> None:
        self._apply_to_rounds(event)
        self._apply_to_turns(event)

    def _apply_to_rounds(self, event: Event) -> None:
        """Apply an event that says what the file holds, or has held."""
        match event["event"]:
            case "head":
                self.head = Head(**_fields(event, Head._fields))
                if self.head.ended_after is not None:
                    self.last_drafting_prompt = {}
            case "round":
                record = RecordedRound(
                    event["number"],
                    event["text"],
                    event["digest"],
                    event["sealed"],
                    bool(event.get("protected")),
                )
                earlier = self.rounds.get(event["position"])
                if earlier and earlier.digest in self.added:  # it was reformatted
                    self.added.setdefault(record.digest, {})
                self.rounds[event["position"]] = record
                self._forget_versions_of(record)
                self.cited.setdefault(record.digest, event.get("cited") or {})
            case "seal" if recorded := self.rounds.get(event["position"]):
                protected = bool(event.get("protected"))
                self.rounds[event["position"]] = recorded._replace(sealed=True, protected=protected)
            case "drop":
                self.rounds = {
                    at: recorded for at, recorded in self.rounds.items() if at <= event["keep"]
                }
            case "seen":
                text = event["text"]
                record = RecordedRound(
                    event["number"], text, fingerprint(text), bool(event.get("sealed"))
                )
                self._forget_versions_of(record)
                self.unrecorded.append(record)
                if record.sealed or event.get("displaced"):
                    self.overwritten_by_git.add(record.digest)
            case "replaced":  # what a command removed is not missing
                self.unrecorded = [kept for kept in self.unrecorded if kept.text != event["text"]]
            case "found":
                self.only_in_backup.append(event)
                self.ever_only_in_backup.update(
                    fingerprint(event["texts"][at - 1]) for at in event["lacking"]
                )
            case "returned":
                self.only_in_backup = []

    def _apply_to_turns(self, event: Event) -> None:
        """Apply an event about a prompt that went out, or a reply that came back."""
        match event["event"]:
            case "handoff":
                self.sent_prompts.append(SentPrompt(**_fields(event, SentPrompt._fields)))
                if self.stated_signer.get("who") != event["who"]:
                    self.stated_signer = {}
            case "pair":
                self.is_pair = True
            case "drafting":
                self.last_drafting_prompt = event
            case "stated":
                self.stated_signer = event
            case "asked":
                self.asked.append(AskedLines(**_fields(event, AskedLines._fields)))
            case "refused":
                self.refused_replies.append(RefusedReply(**_fields(event, RefusedReply._fields)))
            case "added":
                self.round_of_reply[event["reply"]] = event["round"]
                self.added[event["round"]] = event
                self.stated_signer = {}
                who = read_participant(event["who"])
                self.refused_replies = [reply for reply in self.refused_replies if reply.who != who]

    def _forget_versions_of(self, record: RecordedRound) -> None:
        """Drop the unrecorded rounds that this one fixes, which share its heading or its body."""
        heading, _, body = record.text.partition("\n")
        self.unrecorded = [
            kept
            for kept in self.unrecorded
            if kept.digest in self.overwritten_by_git or kept.text.partition("\n")[0] != heading
            if kept.text.partition("\n")[2] != body
        ]

    def baseline(self, discussion: Discussion) -> Baseline:
        """Make a baseline of the recorded rounds and head. The Context is sealed with Round 1."""
        if self.head is None:
            return Baseline(self.rounds)
        first = self.rounds.get(1)
        is_context_sealed = first is not None and (first.sealed or len(discussion.rounds) != 1)
        context = self.head.context if is_context_sealed else None
        return Baseline(self.rounds, self.head.text, context, self.head.ended_after)

    def pending(self, discussion: Discussion) -> dict[Participant, SentPrompt]:
        """Map each participant to their latest prompt, if they have not answered it."""
        last_round = {round_.signer: round_.position for round_ in discussion.rounds}
        latest = {sent.who: sent for sent in self.sent_prompts}
        return {
            who: sent
            for who, sent in latest.items()
            if last_round.get(who, 0) <= sent.after <= len(discussion.rounds)
        }

    def expected(self, discussion: Discussion) -> list[Participant]:
        """List those from whom the last handoff still awaits a reply."""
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

    def asked_since_last_round(self, discussion: Discussion, who: Participant) -> list[list[str]]:
        """List the lines of each reply of requests alone that `who` sent since their last round."""
        last_round = discussion.last_round_of(who)
        since = last_round.position if last_round else 0
        return [
            asked.lines
            for asked in self.asked
            if asked.who == who and since <= asked.after <= len(discussion.rounds)
        ]

    def has_used_wait(self, who: Participant) -> bool:
        """Tell whether someone has ever fetched a turn with `wait`."""
        return any(sent.from_wait and sent.who == who for sent in self.sent_prompts)

    def last_prompt_to(self, who: Participant) -> SentPrompt | None:
        return next((sent for sent in reversed(self.sent_prompts) if sent.who == who), None)

    def took_turn_from_wait(self, discussion: Discussion, who: Participant) -> bool:
        """Tell whether `wait` has given someone the prompt for the next round."""
        count = len(discussion.rounds)
        return any(
            sent.from_wait and sent.who == who and sent.after == count for sent in self.sent_prompts
        )
