from typing import Any

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.note import note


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
def command(file: str | None, message: str, **options: Any) -> None:
    """Append your own round: a message, rulings on points, or new points."""
    snapshot, remarks = note(file, message, **options)
    last = snapshot.discussion.rounds[-1]
    console.err(f"Added Round {last.number} by {last.signer}.")
    report(snapshot, remarks)
