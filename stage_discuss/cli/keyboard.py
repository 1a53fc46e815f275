"""Reading keys and pastes from a terminal.

A terminal's own line editor silently drops what is past a few thousand characters in one line,
and a model's paragraph can be longer, so the editor is turned off while this reads.
"""

import codecs
import contextlib
import os
import sys
from collections.abc import Container, Iterator

from stage_discuss import limits
from stage_discuss.cli import console
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import normalize_newlines

HOW_TO_PASTE = "Paste the reply here, then end it with Ctrl-D, or with a full stop alone on a line."

_BEGIN, _END = "\x1b[200~", "\x1b[201~"  # a terminal puts these around a paste


class Keyboard:
    def __init__(self) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._pending = ""

    def line(self, question: str) -> str | None:
        """One line; None at the end of input."""
        return self.read(question, None)

    def read(self, question: str, keys: Container[str] | None = ()) -> str | None:
        """One of `keys` and Enter, or a paste of any length. With no `keys`, any one line."""
        console.write(sys.stderr, escape_controls(question))
        typed: list[str] = []
        start, was_pasted = 0, False  # where the current line starts
        while (piece := self._next()) not in ("", "\x04", "\x1a"):
            if piece in ("\x7f", "\b"):
                if len(typed) > start and len(typed[-1]) == 1:
                    console.write(sys.stderr, "\b \b" * bool(typed.pop()))
                continue
            is_paste = piece.startswith(_BEGIN)
            piece = normalize_newlines(piece.removeprefix(_BEGIN))
            if sys.platform != "win32":
                console.write(
                    sys.stderr,
                    f"[{len(piece):,} characters pasted; press Enter]"
                    if is_paste
                    else escape_controls(piece),
                )
            if piece == "\n" and not is_paste:
                line = "".join(typed[start:])
                if keys is None or was_pasted or (start == 0 and line.strip().lower() in keys):
                    return "".join(typed)
                if line == ".":
                    return "".join(typed[:start])
                if start == 0 and len(line) < 3 and keys:
                    return line  # a mistyped key, rather than the start of a paste
                start = len(typed) + 1
            typed.append(piece)
            was_pasted |= is_paste
            limits.check_size(len(typed))
        console.tell("")
        return "".join(typed) or None

    def _next(self) -> str:
        """One character, or one whole paste; nothing at the end of input."""
        while self._is_incomplete() and (more := self._more()):
            self._pending += more
        if self._pending.startswith(_BEGIN):
            piece, _, self._pending = self._pending.partition(_END)
        else:
            piece, self._pending = self._pending[:1], self._pending[1:]
        return piece

    def _is_incomplete(self) -> bool:
        pending = self._pending
        return _END not in pending if pending.startswith(_BEGIN) else _BEGIN.startswith(pending)

    def _more(self) -> str:
        if sys.platform == "win32":
            return sys.stdin.readline()
        with contextlib.suppress(OSError):  # the terminal has gone
            while data := os.read(sys.stdin.fileno(), 4096):
                if text := self._decoder.decode(data):
                    return text
        return ""


@contextlib.contextmanager
def keyboard() -> Iterator[Keyboard]:
    if sys.platform == "win32":
        yield Keyboard()
        return
    import termios
    import tty

    saved = termios.tcgetattr(sys.stdin)
    tty.setcbreak(sys.stdin, termios.TCSANOW)
    console.write(sys.stderr, "\x1b[?2004h")
    try:
        yield Keyboard()
    finally:
        console.write(sys.stderr, "\x1b[?2004l")
        with contextlib.suppress(termios.error):
            termios.tcsetattr(sys.stdin, termios.TCSANOW, saved)
