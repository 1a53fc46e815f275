"""The clipboard as `relay` uses it."""

import time

from stage_discuss.cli import clipboard, console
from stage_discuss.errors import DiscussError
from stage_discuss.store.history.recording import message_digest

_SECONDS_BETWEEN_LOOKS = 0.3  # each look starts a helper program


class Carrier:
    """When it watches, it replaces only a prompt or a reply, unless the user says so."""

    def __init__(self, watches: bool) -> None:
        if watches and clipboard.read() is None:
            raise DiscussError("--watch needs a clipboard, and there is none here; leave it out")
        self.watches = watches
        self.has_clipboard = watches
        # Of what the user copied, only digests are held.
        self._ours = {message_digest("")}
        self._last_seen = ""
        self._next_look = 0.0

    def offer(self, prompt: str, label: str) -> None:
        if self.holds_something_else():
            console.err(f"{label} is ready. The clipboard holds something else; c replaces it.")
        else:
            self.copy(prompt, label)

    def copy(self, prompt: str, label: str) -> None:
        self.claim(prompt)
        self.has_clipboard = clipboard.copy_or_print(prompt, label)

    def claim(self, text: str) -> None:
        """This text is a prompt or a reply, so it may be replaced."""
        self._ours.add(message_digest(text))

    def release(self) -> None:
        """The user lets the next prompt replace what the clipboard holds."""
        if self.watches:
            self.claim(clipboard.read() or "")

    def holds_something_else(self) -> bool:
        if not self.watches:
            return False
        text = clipboard.read()
        return text is None or message_digest(text) not in self._ours

    def look_again(self) -> None:
        """Another round is awaited, so what was passed over may be it."""
        self._last_seen = ""

    def newly_copied(self) -> str:
        """What the user has copied since the last look; mostly nothing."""
        if not self.watches or time.monotonic() < self._next_look:
            return ""
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        text = clipboard.read() or ""
        seen = message_digest(text)
        if seen == self._last_seen:
            return ""
        self._last_seen = seen
        return "" if seen in self._ours else text
