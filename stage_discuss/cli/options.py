"""Arguments and options that several commands have."""

import glob
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import click

from stage_discuss.errors import DiscussError
from stage_discuss.protocol import filenames
from stage_discuss.store.workspace import Workspace

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

Command = TypeVar("Command", bound=Callable[..., Any])


def file_argument(required: bool = False) -> Callable[[Command], Command]:
    return click.argument("file", required=required, shell_complete=_complete_topic)


def _complete_topic(
    _context: click.Context, _parameter: click.Parameter, typed: str
) -> list["CompletionItem"]:
    from click.shell_completion import CompletionItem

    try:
        names = [path.name for path in Workspace().markdown_files()]
    except DiscussError:
        names = []
    topics = sorted({filenames.topic_of(name) for name in names if filenames.ends_in_date(name)})
    matches = [CompletionItem(topic) for topic in topics if topic.startswith(typed)]
    return matches or [CompletionItem(typed, type="file")]


def paths_argument() -> Callable[[Command], Command]:
    return click.argument(
        "paths", nargs=-1, metavar="[PATH]...", type=click.Path(), callback=_expand_wildcards
    )


def _expand_wildcards(
    _context: click.Context, _parameter: click.Parameter, paths: tuple[str, ...]
) -> list[str]:
    """Expand wildcards in paths, since the shells of Windows leave that to the program."""
    expanded = []
    for path in paths:
        if os.path.lexists(path):
            expanded.append(path)
        else:
            expanded += sorted(glob.glob(os.path.expanduser(path), recursive=True)) or [path]
    return expanded


def base_option() -> Callable[[Command], Command]:
    return click.option("--base", metavar="REF", help="The branch that `lint --base` was given.")


def mode_option() -> Callable[[Command], Command]:
    return click.option(
        "--mode", metavar="MODE", help="Set the discussion's mode, from the next round on."
    )


def record_options(record_help: str) -> Callable[[Command], Command]:
    """Add `--record` and `--decision`, for `handoff` and `run`."""
    record = click.option("--record", is_flag=True, help=record_help)
    decision = click.option(
        "--decision", default="", metavar="TEXT", help="With --record: what you decided."
    )
    return lambda command: record(decision(command))


def prompt_options(command: Command) -> Command:
    """Add the options for how a prompt is made, for `handoff` and `relay`."""
    options: list[Callable[[Command], Command]] = [
        click.option(
            "--new-only", is_flag=True, help="Send only the rounds that the chat has not seen."
        ),
        click.option("--blind", is_flag=True, help="Send only the question, and nobody's rounds."),
        click.option("--anonymous", is_flag=True, help="Replace names and hosts with letters."),
        click.option("--role", metavar="ROLE", help="Give a role, such as critic or tester."),
        mode_option(),
    ]
    for option in reversed(options):
        command = option(command)
    return command


def refuse_together(option: str, others: dict[str, object]) -> None:
    """Refuse any of `others` that was given with `option`. Its keys are names in Python."""
    for name, value in others.items():
        if value:
            raise DiscussError(
                f"--{name.replace('_', '-')} does not go with {option}; leave it out"
            )


def complete_rule(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    from stage_discuss.checks.engine import RULES

    return [name for name in RULES if name.startswith(typed)]
