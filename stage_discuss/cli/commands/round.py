import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.operations.rounds import append_blank_round
from stage_discuss.store.commands import command_line


@click.command()
@file_argument()
@click.option("--as", "who", required=True, metavar="WHO", help="Who will sign it.")
def command(file: str | None, who: str) -> None:
    """Append a blank round with the owed points, to fill in by hand."""
    snapshot, remarks = append_blank_round(file, who)
    console.out(console.relative_path(snapshot.path))
    report(snapshot, remarks, next_step=False)
    console.err(
        f"Round {snapshot.discussion.next_round} is at the end. Fill it in, then: "
        f"{command_line(snapshot, 'lint')}"
    )
