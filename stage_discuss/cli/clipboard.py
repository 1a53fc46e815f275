"""The system's clipboard, with every copy checked by reading it back. Without one, it prints."""

import base64
import contextlib
import os
import select
import subprocess
import sys
import time

from stage_discuss.cli import console
from stage_discuss.markdown.text import normalize_newlines
from stage_discuss.store.programs import find_program, kill_group

_LONGEST_CALL = 5.0  # seconds
_SECONDS_TO_REFUSE_WATCHING = 0.5

# The programs that `_call_pyperclip` runs.
_PASTE = "import pyperclip, sys; sys.stdout.buffer.write((pyperclip.paste() or '').encode())"
_COPY = "import pyperclip, sys; pyperclip.copy(sys.stdin.buffer.read().decode())"


def read() -> str | None:
    """The clipboard's text; None when there is no clipboard, or it does not answer."""
    output = _call_pyperclip(_PASTE)
    return None if output is None else output.decode()


def write(text: str) -> bool:
    """Copy text, and read it back: a helper such as xclip can fail without saying so."""
    if _call_pyperclip(_COPY, text.encode(errors="replace")) is None:
        return False
    for _ in range(5):  # the helper takes the selection over a moment after it returns
        copied = read()
        if copied is None:
            return False
        if normalize_newlines(copied).strip() == text.strip():
            return True
        time.sleep(0.05)
    return False


def copy_or_print(text: str, label: str) -> bool:
    """Put text on the clipboard, or print it when there is none. True when it was copied.

    `label` names it in the message.
    """
    if write(text):
        console.err(f"{label} is on the clipboard.")
        return True
    console.out(text)
    message = f"{label} is printed, since there is no clipboard here."
    if _offer_to_terminal(text):
        message += " The terminal was asked to copy it (OSC 52), which it may ignore."
    console.err(message)
    return False


def _offer_to_terminal(text: str) -> bool:
    """Ask the terminal to copy text (OSC 52). It never answers; true only means it was asked."""
    if os.isatty(2):
        with contextlib.suppress(OSError), open(2, "wb", closefd=False) as terminal:
            terminal.write(b"\x1b]52;c;" + base64.b64encode(text.encode()) + b"\a")
            return True
    return False


def _call_pyperclip(code: str, text: bytes | None = None) -> bytes | None:
    """Run pyperclip in a process of its own, since it has no timeout and its helpers can hang.

    Returns its output, or None if it failed. A copy gets no pipe for output, which xclip would hold
    open while it serves the text.
    """
    process = subprocess.Popen(
        [sys.executable, "-P", "-c", code],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if text is None else subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with process:
        try:
            output, _ = process.communicate(text, timeout=_LONGEST_CALL)
        except subprocess.TimeoutExpired:
            console.err(f"Warning: the clipboard gave no answer in {_LONGEST_CALL:.0f} seconds.")
            return None
        finally:
            if process.poll() is None:
                kill_group(process)
    return None if process.returncode else output or b""


class WaylandWatch:
    """Hears of each copy from `wl-paste --watch`. Polling could take the focus each time."""

    def __init__(self, program: str) -> None:
        self.process = subprocess.Popen(
            [program, "--watch", "echo"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(_SECONDS_TO_REFUSE_WATCHING)

    @classmethod
    def start(cls) -> "WaylandWatch | None":
        """Start watching; None unless the clipboard is Wayland's and `wl-paste` is there.

        Under WSL the clipboard is that of Windows.
        """
        if sys.platform == "win32" or not os.environ.get("WAYLAND_DISPLAY"):
            return None
        if "microsoft" in os.uname().release.lower():
            return None
        program = find_program("wl-paste")
        return cls(program) if program else None

    @property
    def has_ended(self) -> bool:
        return self.process.poll() is not None

    def has_changed(self) -> bool:
        """Whether anything was copied since the last call."""
        assert self.process.stdout
        readable, _, _ = select.select([self.process.stdout], [], [], 0)
        return bool(readable and os.read(self.process.stdout.fileno(), 4096))

    def stop(self) -> None:
        with self.process:
            kill_group(self.process)
