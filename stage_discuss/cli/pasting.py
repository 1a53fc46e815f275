"""Carrying by hand: printing or copying a prompt, and reading what a model wrote back."""

import sys
from collections.abc import Sequence

import click

from stage_discuss import limits
from stage_discuss.cli import clipboard, console
from stage_discuss.cli.reporting import prompt_label, report_prompt
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot


def option_as_given(source: str | None, paste: bool) -> str:
    """Spell the option by which the user gave a model's text, so that a hint can repeat it."""
    if source:
        return f"--from {shell_word(source)}"
    return "--paste" if paste else ""


def deliver(snapshot: Snapshot, prompts: Sequence[Prompt], copy: bool) -> str:
    """Copy or print the prompts. Returns the option that will take the reply."""
    if not copy:
        _print(snapshot, prompts)
    elif not _copy(snapshot, prompts):
        return "--from FILE"
    return "--paste"


def _copy(snapshot: Snapshot, prompts: Sequence[Prompt]) -> bool:
    """Copy the prompts one by one, with Enter between them. False when there is no clipboard."""
    copied = False
    for index, prompt in enumerate(prompts):
        if index > 0:
            question = f"Press Enter for the prompt for {prompt.who}"
            click.prompt(question, default="", show_default=False, err=True)
        copied = clipboard.copy_or_print(prompt.text, prompt_label(prompt))
        report_prompt(snapshot, prompt)
    return copied


def _print(snapshot: Snapshot, prompts: Sequence[Prompt]) -> None:
    for index, prompt in enumerate(prompts):
        if index > 0:
            console.out("")
        if len(prompts) > 1:
            console.out(f"======== The prompt for {prompt.who} ========")
        console.out(prompt.text)
        if prompt.inline:
            console.err(f"The prompt has {len(prompt.text):,} characters.")
        report_prompt(snapshot, prompt)


def read_paste(source: str | None, paste: bool, what: str) -> str:
    """Read a model's text from the clipboard, a file or stdin.

    `source` and `paste` are the options `--from` and `--paste`; `what` names it in an error.
    """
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
    return _read_source(source or "-", what)


def _read_source(source: str, what: str) -> str:
    name = what if source == "-" else source
    with files.errors_at(name):
        if source == "-" and sys.stdin.isatty():
            from stage_discuss.cli.terminal import HOW_TO_PASTE, terminal

            with terminal().raw():
                return terminal().key_or_paste(f"{HOW_TO_PASTE}\n") or ""
        with click.open_file(source, "rb") as stream:
            raw = stream.read(limits.BYTES + 1)
        limits.check_size(len(raw))
    return files.decode(raw, name).text


def copy_repair_prompt(refusal: Refused) -> None:
    if refusal.prompt and clipboard.write(refusal.prompt):
        refusal.add_note("The repair prompt is on the clipboard.")
