"""One model's turn in `relay`: offer the prompt, and take the reply however it comes."""

from stage_discuss.cli import clipboard, console
from stage_discuss.cli.asking import HOW_TO_OVERRULE, add_and_ask
from stage_discuss.cli.keyboard import HOW_TO_PASTE
from stage_discuss.cli.relay.clipboard import RelayClipboard
from stage_discuss.cli.relay.session import Outdated, RelaySession
from stage_discuss.cli.reporting import report_added
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.add import Added, add
from stage_discuss.protocol.participants import Participant
from stage_discuss.sessions.relay import is_awaited_round
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.watching import Heartbeat

_SHORTEST_REPLY = 3  # characters; anything shorter was meant as a key


class _Copied(Exception):
    """The awaited round is on the clipboard."""

    def __init__(self, text: str) -> None:
        self.text = text


class ModelsTurn:
    """Waits for one round, which may be copied, pasted, or written into the file."""

    def __init__(
        self, session: RelaySession, relay_clipboard: RelayClipboard, who: Participant, number: int
    ) -> None:
        self.session = session
        self.relay_clipboard = relay_clipboard
        self.who = who
        self.number = number
        self.prompt = ""
        self.label = ""
        self.is_short = False
        self.is_repair = False
        self.heartbeat = Heartbeat(session.path, who)
        self.was_in_wait = self._is_in_wait()

    def _is_in_wait(self) -> bool:
        """Whether they are waiting, or have just got this turn that way."""
        if self.heartbeat.is_alive():  # first, since it stops after the turn is recorded
            return True
        latest = self.session.watcher.latest()
        if isinstance(latest, DiscussError):
            return False
        return latest.history.took_turn_from_wait(latest.discussion, self.who)

    def offer(self, prompt: str, label: str) -> None:
        """Offer a prompt to the clipboard, unless its reader gets it from `wait`."""
        self.prompt = prompt
        self.label = label
        self.relay_clipboard.look_again()
        if not self.was_in_wait:
            self.relay_clipboard.offer(prompt, label)
            return
        console.err(f"{self.who} is in `discuss wait`, so nothing is copied.")
        if self.relay_clipboard.holds_something_else():
            console.err("The clipboard holds something else. Press c to let prompts replace it.")

    def take_reply(self) -> Added | str:
        """Wait for the reply. Returns what was added, or a key for the loop (empty for Enter)."""
        while True:
            try:
                typed = self.session.ask(self._question(), self._meanwhile)
            except _Copied as copied:
                added = self._add(copied.text, may_ask=False)
            else:
                if typed != "c" and 0 < len(typed) < _SHORTEST_REPLY:
                    return typed
                if not typed and self._unsealed_has_changed():
                    return ""
                added = self._handle(typed)
            if added and added.outcome == "added":
                return added

    def _question(self) -> str:
        if self.is_short and not self.is_repair:
            how = f"Waiting for Round {self.number} to arrive in the file."
        elif self.relay_clipboard.watches:
            how = "Copy the answer, and it is taken. Enter takes one that has no heading."
        elif self.relay_clipboard.has_clipboard:
            how = "Copy the answer, then press Enter."
        else:
            how = HOW_TO_PASTE
        other = "inline" if self.is_short else "short"
        return f"{how}\n(n note, p pick, s {other} prompt, c copy again, q quit): "

    def _meanwhile(self) -> None:
        """End the question if the situation has changed, or the awaited round was copied."""
        self.session.require_current()
        if self.was_in_wait != self._is_in_wait():
            raise Outdated
        text = self.relay_clipboard.newly_copied()
        latest = self.session.watcher.latest()
        if not text or not isinstance(latest, Snapshot):
            return
        if is_awaited_round(latest, text, self.who, self.number):
            raise _Copied(text)

    def _unsealed_has_changed(self) -> bool:
        """Whether an unsealed round is new or edited, as Enter may come before the next look."""
        latest = self.session.watcher.latest()
        if isinstance(latest, DiscussError) or latest.lint.unsealed is None:
            return False
        return not self.session.is_current(latest)

    def _handle(self, typed: str) -> Added | None:
        """Copy the prompt again for `c`; otherwise add the typed text, or else the clipboard's."""
        if typed == "c":
            self.relay_clipboard.release()
            self.session.require_current()
            self.relay_clipboard.copy(self.prompt, self.label)
            return None
        if typed:
            return self._add(typed, may_ask=True)
        if self.is_short:
            self.session.require_current()
        copied = clipboard.read()
        if copied is None:
            return None
        return self._add(copied, may_ask=True)

    def _add(self, reply: str, *, may_ask: bool) -> Added | None:
        """Add a reply; None if it is refused, and then any repair prompt is offered.

        Without `may_ask` the chat is asked instead of the user, who works in a browser and would
        not see a question.
        """
        try:
            if may_ask:
                added = self._add_and_ask(reply)
            else:
                added = add(self.session.path, reply, who=str(self.who))
                self.session.forget_keys()
        except DiscussError as error:
            console.error(error)
            if isinstance(error, Refused) and error.prompt:
                self.relay_clipboard.claim(reply)
                self.prompt = error.prompt
                self.label = f"The repair prompt for {self.who}"
                self.is_repair = True
                self.relay_clipboard.offer(self.prompt, self.label)
            return None
        self.relay_clipboard.claim(reply)
        report_added(added, HOW_TO_OVERRULE)
        return added

    def _add_and_ask(self, reply: str) -> Added:
        path, keys = self.session.path, self.session.keys
        try:
            return add_and_ask(path, reply, keys)
        except Refused as refusal:
            if refusal.cause != "signer":
                raise
            who = keys.line(f"{refusal}\nWho wrote it? ")
            if not who:
                raise
            return add_and_ask(path, reply, keys, who=who)
