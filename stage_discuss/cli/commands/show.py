import click

from stage_discuss.cli import console, shared
from stage_discuss.store import find, transaction
from stage_discuss.views import wording


@click.command()
@shared.file_argument(required=True)
@click.argument("what", required=False, metavar="P3|R2")
def command(file: str, what: str | None) -> None:
    """Print one point's whole trail, or one round. FILE may be left out, as elsewhere."""
    state = transaction.inspect(find.find(file if what else None))
    console.say(wording.shown(state, what or file))
    shared.report(state, go_on=False)
