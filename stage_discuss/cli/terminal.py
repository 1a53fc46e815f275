"""Asking the person at a terminal for a key, a line or a paste, through prompt_toolkit.

A terminal's own line editor drops what is past a few thousand characters in one line, and a
model's paragraph can be longer, so that editor is off while these functions read.
"""

import asyncio
import contextlib
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import cache

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import PathCompleter
from prompt_toolkit.filters import Condition
from prompt_toolkit.input import Input, create_input
from prompt_toolkit.input.typeahead import get_typeahead, store_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress
from prompt_toolkit.keys import Keys
from prompt_toolkit.output import Output, create_output

from stage_discuss import limits
from stage_discuss.cli import console
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import normalize_newlines

HOW_TO_PASTE = "Paste the reply here, then end it with Ctrl-D, or with a full stop alone on a line."

_ENTER = (Keys.ControlM, Keys.ControlJ)
_END_OF_INPUT = (Keys.ControlD, Keys.ControlZ)
_SECONDS_FOR_A_HABIT = 1.0  # an Enter this soon after a key belongs to it
_SECONDS_WITHIN_A_PASTE = 0.05  # nobody types the next letter this soon
_SECONDS_BETWEEN_LOOKS = 0.1
_MOST_QUICK_KEYS = 3  # more letters at once are a paste


