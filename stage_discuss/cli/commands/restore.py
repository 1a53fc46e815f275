import click

from stage_discuss.cli.options import base_option, file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.restoring import restore


@click.command()
@file_argument()
@base_option()
def command(file: str | None, base: str | None) -> None:
    """Bring back changed or deleted rounds and keep newer ones, or resolve a merge conflict."""
    report(*restore(file, base=base))
