import io
import shutil
import sys

import click

from stage_discuss.cli import console, shared
from stage_discuss.operations.listing import Survey, matching, survey
from stage_discuss.protocol.header import STATUSES
from stage_discuss.views import json_data


@click.command()
@shared.file_argument()
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@click.option(
    "--search",
    default="",
    metavar="TEXT",
    help="Only discussions whose topic or points hold this text.",
)
@click.option("--status", type=click.Choice(STATUSES), help="Only discussions with this status.")
def command(file: str | None, as_json: bool, search: str, status: str | None) -> None:
    """Show where each point stands, whose turn it is, and what to run next.

    Without FILE it lists every discussion, or shows the only one in full.
    """
    found = survey(file, search=search, status=status or "")
    if as_json:
        console.say_json(json_data.of_states(found.states))
    elif found.states:
        _screen(found, search, whole=bool(file) or (len(found.states) == 1 and not search))
    elif not found.unreadable:
        console.tell(
            "No discussion matches."
            if search or status
            else "No discussion is here; `discuss new TOPIC` starts one."
        )
    for state in found.states:
        shared.report(state, go_on=False)
    console.tell(*(f"Error: {problem}" for problem in found.unreadable))
    sys.exit(2 if found.unreadable else 0)


def _screen(found: Survey, search: str, whole: bool) -> None:
    from rich.console import Console

    from stage_discuss.views import terminal

    text = io.StringIO()
    width = max(shutil.get_terminal_size().columns, 40)
    screen = Console(
        file=text,
        width=width,
        color_system="standard" if console.has_colour() else None,
        highlight=False,
        markup=False,
        emoji=False,
    )
    if whole:
        terminal.one(screen, found.states[0], matching(found.states[0], search) if search else None)
    else:
        terminal.many(screen, found.states, search)
    console.write(
        sys.stdout, "".join(f"{line.rstrip()}\n" for line in text.getvalue().rstrip().split("\n"))
    )
    if not whole:
        console.tell("", "`discuss status FILE` shows one of them point by point.")
