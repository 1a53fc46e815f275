import sys

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.pasting import copy_repair_prompt, read_paste
from stage_discuss.cli.reporting import report, report_added
from stage_discuss.errors import Refused
from stage_discuss.operations.add import add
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
@click.option("--force", is_flag=True, help="Add it even if it leaves points unanswered.")
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def command(
    file: str | None,
    source: str | None,
    paste: bool,
    who: str | None,
    dry_run: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Clean, check and append a reply. If it has errors, print a repair prompt instead."""
    path = find_discussion(file)
    try:
        reply = read_paste(source, paste, "the reply")
        added = add(path, reply, who=who, force=force, dry_run=dry_run)
    except Refused as refusal:
        if as_json:
            console.out_json(refusal_data(refusal))
            sys.exit(refusal.exit_code)
        if refusal.can_force:
            refusal.add_note("To add it as it is, use --force. The points can be answered later.")
        if paste and not dry_run:
            copy_repair_prompt(refusal)
        raise

    if as_json:
        console.out_json(added_data(added))
    elif added.outcome == "would-add":
        console.out(added.round.text)
    report_added(added)
    report(added.state, next_step=not dry_run)
