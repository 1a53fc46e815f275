from typing import Any

import click

from stage_discuss.cli import console, shared
from stage_discuss.operations.rounds import note


@click.command()
@shared.file_argument()
@click.option(
    "-m",
    "--message",
    default="",
    metavar="TEXT",
    help="What you want to say; with rulings, their reason.",
)
@click.option("--agree", multiple=True, metavar="P", help="Uphold a point.")
@click.option("--refute", multiple=True, metavar="P", help="Reject a point.")
@click.option("--hold", multiple=True, metavar="P", help="Lift your ruling on a point.")
@click.option("--point", "points", multiple=True, metavar="TEXT", help="Raise a point of your own.")
def command(file: str | None, message: str, **options: Any) -> None:
    """Append your own round: steering, rulings on points, or new points."""
    state, remarks = note(file, message, **options)
    last = state.discussion.rounds[-1]
    console.tell(f"Added Round {last.number} by {last.signer}.")
    shared.report(state, remarks)
