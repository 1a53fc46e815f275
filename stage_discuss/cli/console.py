"""The two output streams. What would be pasted goes to stdout, alone; remarks go to stderr."""

import errno
import io
import json
import os
import sys
from typing import TextIO

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import escape_controls


def prepare() -> None:
    """Set the streams up to write UTF-8 whatever the code page is, so that no character is lost."""
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:  # closed by the caller
            setattr(sys, name, open(os.devnull, "r+", encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")


def out(text: str) -> None:
    """Print a text to stdout, with its control characters spelled out."""
    write(sys.stdout, escape_controls(text) + "\n")


def err(*lines: str) -> None:
    """Print lines to stderr, with their control characters spelled out."""
    write(sys.stderr, "".join(escape_controls(line) + "\n" for line in lines))


def error(problem: DiscussError) -> None:
    err("Error: " + "\n".join(problem.lines))


def out_json(data: object, indent: int | None = 2) -> None:
    text = json.dumps(data, ensure_ascii=False, indent=indent)
    write(sys.stdout, escape_controls(text, lambda char: f"\\u{ord(char):04x}") + "\n")


def write(stream: TextIO, text: str) -> None:
    """Write text that is already escaped. A closed pipe does not stop the work."""
    try:
        stream.write(text)
        stream.flush()
    except OSError as failure:
        silence(stream)
        if stream is sys.stdout and not is_closed_pipe(failure):
            raise


def silence(stream: TextIO) -> None:
    """Send a stream to the null device, or Python would flush it again at exit, and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def is_closed_pipe(failure: OSError) -> bool:
    if sys.platform == "win32" and failure.errno == errno.EINVAL:
        return failure.filename is None
    return isinstance(failure, BrokenPipeError)


def has_terminal() -> bool:
    """Tell whether the user can be asked something: stdin and stderr are both a terminal."""
    return sys.stdin.isatty() and sys.stderr.isatty()


def has_colour() -> bool:
    if os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb":
        return False
    return sys.stdout.isatty()


def relative_path(path: "os.PathLike[str]") -> str:
    """Write a path as the user's shell would take it."""
    try:
        return os.path.relpath(path).replace(os.sep, "/")
    except ValueError:  # another drive
        return os.fspath(path)
