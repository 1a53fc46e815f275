"""The system's clipboard, with every copy checked by reading it back."""

import base64
import contextlib
import os
import time
from collections.abc import Iterator

from stage_discuss.cli import console
from stage_discuss.markdown.text import normalize_newlines


def read() -> str | None:
    """The clipboard's text; None when there is no clipboard."""
    import pyperclip

    try:
        return pyperclip.paste() or ""
    except (pyperclip.PyperclipException, OSError, UnicodeError):
        return None


def write(text: str) -> bool:
    """Copy text, and read it back: a helper such as xclip can fail without saying so."""
    import pyperclip

    try:
        with _detached_output():
            pyperclip.copy(text)
    except (pyperclip.PyperclipException, OSError, UnicodeError):
        return False
    for _ in range(5):  # the helper takes the selection over a moment after it returns
        if normalize_newlines(read() or "").strip() == text.strip():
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


@contextlib.contextmanager
def _detached_output() -> Iterator[None]:
    """xclip stays behind to serve the text. With our pipes it would keep a caller waiting."""
    saved = {stream: os.dup(stream) for stream in (1, 2)}
    try:
        with open(os.devnull, "wb") as nowhere:
            for stream in saved:
                os.dup2(nowhere.fileno(), stream)
        yield
    finally:
        for stream, copy in saved.items():
            os.dup2(copy, stream)
            os.close(copy)


def _offer_to_terminal(text: str) -> bool:
    """Ask the terminal to copy text (OSC 52). It never answers; true only means it was asked."""
    if os.isatty(2):
        with contextlib.suppress(OSError), open(2, "wb", closefd=False) as terminal:
            terminal.write(b"\x1b]52;c;" + base64.b64encode(text.encode()) + b"\a")
            return True
    return False
