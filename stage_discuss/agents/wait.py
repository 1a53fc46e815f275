"""`wait`: seal the caller's round, and block until there is something to do."""

import os
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from stage_discuss.actions.rounds import seal_last_round
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.hints import command_line
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import hanging, plural
from stage_discuss.prompts.handoff import PromptOptions, write_prompts
from stage_discuss.prompts.schedule import Stop, reason_to_stop, round_limit, schedule
from stage_discuss.protocol import edits
from stage_discuss.protocol.model import id_list
from stage_discuss.protocol.participants import Participant, choose_model, near_duplicate
from stage_discuss.protocol.to_decide import left_to_decide, open_points
from stage_discuss.sealing import transaction
from stage_discuss.sealing.preconditions import require_intact
from stage_discuss.store.find import FileArgument, find_open_or_latest
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.watching import POLL_SECONDS, Heartbeat, Watcher
from stage_discuss.store.workspace import FOLDER, is_managed

DEFAULT_TIMEOUT = 90.0  # seconds; an agent's shell may cut a command off after 120

_SECONDS_FOR_A_SAVE = 1.0  # a file that another program is writing looks broken meanwhile
_SECONDS_FOR_A_RENAME = 0.2  # some editors move the old file away before they write the new one


class Waited(NamedTuple):
    """How `wait` ended, and what its caller is to be told."""

    outcome: Literal["turn", "repair", "not-yet", "stop"]
    state: Snapshot
    prompt: str = ""  # for a turn or a repair
    reason: str = ""  # for the other two
    remarks: Sequence[str] = ()


def wait(
    file: FileArgument = None,
    *,
    who: str,
    timeout: float = DEFAULT_TIMEOUT,
    afterwards: str = "",
    check_cancelled: Callable[[], None] = lambda: None,
) -> Waited:
    """Seal `who`'s round, and wait for their next turn. `afterwards` ends the prompt.

    `check_cancelled` is called before each look at the file, and raises to end the wait.
    """
    path = find_open_or_latest(file)
    if not is_managed(path):
        raise DiscussError(f"{path} has no history to seal its rounds in; move it into {FOLDER}/")
    waiter = _Waiter(path, who, afterwards)
    try:
        waited = waiter.run(time.monotonic() + timeout, check_cancelled)
    finally:
        waiter.heartbeat.stop()
    return waited._replace(remarks=waiter.remarks)


def then_wait(snapshot: Snapshot, who: Participant) -> str:
    """Write the last line of a prompt for an agent that takes its turns through `wait`."""
    command = command_line(snapshot, "wait", "--as", shell_word(str(who)))
    return f"When it is in the file, hand it on with: {command}"


def next_timeout(seconds: float) -> float:
    """Lengthen the timeout a little, as Gemini ends its turn when a call repeats exactly."""
    return round(seconds + 0.1, 3)


