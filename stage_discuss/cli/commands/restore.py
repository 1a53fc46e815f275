import click

from stage_discuss.cli import shared
from stage_discuss.operations.recovery import restore


@click.command()
@shared.file_argument(required=True)
def command(file: str) -> None:
    """Put recorded rounds back and keep newer ones, or bring back a deleted file."""
    shared.report(*restore(file))
