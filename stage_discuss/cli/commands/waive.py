import click

from stage_discuss.cli.options import base_option, complete_rule, file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.recovery import waive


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
def command(file: str | None, rule: str, number: int, reason: str, base: str | None) -> None:
    """Excuse one rule in one round. For append-only, accept the edited text, once."""
    report(*waive(file, rule, number, reason, base=base))
