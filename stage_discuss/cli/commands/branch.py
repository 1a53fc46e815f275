import click

from stage_discuss.cli import console, shared
from stage_discuss.operations.start import branch


@click.command()
@shared.file_argument(required=True)
@click.argument("topic")
@click.option("--at", type=int, required=True, metavar="N", help="The last round to keep.")
def command(file: str, topic: str, at: int) -> None:
    """Start a discussion from the first N rounds of another, which is left as it is."""
    state, remarks = branch(file, at, topic)
    console.say(console.from_here(state.path))
    shared.report(state, remarks)
