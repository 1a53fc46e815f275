"""The clipboard as `relay` uses it."""

import time

from stage_discuss.cli import clipboard, console
from stage_discuss.errors import DiscussError
from stage_discuss.store.history.recording import message_digest

_SECONDS_BETWEEN_LOOKS = 0.3  # each look starts a helper program
_MOST_FAILED_LOOKS = 3


class RelayClipboard:
    """Puts prompts on the clipboard and takes replies from it.

    When it watches, it replaces only a prompt or a reply, unless the user says so.
    """

    def __init__(self, watches: bool) -> None:
        if watches and clipboard.read() is None:
            raise DiscussError("--watch needs a clipboard, and there is none here; leave it out")
        self.watches = watches
        self.has_clipboard = watches
        # Of what the user copied, only digests are held.
        self._ours = {message_digest("")}
        self._last_digest = ""
        self._next_look = 0.0
        self._failed_looks = 0  # in a row
        self._wayland = clipboard.WaylandWatch.start() if watches else None
        self._check_wayland()

    def close(self) -> None:
        if self._wayland:
            self._wayland.stop()

    def _check_wayland(self) -> None:
        if self._wayland and self._wayland.has_ended:
            self._stop_watching("this desktop does not let `wl-paste` watch it")

    def _stop_watching(self, why: str) -> None:
        console.err(f"The clipboard cannot be watched: {why}. Press Enter after you copy a reply.")
        self.watches = False

    def offer(self, prompt: str, label: str) -> None:
        """Copy a prompt, unless that would replace something of the user's."""
        if self.holds_something_else():
            console.err(f"{label} is ready. The clipboard holds something else; c replaces it.")
        else:
            self.copy(prompt, label)

    def copy(self, prompt: str, label: str) -> None:
        self.claim(prompt)
        self.has_clipboard = clipboard.copy_or_print(prompt, label)

    def claim(self, text: str) -> None:
        """Note that a text is a prompt or a reply, so that it may be replaced."""
        self._ours.add(message_digest(text))

    def release(self) -> None:
        """Let the next prompt replace what the clipboard holds, as the user has asked."""
        if self.watches:
            self.claim(clipboard.read() or "")

    def holds_something_else(self) -> bool:
        """Whether it watches, and the clipboard may hold what is neither a prompt nor a reply."""
        if not self.watches:
            return False
        text = clipboard.read()
        return text is None or message_digest(text) not in self._ours

    def look_again(self) -> None:
        """Forget the last look: another round is awaited, so what was passed over may be it."""
        self._last_digest = ""

    def newly_copied(self) -> str:
        """What the user has copied since the last look; mostly nothing."""
        if not self._is_time_to_look():
            return ""
        text = clipboard.read()
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        if text is None:
            self._failed_looks += 1
            if self._failed_looks == _MOST_FAILED_LOOKS:
                self._stop_watching("it does not answer")
            return ""
        self._failed_looks = 0
        digest = message_digest(text)
        if digest == self._last_digest:
            return ""
        self._last_digest = digest
        return "" if digest in self._ours else text

    def _is_time_to_look(self) -> bool:
        if self.watches:
            self._check_wayland()
        if not self.watches or time.monotonic() < self._next_look:
            return False
        return self._wayland is None or self._wayland.has_changed() or not self._last_digest
