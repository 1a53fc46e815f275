import click

from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.recovery import restore


@click.command()
@file_argument(required=True)
def command(file: str) -> None:
    """Put recorded rounds back and keep newer ones, or bring back a deleted file."""
    report(*restore(file))
