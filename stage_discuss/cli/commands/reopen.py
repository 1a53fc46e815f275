import click

from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.ending import reopen


@click.command()
@file_argument()
def command(file: str | None) -> None:
    """Take back an ending. A promoted record stays where it is."""
    report(*reopen(file))