class _Waiter:
    """One call of `wait`: it seals its caller's round, then follows the file."""

    def __init__(self, path: Path, who: str, afterwards: str) -> None:
        self.path = path
        self.watcher = Watcher(path)
        self.first = self._first_intact()
        discussion = self.first.discussion
        named = choose_model(who, discussion.participants)
        self.who = discussion.header.aliases.get(named, named)
        self.afterwards = afterwards or then_wait(self.first, self.who)
        self.heartbeat = Heartbeat(path, self.who)
        self.remarks: list[str] = []

    def _first_intact(self) -> Snapshot:
        """Read the discussion, and once more after a pause if it looks broken."""
        try:
            return _require_readable(self.watcher.latest())
        except DiscussError:
            time.sleep(_SECONDS_FOR_A_SAVE)
            return _require_readable(self.watcher.latest())

    def run(self, deadline: float, check_cancelled: Callable[[], None]) -> Waited:
        """Seal the agent's own round, then poll until its turn, a stop or the deadline."""
        if self._has_unsealed_round(self.first):
            try:
                transaction.change(self.path, self._seal_own_round)
            except Refused as refusal:
                if not refusal.prompt:
                    raise
                return Waited("repair", self.first, f"{refusal.prompt}\n\n{self.afterwards}")

        judged = None
        while True:
            check_cancelled()
            self._require_file()
            self.heartbeat.beat()
            latest = self.watcher.latest()
            if latest is not judged:
                judged = latest
                if waited := self._judge(latest):
                    return waited
            elif time.monotonic() >= deadline:
                snapshot = _require_readable(latest)
                return Waited("not-yet", snapshot, reason=self._what_is_awaited(snapshot))
            else:
                time.sleep(POLL_SECONDS)

    def _require_file(self) -> None:
        if os.path.lexists(self.path):
            return
        time.sleep(_SECONDS_FOR_A_RENAME)
        if not os.path.lexists(self.path):
            restore = f"discuss restore {shell_word(self.first.name)}"
            raise DiscussError(f"{self.first.name} is gone. The user can bring it back: {restore}")

    def _has_unsealed_round(self, snapshot: Snapshot) -> bool:
        """Tell whether the unsealed round is this participant's, even if it is not fully signed."""
        unsealed = snapshot.unsealed
        if unsealed is None:
            return False
        if unsealed.signer.is_complete:
            return unsealed.signer == self.who
        was_asked = self.who in snapshot.history.pending(snapshot.discussion)
        return was_asked or unsealed.signer.name_key == self.who.name_key

    def _seal_own_round(self, snapshot: Snapshot) -> None:
        if self._has_unsealed_round(snapshot):
            sealed = seal_last_round(snapshot, admit=[self.who]).discussion.rounds[-1]
            self.remarks.append(f"Round {sealed.number} is handed on.")

    def _judge(self, latest: Snapshot | DiscussError) -> Waited | None:
        """Act on a new state of the file. None means to go on waiting.

        A broken file is passed over: whoever broke it hears of it in their own `wait`.
        """
        try:
            snapshot = _require_readable(latest)
        except DiscussError:
            return None
        if not snapshot.discussion.is_open:
            return Waited("stop", snapshot, reason=_explain_stop(snapshot, "ended"))
        if self.who in snapshot.discussion.left:
            return Waited("stop", snapshot, reason=f"the header says that {self.who} has left.")
        if snapshot.unsealed:
            return None
        if self.who not in snapshot.discussion.participants:
            may_be_in_an_editor = snapshot.discussion.blank and not self._is_due(snapshot)
            if not may_be_in_an_editor:
                transaction.change(self.path, self._join)
            return None
        if stop := reason_to_stop(snapshot):
            return Waited("stop", snapshot, reason=_explain_stop(snapshot, stop))
        if self._is_due(snapshot):
            return transaction.change(self.path, lambda now: self._take_turn(now, snapshot))
        return None

    def _is_due(self, snapshot: Snapshot) -> bool:
        return snapshot.unsealed is None and self.who in schedule(snapshot).writers

    def _join(self, snapshot: Snapshot) -> None:
        """List this participant, unless they may be a listed one misspelled."""
        discussion = snapshot.discussion
        twin = near_duplicate(self.who, discussion.participants)
        if twin and not self._has_taken_part(snapshot, twin):
            raise DiscussError(
                f"{self.who} is not listed, but {twin} is. If that is you, sign as it; "
                "if not, choose a name that is less alike."
            )
        transaction.save(snapshot, snapshot.with_edits(*edits.admit(discussion, [self.who])))
        self.remarks.append(f"{self.who} is now listed as a participant.")

    def _has_taken_part(self, snapshot: Snapshot, other: Participant) -> bool:
        if snapshot.discussion.last_round_of(other) or Heartbeat(self.path, other).is_alive():
            return True
        return snapshot.history.took_turn_from_wait(snapshot.discussion, other)

    def _take_turn(self, snapshot: Snapshot, judged: Snapshot) -> Waited | None:
        """Write this participant's prompt, if the file is still as it was judged."""
        if snapshot.raw != judged.raw or not self._is_due(snapshot):
            return None  # someone was quicker to take the lock
        handed = snapshot.history.pending(snapshot.discussion).get(self.who)
        options = PromptOptions(afterwards=self.afterwards, from_wait=True)
        if handed:
            options = options._replace(role=handed.role)
        if handed and len(schedule(snapshot).writers) > 1:
            options = options._replace(first_after=handed.asked_after)
        saved, (prompt,), _ = write_prompts(snapshot, [self.who], options)
        if prompt.inline:
            add = command_line(saved, "add", "--as", shell_word(str(self.who)))
            self.remarks.append(f"Do not read the file yet. Give your round on stdin to: {add}")
        self.remarks += [f"Warning: {warning}." for warning in prompt.warnings]
        return Waited("turn", saved, prompt.text)

    def _what_is_awaited(self, snapshot: Snapshot) -> str:
        discussion = snapshot.discussion
        if unfinished := snapshot.unsealed or discussion.blank:
            writer = str(unfinished.signer) or "its writer"
            return f"{writer} has not handed on Round {unfinished.number}."
        if writers := schedule(snapshot).writers:
            return (
                f"Round {discussion.next_round} is awaited from {' and '.join(map(str, writers))}."
            )
        return "nobody else has joined."


def _require_readable(latest: Snapshot | DiscussError) -> Snapshot:
    """Return the snapshot. Raise if it is unreadable, is broken, or has no usable history."""
    if isinstance(latest, DiscussError):
        raise latest
    log = latest.history.log
    if log and log.problem:
        raise DiscussError(f"{latest.name}: its history {log.problem}, so no round can be sealed")
    require_intact(latest)
    return latest


def _explain_stop(snapshot: Snapshot, stop: Stop) -> str:
    """Tell a waiting agent why the models stop."""
    discussion = snapshot.discussion
    still_open = id_list(trail.point.number for trail in open_points(discussion))
    match stop:
        case "ended":
            return f"{snapshot.name} is {discussion.header.status}."
        case "question":
            questions = left_to_decide(discussion).questions
            asked = (f"\n  {question.who} asks: {hanging(question.text)}" for question in questions)
            return f"the user must answer first.{''.join(asked)}"
        case "stalled":
            return f"nothing moved when each of you last wrote. The user decides on {still_open}."
        case "limit":
            rounds = plural(round_limit(snapshot), "round")
            return f"each of you has had {rounds}. The user decides on {still_open}."
        case "waiting" | "agreed":
            if still_open:
                return (
                    "it is the user's turn. "
                    f"Nobody owes an answer, and these stay open: {still_open}."
                )
            return "it is the user's turn, and nothing is open."
