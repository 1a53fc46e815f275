"""The command `relay`."""

import contextlib
from typing import Any

import click

from stage_discuss.checks import transaction
from stage_discuss.cli import clipboard, console
from stage_discuss.cli.options import file_argument, prompt_options
from stage_discuss.cli.promotion import PromotionDialog
from stage_discuss.cli.relay import Relay
from stage_discuss.cli.reporting import report
from stage_discuss.cli.terminal import terminal
from stage_discuss.errors import DiscussError, take_notices
from stage_discuss.operations.handoff import PromptOptions
from stage_discuss.store.find import find_discussion


@click.command()
@file_argument()
@click.option("--to", metavar="WHO", help="Who goes first. By default, whoever's turn it is.")
@click.option("--watch", is_flag=True, help="Take each reply as soon as it is copied.")
@prompt_options
def relay_command(file: str | None, to: str | None, watch: bool, **options: Any) -> None:
    """Carry the discussion by clipboard: paste into the chat, copy the answer, press Enter.

    When a chat asks for files, the answer is copied next. At any turn, a attaches a path, n writes
    a note, p picks another participant, c copies the prompt again, o overrules how the last round
    was read, r writes the record, and q stops. Without a clipboard it prints the prompt, and you
    paste the reply into the terminal.
    """
    path = find_discussion(file)
    if not console.has_terminal():
        raise DiscussError(
            "relay needs a terminal; in a script, use `discuss handoff` and `discuss add`"
        )
    with clipboard.watching() if watch else contextlib.nullcontext() as watcher, terminal().raw():
        wants_record = Relay(path, PromptOptions(**options), to, watcher).run()
    if wants_record:
        PromotionDialog(path, {}).run()
    else:
        report(transaction.read_and_record(path))
    take_notices()  # they were given at the start
