import datetime

import click

from stage_discuss.cli import console
from stage_discuss.cli.reporting import report
from stage_discuss.operations.start import new


@click.command()
@click.argument("topic")
@click.option(
    "-p",
    "--participant",
    "participants",
    multiple=True,
    metavar="WHO",
    help="List a participant. Repeat it, in speaking order.",
)
@click.option(
    "--in",
    "folder",
    metavar="DIR",
    type=click.Path(),
    help="The folder that it is about. By default, the current one.",
)
@click.option("--context", default="", metavar="TEXT", help="Your question and its background.")
@click.option("--as", "opener", metavar="WHO", help="Add a blank Round 1 for this participant.")
@click.option(
    "--date",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="The date in the file's name. By default, today.",
)
@click.option(
    "--attach",
    multiple=True,
    metavar="PATH[:A-B]",
    help="Freeze a copy of a file, some of its lines, or a folder.",
)
@click.option("--mode", metavar="MODE", help="A mode such as decision, debate or code-review.")
@click.option(
    "--pair",
    is_flag=True,
    help="For two agents that start together: join the other's discussion, or else start it.",
)
def command(
    topic: str,
    participants: tuple[str, ...],
    folder: str | None,
    context: str,
    opener: str | None,
    date: datetime.datetime | None,
    attach: tuple[str, ...],
    mode: str | None,
    pair: bool,
) -> None:
    """Start a discussion, have git ignore it, and print its path."""
    snapshot, remarks = new(
        topic,
        participants=participants,
        folder=folder,
        context=context,
        opener=opener,
        date=date.date() if date else None,
        attach=attach,
        mode=mode,
        pair=pair,
    )
    console.out(console.relative_path(snapshot.path))
    report(snapshot, remarks, next_step=not pair)
