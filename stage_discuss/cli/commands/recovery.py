"""The commands `restore`, `undo` and `waive`."""

import click

from stage_discuss.actions.restore import restore
from stage_discuss.actions.undo import undo, waive
from stage_discuss.cli.options import base_option, complete_rule, file_argument
from stage_discuss.cli.reporting import report


@click.command()
@file_argument()
@base_option()
def restore_command(file: str | None, base: str | None) -> None:
    """Bring back changed or deleted rounds and keep newer ones, or resolve a merge conflict."""
    report(*restore(file, base=base))


@click.command()
@file_argument()
def undo_command(file: str | None) -> None:
    """Remove the last round, for example after a wrong paste. The history keeps its text."""
    report(*undo(file))


@click.command()
@file_argument()
@click.option(
    "--rule",
    required=True,
    metavar="RULE",
    help="The rule's name.",
    shell_complete=complete_rule,
)
@click.option("--round", "number", type=int, required=True, metavar="N", help="The round's number.")
@click.option("--reason", required=True, metavar="TEXT", help="Why. It is written into the header.")
@base_option()
def waive_command(file: str | None, rule: str, number: int, reason: str, base: str | None) -> None:
    """Excuse one rule in one round. For append-only, accept the edited text, once."""
    report(*waive(file, rule, number, reason, base=base))
