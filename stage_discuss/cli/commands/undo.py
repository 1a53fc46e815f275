import click

from stage_discuss.cli import shared
from stage_discuss.operations.recovery import undo


@click.command()
@shared.file_argument(required=True)
def command(file: str) -> None:
    """Take off the last round, after a wrong paste. The history keeps its text."""
    shared.report(*undo(file))
