"""The commands `close` and `reopen`."""

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.markdown.text import plural
from stage_discuss.operations.ending import close, reopen
from stage_discuss.store.commands import command_line


@click.command()
@file_argument()
@click.option("--reason", default="", metavar="TEXT", help="Why it stops here.")
def close_command(file: str | None, reason: str) -> None:
    """End a discussion without a conclusion, and list its open points under the header."""
    snapshot, remarks = close(file, reason)
    open_points = plural(len(snapshot.discussion.open_trails), "point")
    reopen = command_line(snapshot, "reopen")
    console.err(f"Closed {snapshot.name} with {open_points} open. `{reopen}` takes that back.")
    report(snapshot, remarks)


@click.command()
@file_argument()
def reopen_command(file: str | None) -> None:
    """Take back an ending. A promoted record stays where it is."""
    report(*reopen(file))
