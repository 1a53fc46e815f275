"""The commands `note`, `round`, `restore`, `undo`, `waive`, `close` and `reopen`."""

from typing import Any

import click

from stage_discuss.actions.end import close, reopen
from stage_discuss.actions.note import note
from stage_discuss.actions.rounds import append_blank_round
from stage_discuss.actions.undo import undo, waive
from stage_discuss.cli import console
from stage_discuss.cli.options import base_option, complete_rule, file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.hints import command_line
from stage_discuss.markdown.text import plural
from stage_discuss.sealing.restore import restore


@click.command()
@file_argument()
@click.option(
    "-m",
    "--message",
    default="",
    metavar="TEXT",
    help="What you want to say. With rulings, it is their reason.",
)
@click.option("--agree", "--uphold", multiple=True, metavar="P", help="Uphold a point.")
@click.option("--refute", "--reject", multiple=True, metavar="P", help="Reject a point.")
@click.option("--hold", multiple=True, metavar="P", help="Take back your ruling on a point.")
@click.option("--point", "points", multiple=True, metavar="TEXT", help="Raise a point of your own.")
@click.option("--attach", multiple=True, metavar="PATH[:A-B]", help="Attach a copy of a file.")
def note_command(file: str | None, message: str, **options: Any) -> None:
    """Append your own round: a message, rulings on points, or new points."""
    snapshot, remarks = note(file, message, **options)
    last = snapshot.discussion.rounds[-1]
    console.err(f"Added Round {last.number} by {last.signer}.")
    for response in last.responses:
        trail = snapshot.discussion.trails[response.point]
        console.err(f"  {trail.point.id} is {trail.standing_word}")
    report(snapshot, remarks)


@click.command()
@file_argument()
@click.option("--as", "who", required=True, metavar="WHO", help="Who will sign it.")
def round_command(file: str | None, who: str) -> None:
    """Append a blank round with the owed points, to fill in by hand."""
    snapshot, remarks = append_blank_round(file, who)
    console.out(console.relative_path(snapshot.path))
    report(snapshot, remarks, next_step=False)
    console.err(
        f"Round {snapshot.discussion.next_round} is at the end. Fill it in, then: "
        f"{command_line(snapshot, 'lint')}"
    )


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
