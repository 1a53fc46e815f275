"""The system's clipboard, with every copy checked by reading it back. Without one, it prints."""

import base64
import contextlib
import os
import select
import subprocess
import sys
import time
from collections.abc import Iterator

from stage_discuss.cli import console
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest, normalize_newlines
from stage_discuss.store.programs import find_program, kill_group

_LONGEST_CALL = 5.0  # seconds
_SECONDS_BETWEEN_LOOKS = 0.3  # each look starts a program
_MOST_FAILED_LOOKS = 3
# Under another locale, `pbcopy` turns Korean into question marks.
_UTF8_LOCALE = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"

# The programs that `_call_pyperclip` runs.
_PASTE = "import pyperclip, sys; sys.stdout.buffer.write((pyperclip.paste() or '').encode())"
_COPY = "import pyperclip, sys; pyperclip.copy(sys.stdin.buffer.read().decode())"


def read() -> str | None:
    """Return the clipboard's text; None when there is no clipboard, or it does not answer."""
    output = _call_pyperclip(_PASTE)
    if output is None:  # some programs fail on a picture
        return "" if holds_other_than_text() else None
    return output.decode()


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
        env=os.environ | {"LC_ALL": _UTF8_LOCALE},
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


def holds_other_than_text() -> bool | None:
    """Tell whether the clipboard holds something such as a picture; None if that is unknown."""
    if program := _wl_paste():
        command = [program, "--list-types"]
    elif program := find_program("xclip"):
        command = [program, "-selection", "clipboard", "-o", "-t", "TARGETS"]
    else:
        return None
    try:
        types = subprocess.run(command, capture_output=True, timeout=_LONGEST_CALL).stdout.split()
    except subprocess.TimeoutExpired:
        return None
    return any(b"/" in mime_type and not mime_type.startswith(b"text/plain") for mime_type in types)


def _wl_paste() -> str | None:
    """Find `wl-paste`, if the clipboard is Wayland's. Under WSL it is that of Windows."""
    if sys.platform == "win32" or not os.environ.get("WAYLAND_DISPLAY"):
        return None
    return None if "microsoft" in os.uname().release.lower() else find_program("wl-paste")


class Watch:
    """Notices what the user copies. Of that, only a digest is held.

    On Wayland each look could take the focus, so it looks only after `signals` says so.
    """

    def __init__(self, signals: "subprocess.Popen[bytes] | None") -> None:
        self.problem = ""  # why it cannot go on
        self._signals = signals
        self._last_digest = ""
        self._next_look = 0.0
        self._failed_looks = 0  # in a row

    def look_again(self) -> None:
        """Forget the last look: another round is awaited, so what was passed over may be it."""
        self._last_digest = ""

    def newly_copied(self) -> str:
        """Return what the user has copied since the last look, which is mostly nothing."""
        if self._signals and self._signals.poll() is not None:
            self.problem = "this desktop does not let `wl-paste` watch it"
        if self.problem or time.monotonic() < self._next_look:
            return ""
        if self._signals and not _has_output(self._signals) and self._last_digest:
            return ""
        text = read()
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        self._failed_looks = self._failed_looks + 1 if text is None else 0
        if self._failed_looks == _MOST_FAILED_LOOKS:
            self.problem = "it does not answer"
        if text is None or digest(text) == self._last_digest:
            return ""
        self._last_digest = digest(text)
        return text


def _has_output(process: "subprocess.Popen[bytes]") -> bool:
    assert process.stdout
    readable, _, _ = select.select([process.stdout], [], [], 0)
    return bool(readable and os.read(process.stdout.fileno(), 4096))


@contextlib.contextmanager
def watching() -> Iterator[Watch]:
    if read() is None:
        raise DiscussError("--watch needs a clipboard, and there is none here; leave it out")
    program = _wl_paste()
    if program is None:
        yield Watch(None)
        return
    with subprocess.Popen(
        [program, "--watch", "echo"],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    ) as signals:
        try:
            yield Watch(signals)
        finally:
            kill_group(signals)