class Terminal:
    """Get it from `terminal()`, which keeps what was typed ahead from question to question."""

    def __init__(self, keyboard: Input, screen: Output) -> None:
        self._keyboard = keyboard
        self._screen = screen
        self._unread: deque[KeyPress] = deque()
        self._habit_ends = 0.0

    @contextlib.contextmanager
    def raw(self) -> Iterator[None]:
        """Turn the line editor off, and have pastes marked."""
        with self._keyboard.raw_mode():
            self._mark_pastes()
            try:
                yield
            finally:
                self._screen.disable_bracketed_paste()
                self._screen.flush()

    def _mark_pastes(self) -> None:
        self._screen.enable_bracketed_paste()
        self._screen.flush()

    def key(self, question: str, letters: str) -> str | None:
        """Ask for one of `letters`; `\\n` is Enter. None at the end of input."""
        with self._keyboard.raw_mode():
            _show(question)
            while (press := self._next_key()).key not in _END_OF_INPUT:
                letter = "\n" if press.key in _ENTER else press.data
                if len(letter) == 1 and letter in letters:
                    self._take_key(letter)
                    return letter
        console.err("")
        return None

    def line(self, question: str, *, completes_paths: bool = False) -> str | None:
        """Ask for one line, which can be edited. None at the end of input."""
        console.err(question)
        session: PromptSession[str] = PromptSession(
            "> ",
            completer=PathCompleter() if completes_paths else None,
            complete_while_typing=False,
            key_bindings=(bindings := KeyBindings()),
            input=self._keyboard,
            output=self._screen,
        )

        @bindings.add(
            "enter", filter=Condition(lambda: self._is_habit() and not session.default_buffer.text)
        )
        def skip_habitual_enter(_: object) -> None:
            self._habit_ends = 0.0

        store_typeahead(self._keyboard, list(self._unread))
        try:
            return session.prompt()
        except EOFError:
            return None
        finally:
            self._unread = deque(get_typeahead(self._keyboard))
            self._habit_ends = 0.0

    def key_or_paste(
        self, question: str, letters: str = "", meanwhile: Callable[[], str | None] = lambda: None
    ) -> str | None:
        """Ask for a key or for any text. Enter is `\\n`, and the end of input None.

        It calls `meanwhile` until the user types. What that returns, if anything, is the answer.
        With `letters`, a lone key that is not among them does nothing.
        """
        with self._keyboard.raw_mode():
            self._mark_pastes()
            _show(question)
            while True:
                if not self._wait(_SECONDS_BETWEEN_LOOKS):
                    if (answer := meanwhile()) is not None:
                        console.err("")
                        return answer
                elif not letters or self._is_paste():
                    return self._read_text()
                elif (press := self._next_key()).key in _ENTER or press.data in list(letters):
                    letter = "\n" if press.key in _ENTER else press.data
                    self._take_key(letter)
                    return letter

    def forget_keys(self) -> None:
        """Drop what was typed ahead, since it was meant for a screen that has gone."""
        while self._wait(0):
            self._unread.clear()

    def _take_key(self, letter: str) -> None:
        """Show a key, and drop an Enter that follows it from habit or from a double press."""
        console.err(letter.strip())
        if self._unread and self._unread[0].key in _ENTER:
            self._unread.popleft()
        elif letter != "\n":
            self._habit_ends = time.monotonic() + _SECONDS_FOR_A_HABIT

    def _is_habit(self) -> bool:
        return time.monotonic() < self._habit_ends

    def _is_paste(self) -> bool:
        """Tell the start of a paste from a few keys that were pressed in quick succession."""
        if self._unread[0].key in (Keys.BracketedPaste, *_END_OF_INPUT):
            return True
        self._read(_SECONDS_WITHIN_A_PASTE)
        first, *rest = self._unread
        if first.key not in _ENTER and rest and rest[0].key in _ENTER:
            return False  # a key and Enter; what follows answers the next question
        letters = [press for press in self._unread if not isinstance(press.key, Keys)]
        return len(letters) > _MOST_QUICK_KEYS

    def _read_text(self) -> str | None:
        """Read a marked paste and Enter; or else up to Ctrl-D, or a full stop alone on a line."""
        lines: list[str] = []
        line: list[str] = []
        has_paste = False
        while (press := self._next()).key not in _END_OF_INPUT:
            if press.key == Keys.BracketedPaste:
                has_paste = True
                line.append(normalize_newlines(press.data))
                _show(f"[{len(press.data):,} characters pasted; press Enter]")
            elif press.key in _ENTER:
                console.err("")
                if has_paste or line == ["."]:
                    return "\n".join([*lines, "".join(line) if has_paste else ""])
                lines.append("".join(line))
                line = []
            elif press.key != Keys.Backspace:
                line.append(press.data)
                _show(press.data)
            elif line and len(line[-1]) == 1:  # a paste cannot be taken back
                line.pop()
                console.write(sys.stderr, "\b \b")
            limits.check_size(len(line) + len(lines))
        console.err("")
        return "\n".join([*lines, "".join(line)]) or None

    def _next(self) -> KeyPress:
        while not self._wait(_SECONDS_BETWEEN_LOOKS):
            pass
        return self._unread.popleft()

    def _next_key(self) -> KeyPress:
        """Take the next key. Alt with a letter arrives as Escape and the letter, and is no key."""
        press = self._next()
        if press.key == Keys.Escape and self._unread:
            self._unread.popleft()
        return press

    def _wait(self, seconds: float) -> bool:
        """Wait up to `seconds` for a key, and tell whether one is there."""
        if not self._unread:
            self._read(seconds)
        if self._unread and self._is_habit():
            self._habit_ends = 0.0
            if self._unread[0].key in _ENTER:
                self._unread.popleft()
        if self._unread and self._unread[0].key == Keys.ControlC:
            raise KeyboardInterrupt
        return bool(self._unread)

    def _read(self, seconds: float) -> None:
        async def wait_for_input() -> None:
            is_ready = asyncio.Event()
            with self._keyboard.attach(is_ready.set), contextlib.suppress(TimeoutError):
                await asyncio.wait_for(is_ready.wait(), seconds)

        presses = self._keyboard.read_keys()
        if not presses and not self._keyboard.closed and seconds != 0:
            asyncio.run(wait_for_input())
            # A lone Escape is held back until it is clear that no sequence follows it.
            presses = self._keyboard.read_keys() or self._keyboard.flush_keys()
        if not presses and self._keyboard.closed:
            presses = [KeyPress(Keys.ControlD)]
        self._unread += presses


@cache
def terminal() -> Terminal:
    screen = create_output(sys.stderr)
    screen.enable_cpr = False  # type: ignore[attr-defined]  # not every terminal would answer
    return Terminal(create_input(), screen)


def _show(text: str) -> None:
    console.write(sys.stderr, escape_controls(text))
