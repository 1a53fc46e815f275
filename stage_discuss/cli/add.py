"""The command `add`."""

import sys
from typing import NoReturn

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument, refuse_together
from stage_discuss.cli.pasting import copy_repair_prompt, deliver, option_as_given, read_paste
from stage_discuss.cli.reporting import report, report_added
from stage_discuss.errors import Refused
from stage_discuss.hints import command_line
from stage_discuss.replies.add import AddOptions, take_reply
from stage_discuss.replies.outcomes import Added, Answers, Duplicate, NeedsRepair, Outcome
from stage_discuss.replies.readings import reread_last_round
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
    read = dict(reading.partition("=")[::2] for reading in readings)
    given = option_as_given(source, paste)
    copies = paste and not dry_run
    outcome: Outcome
    try:
        if last:
            outcome = reread_last_round(find_discussion(file), read, dry_run=dry_run)
        else:
            reply = read_paste(source, paste, "the reply")
            outcome = _take(file, reply, AddOptions(who, force, dry_run, read), as_json)
    except Refused as refusal:
        if as_json:
            _exit_with_json(refusal)
        raise

    match outcome:
        case Answers() | NeedsRepair() if as_json:
            _exit_with_json(outcome.refusal)
        case Answers():
            console.err(*outcome.refusal.lines)
            option = deliver(outcome.state, [outcome.prompt], copy=copies)
            next_command = command_line(outcome.state, "add", given if source else option)
            console.err(f"Give it to the same chat. Next: {next_command}")
            sys.exit(1)
        case NeedsRepair():
            _add_ways_around(outcome)
            if copies:
                copy_repair_prompt(outcome.refusal)
            raise outcome.refusal
        case Added() | Duplicate():
            if as_json:
                console.out_json(added_data(outcome))
            elif outcome.outcome == "would-add":
                console.out(outcome.round.text)
            report_added(outcome)
            report(outcome.state, next_step=not dry_run, reply_option=given)


def _take(file: str | None, reply: str, options: AddOptions, as_json: bool) -> Outcome:
    if as_json or not console.has_terminal():
        return take_reply(file, reply, options)
    from stage_discuss.cli.asking import take_and_ask

    return take_and_ask(find_discussion(file), reply, options)


def _exit_with_json(refusal: Refused) -> NoReturn:
    console.out_json(refusal_data(refusal))
    sys.exit(refusal.exit_code)


def _add_ways_around(repair: NeedsRepair) -> None:
    """Tell the user of the options that would spare the chat its repair."""
    refusal = repair.refusal
    if repair.unread:
        example = f"--read P{repair.unread[0].point}=hold"
        refusal.add_note(f"If you can tell what it means, say so, as in {example}.")
    if repair.last_line is not None:
        refusal.add_note("If it is whole, add it again with --force.")
    if refusal.can_force:
        refusal.add_note("If it answers a point in other words, say how, as in --read P1=hold.")
        refusal.add_note("To add it as it is, use --force. The points can be answered later.")
