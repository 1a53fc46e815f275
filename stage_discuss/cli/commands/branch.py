import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.start import branch


@click.command()
@file_argument(required=True)
@click.argument("topic")
@click.option("--at", type=int, required=True, metavar="N", help="The last round to keep.")
def command(file: str, topic: str, at: int) -> None:
    """Start a discussion from the first N rounds of another, which is left as it is."""
    snapshot, remarks = branch(file, at, topic)
    console.out(console.relative_path(snapshot.path))
    report(snapshot, remarks)
