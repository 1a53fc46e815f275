import click

from stage_discuss.cli import shared
from stage_discuss.operations.ending import reopen


@click.command()
@shared.file_argument(required=True)
def command(file: str) -> None:
    """Take back an ending. A promoted record stays where it is."""
    shared.report(*reopen(file))
