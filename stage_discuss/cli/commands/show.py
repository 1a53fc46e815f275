import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.store import transaction
from stage_discuss.store.find import find_discussion, find_open_or_latest
from stage_discuss.views.show import show


@click.command()
@file_argument(required=True)
@click.argument("what", required=False, metavar="P3|R2")
def command(file: str, what: str | None) -> None:
    """Print one point with every response to it, or one round. FILE may be left out."""
    if what:
        path = find_discussion(file)
    else:  # the only argument is the point or the round
        path = find_open_or_latest(None)
        what = file
    snapshot = transaction.read_and_record(path)
    console.out(show(snapshot, what))
    report(snapshot, next_step=False)
