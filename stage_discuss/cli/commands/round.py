import click

from stage_discuss.cli import console, shared
from stage_discuss.operations.rounds import blank_round


@click.command()
@shared.file_argument()
@click.option("--as", "who", required=True, metavar="WHO", help="Who will sign it.")
def command(file: str | None, who: str) -> None:
    """Append a blank round with the owed points, to fill in by hand."""
    state, remarks = blank_round(file, who)
    console.say(console.from_here(state.path))
    shared.report(state, remarks, go_on=False)
    console.tell(
        f"Round {state.discussion.next_round} is at the end. Fill it in, then: "
        f"{state.command('lint')}"
    )
