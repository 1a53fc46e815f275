import click

from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.recovery import undo


@click.command()
@file_argument()
def command(file: str | None) -> None:
    """Remove the last round, for example after a wrong paste. The history keeps its text."""
    report(*undo(file))
