"""The commands `note` and `round`."""

from typing import Any

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.note import note
from stage_discuss.operations.rounds import append_blank_round
from stage_discuss.store.commands import command_line


@click.command()
@file_argument()
@click.option(
    "-m",
    "--message",
    default="",
    metavar="TEXT",
    help="What you want to say. With rulings, it is their reason.",
)
@click.option("--agree", "--uphold", multiple=True, metavar="P", help="Uphold a point.")
@click.option("--refute", "--reject", multiple=True, metavar="P", help="Reject a point.")
@click.option("--hold", multiple=True, metavar="P", help="Take back your ruling on a point.")
@click.option("--point", "points", multiple=True, metavar="TEXT", help="Raise a point of your own.")
@click.option("--attach", multiple=True, metavar="PATH[:A-B]", help="Add a frozen copy of a file.")
def note_command(file: str | None, message: str, **options: Any) -> None:
    """Append your own round: a message, rulings on points, or new points."""
    snapshot, remarks = note(file, message, **options)
    last = snapshot.discussion.rounds[-1]
    console.err(f"Added Round {last.number} by {last.signer}.")
    report(snapshot, remarks)


@click.command()
@file_argument()
@click.option("--as", "who", required=True, metavar="WHO", help="Who will sign it.")
def round_command(file: str | None, who: str) -> None:
    """Append a blank round with the owed points, to fill in by hand."""
    snapshot, remarks = append_blank_round(file, who)
    console.out(console.relative_path(snapshot.path))
    report(snapshot, remarks, next_step=False)
    console.err(
        f"Round {snapshot.discussion.next_round} is at the end. Fill it in, then: "
        f"{command_line(snapshot, 'lint')}"
    )
