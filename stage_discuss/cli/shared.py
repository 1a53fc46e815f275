"""What several commands have in common: arguments, and reporting what an operation did."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import click
from click.shell_completion import CompletionItem

from stage_discuss.cli import clipboard, console
from stage_discuss.errors import DiscussError
from stage_discuss.operations.add import Added
from stage_discuss.prompts.build import WARN_ABOVE, Prompt
from stage_discuss.protocol import filenames
from stage_discuss.store.state import State
from stage_discuss.store.workspace import Workspace, markdown_files
from stage_discuss.views import findings, wording

F = TypeVar("F", bound=Callable[..., Any])


def _topics(
    _context: click.Context, _parameter: click.Parameter, begun: str
) -> list[CompletionItem]:
    try:
        names = [path.name for folder in Workspace().folders for path in markdown_files(folder)]
    except DiscussError:
        names = []
    topics = sorted({filenames.topic_of(name) for name in names if filenames.ends_in_date(name)})
    found = [CompletionItem(topic) for topic in topics if topic.startswith(begun)]
    return found or [CompletionItem(begun, type="file")]


def file_argument(required: bool = False) -> Callable[[F], F]:
    return click.argument("file", required=required, shell_complete=_topics)


def mode_option() -> Callable[[F], F]:
    return click.option(
        "--mode", metavar="MODE", help="Set the discussion's mode, from the next round on."
    )


def prompt_options(command: F) -> F:
    """How a prompt is made, for `handoff` and `relay`."""
    options: list[Callable[[F], F]] = [
        click.option("--new-only", is_flag=True, help="Only what a continuing chat has not seen."),
        click.option(
            "--blind", is_flag=True, help="An opening with the context and nobody's rounds."
        ),
        click.option("--anonymous", is_flag=True, help="Letters in place of names and hosts."),
        click.option(
            "--role",
            metavar="ROLE",
            help="A role such as critic or tester, in place of the mode's.",
        ),
        mode_option(),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def report(state: State, remarks: Sequence[str] = (), *, go_on: bool = True) -> None:
    """Remarks, warnings about the history, and the command to run next."""
    console.tell(*remarks, *map(findings.as_text, state.troubles()))
    if go_on and (commands := wording.next_commands(state)):
        console.tell(wording.turn(state), f"Next: {' or '.join(commands)}")


def report_added(added: Added) -> None:
    round_ = f"Round {added.round.number} by {added.round.signer}"
    if added.outcome == "duplicate":
        console.tell(f"That reply is in the file already, as {round_}. Nothing was added.")
        return
    verb = "Added" if added.outcome == "added" else "Would add"
    console.tell(
        f"{verb} {round_}: {added.reading}.", *added.remarks, *map(findings.as_text, added.findings)
    )


def describe(state: State, prompt: Prompt) -> None:
    """An inline prompt's size, what it includes, and what to look at before sending it."""
    if not prompt.inline:
        return
    size = len(prompt.text)
    console.tell(f"The prompt for {prompt.who} has {size:,} characters.")
    if prompt.includes:
        console.tell(f"It includes: {', '.join(prompt.includes)}")
    if size > state.settings.table("handoff").get("warn_above", WARN_ABOVE):
        console.tell(
            "Warning: that is too long for a usual chat box. Attach it as a file, or try "
            "--new-only."
        )
    console.tell(*(f"Warning: {warning}." for warning in prompt.warnings))


def copy(text: str) -> bool:
    """Put text on the clipboard; without one, print it. True when it is surely there."""
    if clipboard.write(text):
        console.tell("It is on the clipboard.")
        return True
    console.say(text)
    asked = (
        " The terminal was asked to copy it (OSC 52), which it may ignore."
        * clipboard.offer_to_terminal(text)
    )
    console.tell(f"There is no clipboard here, so it is printed.{asked}")
    return False
