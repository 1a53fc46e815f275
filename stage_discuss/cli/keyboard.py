"""Reading keys and pastes from a terminal.

A terminal's own line editor silently drops what is past a few thousand characters in one line,
and a model's paragraph can be longer, so the editor is turned off while this reads.
"""

import codecs
import contextlib
import os
import select
import sys
import time
from collections.abc import Container, Iterator

import click

from stage_discuss import limits
from stage_discuss.cli import console
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import normalize_newlines

HOW_TO_PASTE = "Paste the reply here, then end it with Ctrl-D, or with a full stop alone on a line."

# When asked to, a terminal puts marks around a paste.
_MARK_PASTES = "\x1b[?2004h"
_STOP_MARKING_PASTES = "\x1b[?2004l"
_PASTE_START = "\x1b[200~"
_PASTE_END = "\x1b[201~"

_END_OF_INPUT = ("", "\x04", "\x1a")  # a closed terminal, Ctrl-D, Ctrl-Z
_BACKSPACE = ("\x7f", "\b")
_LONGEST_MISTYPED_KEY = 2
_SECONDS_FOR_A_HABIT = 1.0  # an Enter this soon after a key belongs to it
_SECONDS_WITHIN_A_PASTE = 0.05  # nobody types the next letter this soon


class Keyboard:
    """Reads keys, lines and pastes. Get one from `keyboard()`."""

    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._unread = ""
        self._key_pressed_at: float | None = None  # while an Enter may still follow it

    def line(self, question: str) -> str | None:
        """Ask for one line; None at the end of input."""
        return self.read(question, None)

    def key(self, question: str, letters: str, *, skips_enter: bool = False) -> str | None:
        """Ask for one of `letters`, without Enter; None at the end of input.

        Other keys do nothing. With `skips_enter`, an Enter that soon follows it answers no later
        question.
        """
        console.write(sys.stderr, escape_controls(question))
        self.skip_habitual_enter(wait=True)
        while (piece := self._next_key()) not in _END_OF_INPUT:
            if len(piece) == 1 and piece in letters:
                had_enter = self._unread.startswith(("\r", "\n"))
                self._unread = self._unread.lstrip("\r\n")
                console.err(piece.strip())
                if skips_enter and not had_enter:
                    self._key_pressed_at = time.monotonic()
                return piece
        console.err("")
        return None

    def read(self, question: str, keys: Container[str] | None = ()) -> str | None:
        """Ask for one of `keys` and Enter, or any text. With `keys=None`, for any one line."""
        console.write(sys.stderr, escape_controls(question))
        self.skip_habitual_enter(wait=True)
        typed: list[str] = []  # single characters, and whole pastes
        line_start = 0
        has_paste = False
        while (piece := self._next_piece()) not in _END_OF_INPUT:
            if piece in _BACKSPACE:
                _erase(typed, line_start)
                continue
            if piece.startswith(_PASTE_START):
                typed.append(normalize_newlines(piece.removeprefix(_PASTE_START)))
                has_paste = True
                _echo(f"[{len(typed[-1]):,} characters pasted; press Enter]")
                continue

            piece = normalize_newlines(piece)
            _echo(escape_controls(piece))
            if piece == "\n":
                line = "".join(typed[line_start:])
                if keys is None or has_paste:
                    return "".join(typed)
                if line == ".":
                    return "".join(typed[:line_start])
                if line_start == 0 and _is_meant_as_a_key(line, keys):
                    return line
                line_start = len(typed) + 1
            typed.append(piece)
            limits.check_size(len(typed))
        console.err("")
        return "".join(typed) or None

    def has_input(self, seconds: float) -> bool:
        """Wait up to that long for the user to begin typing."""
        return bool(self._unread) or self._is_readable(seconds)

    def lone_key(self) -> str:
        """The character that is waiting, if it was pressed by itself; nothing for a paste.

        It is not taken yet.
        """
        self._unread = self._unread or self._read_more(as_keys=True)
        if len(self._unread) == 1 and self._is_readable(_SECONDS_WITHIN_A_PASTE):
            self._unread += self._read_more(as_keys=True)
        first_line = self._unread.splitlines()[0] if self._unread else ""
        is_lone = len(first_line) == 1 and first_line.isprintable()
        return first_line if is_lone else ""

    def take_key(self) -> None:
        """Take the character that `lone_key` gave."""
        self._unread = self._unread[1:]
        self._key_pressed_at = time.monotonic()

    def skip_habitual_enter(self, *, wait: bool = False) -> None:
        """Drop an Enter that came right after a key. With `wait`, allow it the time to come."""
        if self._key_pressed_at is None:
            return
        seconds_left = max(self._key_pressed_at + _SECONDS_FOR_A_HABIT - time.monotonic(), 0)
        if self.has_input(seconds_left if wait else 0):
            self._unread = self._unread or self._read_more(as_keys=True)
            self._unread = self._unread.removeprefix("\r").removeprefix("\n")
            self._key_pressed_at = None
        elif wait or not seconds_left:
            self._key_pressed_at = None

    def discard_input(self) -> None:
        """Forget all that was typed so far."""
        self._unread = ""
        while self._is_readable(0) and self._read_more(as_keys=True):
            pass

    def _next_key(self) -> str:
        """Read one key, on Windows too.

        Windows gives whole lines by default, and a typed `agree` would then answer `r` too.
        """
        if sys.platform != "win32" or self._unread:
            return self._next_piece()
        try:
            return click.getchar()
        except EOFError:
            return ""

    def _next_piece(self) -> str:
        """One character, or one whole paste; nothing at the end of input."""
        while self._needs_more() and (more := self._read_more()):
            self._unread += more
        if self._unread.startswith(_PASTE_START):
            piece, _, self._unread = self._unread.partition(_PASTE_END)
        else:
            piece, self._unread = self._unread[:1], self._unread[1:]
        return piece

    def _needs_more(self) -> bool:
        """Whether what is unread is empty, or may be an unfinished paste."""
        if self._unread.startswith(_PASTE_START):
            return _PASTE_END not in self._unread
        return _PASTE_START.startswith(self._unread)

    def _is_readable(self, seconds: float) -> bool:
        if sys.platform == "win32":
            import msvcrt

            if not msvcrt.kbhit():
                time.sleep(seconds)
            return msvcrt.kbhit()
        readable, _, _ = select.select([sys.stdin], [], [], seconds)
        return bool(readable)

    def _read_more(self, *, as_keys: bool = False) -> str:
        """What was typed. Windows gives a whole line, or with `as_keys` one character."""
        if sys.platform == "win32" and as_keys:
            import msvcrt

            return msvcrt.getwch()
        if sys.platform == "win32":
            return sys.stdin.readline()
        with contextlib.suppress(OSError):  # the terminal has gone
            while data := os.read(sys.stdin.fileno(), 4096):
                if text := self._decoder.decode(data):
                    return text
        return ""


def _is_meant_as_a_key(line: str, keys: Container[str]) -> bool:
    if line.strip().lower() in keys:
        return True
    return bool(keys) and len(line) <= _LONGEST_MISTYPED_KEY


def _erase(typed: list[str], line_start: int) -> None:
    """Take back one character of the current line. A paste cannot be taken back."""
    if len(typed) > line_start and len(typed[-1]) == 1:
        typed.pop()
        _echo("\b \b")


def _echo(text: str) -> None:
    if sys.platform != "win32":  # there the console does it
        console.write(sys.stderr, text)


@contextlib.contextmanager
def keyboard() -> Iterator[Keyboard]:
    """Give a `Keyboard`, with the terminal's line editor off and pastes marked meanwhile."""
    if sys.platform == "win32":
        yield Keyboard()
        return
    import termios
    import tty

    saved = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    console.write(sys.stderr, _MARK_PASTES)
    try:
        yield Keyboard()
    finally:
        console.write(sys.stderr, _STOP_MARKING_PASTES)
        with contextlib.suppress(termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSANOW, saved)
