"""The command `relay`."""

import contextlib
from typing import Any

import click

from stage_discuss.cli import console
from stage_discuss.cli.keyboard import keyboard
from stage_discuss.cli.options import file_argument, prompt_options
from stage_discuss.cli.promotion import PromotionDialog
from stage_discuss.cli.relay.clipboard import RelayClipboard
from stage_discuss.cli.relay.loop import Relay
from stage_discuss.cli.reporting import report
from stage_discuss.errors import DiscussError
from stage_discuss.operations.handoff import PromptOptions
from stage_discuss.store import transaction
from stage_discuss.store.find import find_discussion
from stage_discuss.store.notices import take_notices


@click.command()
@file_argument()
@click.option("--to", metavar="WHO", help="Who goes first. By default, whoever's turn it is.")
@click.option("--watch", is_flag=True, help="Take each reply as soon as it is copied.")
@prompt_options
def relay_command(file: str | None, to: str | None, watch: bool, **options: Any) -> None:
    """Carry the discussion by clipboard: paste into the chat, copy the answer, press Enter.

    A round that an agent writes into the file is noticed. At any turn, n writes a note, p picks
    another participant, s switches between the short and the inline prompt, c copies the prompt
    again, o overrules how the last round was read, and q stops. Without a clipboard it prints the
    prompt, and you paste the reply into the terminal. It asks you a model's question as soon as it
    comes, and offers to promote at the end.
    """
    path = find_discussion(file)
    if not console.has_terminal():
        raise DiscussError(
            "relay needs a terminal; in a script, use `discuss handoff` and `discuss add`"
        )
    relay_clipboard = RelayClipboard(watch)
    with contextlib.closing(relay_clipboard), keyboard() as keys:
        ending = Relay(path, keys, relay_clipboard, PromptOptions(**options), to).run()
        if ending != "quit":
            keys.skip_habitual_enter(wait=True)
    if ending != "quit":
        PromotionDialog(path, {}).run()
    else:
        report(transaction.read_and_record(path))
    take_notices()  # they were given at the start
