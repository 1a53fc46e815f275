"""Reading what a model wrote: from a file, from stdin, or from the clipboard."""

import sys

import click

from stage_discuss import limits
from stage_discuss.cli import clipboard, console
from stage_discuss.cli.keyboard import HOW_TO_PASTE, keyboard
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.store import files


def read_paste(source: str | None, paste: bool, what: str) -> str:
    """`source` and `paste` are the options `--from` and `--paste`; `what` names it in an error."""
    if paste and source:
        raise DiscussError("give --paste or --from, not both")
    if paste:
        text = clipboard.read()
        if text is not None:
            return text
        if not console.has_terminal():
            raise DiscussError(
                f"there is no clipboard here; give {what} with --from PATH, or on stdin"
            )
    return _read(source or "-", what)


def _read(source: str, what: str) -> str:
    name = what if source == "-" else source
    with files.errors_at(name):
        if source == "-" and sys.stdin.isatty():
            with keyboard() as keys:
                return keys.read(f"{HOW_TO_PASTE}\n") or ""
        with click.open_file(source, "rb") as stream:
            raw = stream.read(limits.BYTES + 1)
        limits.check_size(len(raw))
    return files.decode(raw, name).text


def copy_repair_prompt(refusal: Refused) -> None:
    if refusal.prompt and clipboard.write(refusal.prompt):
        refusal.add_note("The repair prompt is on the clipboard.")
