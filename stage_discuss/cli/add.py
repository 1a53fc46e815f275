"""The command `add`."""

import sys
from typing import Any

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument, refuse_together
from stage_discuss.cli.pasting import copy_repair_prompt, deliver, read_paste
from stage_discuss.cli.reporting import report, report_added
from stage_discuss.errors import Refused
from stage_discuss.replies.add import Answered, PerhapsCutOff, UnreadStances, add
from stage_discuss.store.commands import command_line
from stage_discuss.store.find import find_discussion
from stage_discuss.views.json_data import added_data, refusal_data


@click.command()
@file_argument()
@click.option(
    "--from",
    "source",
    metavar="PATH|-",
    type=click.Path(allow_dash=True),
    help="The file with the reply. By default, stdin.",
)
@click.option(
    "--paste",
    is_flag=True,
    help="Take the reply from the clipboard, and put any repair prompt there.",
)
@click.option("--as", "who", metavar="WHO", help="Who wrote it, whatever its heading says.")
@click.option(
    "--dry-run", is_flag=True, help="Print the round as it would be added, and write nothing."
)
@click.option(
    "--force",
    is_flag=True,
    help="Add it even if it leaves points unanswered, or lacks its end line.",
)
@click.option(
    "--read",
    "readings",
    multiple=True,
    metavar="P=STANCE",
    help="Say what the reply means for a point, as in P1=hold. Repeat it for more.",
)
@click.option("--last", is_flag=True, help="Take no reply: apply --read to the newest round.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def add_command(
    file: str | None,
    source: str | None,
    paste: bool,
    who: str | None,
    dry_run: bool,
    force: bool,
    readings: tuple[str, ...],
    last: bool,
    as_json: bool,
) -> None:
    """Clean, check and append a reply. If it has errors, print a repair prompt instead."""
    if source in (None, "-"):
        file = str(find_discussion(file))  # before anyone waits for the reply, or pastes it
    if last:
        refuse_together("--last", {"from": source, "paste": paste, "as": who})
    try:
        reply = "" if last else read_paste(source, paste, "the reply")
        read = dict(reading.partition("=")[::2] for reading in readings)
        options: dict[str, Any] = {"who": who, "force": force, "dry_run": dry_run, "read": read}
        if last:
            added = add(file, last=True, **options)
        elif console.has_terminal() and not as_json:
            from stage_discuss.cli.asking import add_and_ask

            added = add_and_ask(find_discussion(file), reply, **options)
        else:
            added = add(file, reply, **options)
    except Refused as refusal:
        if as_json:
            console.out_json(refusal_data(refusal))
            sys.exit(refusal.exit_code)
        if isinstance(refusal, Answered):
            console.err(*refusal.lines)
            option = deliver(refusal.state, [refusal.answers], copy=paste and not dry_run)
            console.err(
                f"Give it to the same chat. Next: {command_line(refusal.state, 'add', option)}"
            )
            sys.exit(refusal.exit_code)
        if isinstance(refusal, UnreadStances):
            example = f"--read P{refusal.responses[0].point}=hold"
            refusal.add_note(f"If you can tell what it means, say so, as in {example}.")
        if isinstance(refusal, PerhapsCutOff):
            refusal.add_note("If it is whole, add it again with --force.")
        if refusal.can_force:
            refusal.add_note("If it answers a point in other words, say how, as in --read P1=hold.")
            refusal.add_note("To add it as it is, use --force. The points can be answered later.")
        if paste and not dry_run:
            copy_repair_prompt(refusal)
        raise

    if as_json:
        console.out_json(added_data(added))
    elif added.outcome == "would-add":
        console.out(added.round.text)
    report_added(added)
    report(added.state, next_step=not dry_run, by_clipboard=paste)
