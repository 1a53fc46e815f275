"""What every step of `relay` works with: the keys, and the file as it changes meanwhile."""

import sys
from collections.abc import Callable, Container
from pathlib import Path

from stage_discuss.cli import console
from stage_discuss.cli.keyboard import Keyboard
from stage_discuss.errors import DiscussError
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.watching import POLL_SECONDS, Watcher

_KEYS = ("note", "pick", "copy", "switch", "decide", "record", "overrule", "quit")
_LETTERS = tuple(key[0] for key in _KEYS)
_ANSWERS = ("", *_KEYS, *_LETTERS)


class Quit(Exception):
    """The user wants to stop."""


class Outdated(Exception):
    """What is on the screen no longer holds, so the next step must be worked out anew."""


class RelaySession:
    """Asks the user questions, and ends one with `Outdated` when the file moves on."""

    def __init__(self, path: Path, keys: Keyboard, is_watching: Callable[[], bool]) -> None:
        self.is_watching = is_watching
        self.path = path
        self.keys = keys
        self.watcher = Watcher(path)
        self.shown = self.watcher.latest()  # what the screen speaks of

    def refresh(self) -> Snapshot | DiscussError:
        """Read the file, and take that as what the screen speaks of."""
        self.shown = self.watcher.latest()
        return self.shown

    def is_current(self, now: Snapshot | DiscussError) -> bool:
        """Whether what the screen speaks of still holds in `now`."""
        return now is self.shown or _situation(now) == _situation(self.shown)

    def require_current(self, now: Snapshot | None = None) -> None:
        if not self.is_current(now or self.watcher.latest()):
            raise Outdated

    def forget_keys(self) -> None:
        """Drop typed keys when watching: the screen moves on by itself, and they predate it."""
        if self.is_watching():
            self.keys.discard_input()

    def ask(self, question: str, meanwhile: Callable[[], None] | None = None) -> str:
        """Ask a question. Returns a key as one letter, or else whatever was typed or pasted."""
        typed = self._read(question, _ANSWERS, meanwhile or self.require_current)
        key = typed.strip().lower()
        return key[:1] if key in _ANSWERS else typed

    def ask_line(self, question: str) -> str:
        return self._read(question, None, self.require_current)

    def _read(
        self, question: str, keys: Container[str] | None, meanwhile: Callable[[], None]
    ) -> str:
        """Ask, and call `meanwhile` until the user types. It raises to end the question."""
        console.write(sys.stderr, question)
        while True:
            self._await_input(meanwhile)
            key = self.keys.lone_key() if keys else ""
            if key in _LETTERS:
                self.keys.take_key()
                console.err(key)
                return key
            if not key or not self.is_watching():
                break
            self.keys.take_key()  # a stray key must not stop the watching
        typed = self.keys.read("", keys)
        if typed is None:
            raise Quit
        return typed

    def _await_input(self, meanwhile: Callable[[], None]) -> None:
        try:
            while True:
                self.keys.skip_habitual_enter()
                if self.keys.has_input(0):
                    return
                if not self.keys.has_input(POLL_SECONDS):
                    meanwhile()
        except Exception:
            self.forget_keys()
            console.err("")
            raise


def _situation(latest: Snapshot | DiscussError) -> object:
    """All that a prompt or a question depends on. A blank round, or a lint run, changes nothing."""
    if isinstance(latest, DiscussError):
        return str(latest)
    discussion = latest.discussion
    texts = [round_.text for round_ in discussion.rounds]
    return discussion.head, texts, latest.lint.unsealed is None
