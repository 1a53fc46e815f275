import click

from stage_discuss.cli import console, shared
from stage_discuss.markdown.text import plural
from stage_discuss.operations.ending import close


@click.command()
@shared.file_argument()
@click.option("--reason", default="", metavar="TEXT", help="Why it stops here.")
def command(file: str | None, reason: str) -> None:
    """End a discussion without a conclusion, and list its open points under the header."""
    state, remarks = close(file, reason)
    still = plural(len(state.open_trails), "point")
    console.tell(
        f"Closed {state.name} with {still} open. `{state.command('reopen')}` takes that back."
    )
    shared.report(state, remarks)
