"""The commands `new`, `branch` and `init`."""

import datetime

import click

from stage_discuss.actions.init import SKILL_FOLDERS, WHY_HOOK, add_hook, has_hook, init
from stage_discuss.actions.start import branch, new
from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.store.workspace import Workspace


@click.command()
@click.argument("topic")
@click.option(
    "-p",
    "--participant",
    "participants",
    multiple=True,
    metavar="WHO",
    help="List a participant. Repeat it, in speaking order.",
)
@click.option(
    "--in",
    "folder",
    metavar="DIR",
    type=click.Path(),
    help="The folder that it is about. By default, the current one.",
)
@click.option("--context", default="", metavar="TEXT", help="Your question and its background.")
@click.option("--as", "opener", metavar="WHO", help="Add a blank Round 1 for this participant.")
@click.option(
    "--date",
    type=click.DateTime(["%Y-%m-%d"]),
    metavar="YYYY-MM-DD",
    help="The date in the file's name. By default, today.",
)
@click.option(
    "--attach",
    multiple=True,
    metavar="PATH[:A-B]",
    help="Attach a copy of a file, some of its lines, or a folder; - reads stdin.",
)
@click.option(
    "--diff", metavar="REF", help="Attach the change since the branch left REF, to review it."
)
@click.option("--mode", metavar="MODE", help="A mode such as decision, debate or code-review.")
@click.option(
    "--pair",
    is_flag=True,
    help="For two agents that start together: join the other's discussion, or else start it.",
)
def new_command(
    topic: str,
    participants: tuple[str, ...],
    folder: str | None,
    context: str,
    opener: str | None,
    date: datetime.datetime | None,
    attach: tuple[str, ...],
    diff: str | None,
    mode: str | None,
    pair: bool,
) -> None:
    """Start a discussion, have git ignore it, and print its path."""
    snapshot, remarks = new(
        topic,
        participants=participants,
        folder=folder,
        context=context,
        opener=opener,
        date=date.date() if date else None,
        attach=attach,
        diff=diff,
        mode=mode,
        pair=pair,
    )
    console.out(console.relative_path(snapshot.path))
    report(snapshot, remarks, next_step=not pair)


@click.command()
@file_argument(required=True)
@click.argument("topic")
@click.option("--at", type=int, required=True, metavar="N", help="The last round to keep.")
def branch_command(file: str, topic: str, at: int) -> None:
    """Start a discussion from the first N rounds of another, which is left as it is."""
    snapshot, remarks = branch(file, at, topic)
    console.out(console.relative_path(snapshot.path))
    report(snapshot, remarks)


@click.command()
@click.option("--hook", is_flag=True, help="Add the hook to pre-commit's or prek's configuration.")
@click.option("--why-hook", is_flag=True, help="Add the hook that prints the earlier decisions.")
@click.option(
    "--skill",
    "skills",
    multiple=True,
    type=click.Choice(list(SKILL_FOLDERS)),
    help="Put the skill where this agent looks for it.",
)
def init_command(hook: bool, why_hook: bool, skills: tuple[str, ...]) -> None:
    """Set up the ignore rule, the hook and the skill. It is optional, and safe to run again."""
    console.err(*init(hook=hook, why_hook=why_hook, skills=skills))
    if hook:
        _offer_why_hook()


def _offer_why_hook() -> None:
    workspace = Workspace()
    if has_hook(workspace, WHY_HOOK):
        return
    offer = f"The {WHY_HOOK} hook prints the recorded decisions on the files of each commit."
    if not console.has_terminal():
        console.err(f"{offer} `discuss init --why-hook` adds it.")
    elif click.confirm(f"{offer} Add it too?", err=True):
        console.err(*add_hook(workspace, WHY_HOOK))
