import click

from stage_discuss.cli import shared
from stage_discuss.operations.recovery import waive
from stage_discuss.rules.registry import RULES


@click.command()
@shared.file_argument(required=True)
@click.option(
    "--rule",
    required=True,
    metavar="RULE",
    help="The rule's name.",
    shell_complete=lambda _c, _p, begun: [r for r in RULES if r.startswith(begun)],
)
@click.option("--round", "number", type=int, required=True, metavar="N", help="The round's number.")
@click.option("--reason", required=True, metavar="TEXT", help="Why; it goes in the header.")
def command(file: str, rule: str, number: int, reason: str) -> None:
    """Excuse one rule in one round. For append-only, adopt the edited text, once."""
    shared.report(*waive(file, rule, number, reason))
