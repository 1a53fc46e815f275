from typing import Any

import click

from stage_discuss.cli import console, shared
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import shorten
from stage_discuss.operations.promote import Promotion, promote
from stage_discuss.records.places import Undecided
from stage_discuss.records.plan import STATUSES, STYLES
from stage_discuss.store import find
from stage_discuss.store.state import State

_SCISSORS = "<!-- Write your decision above this line. Nothing from here on is kept. -->"


@click.command()
@shared.file_argument()
@click.option(
    "--decision", metavar="TEXT", help="What you decided. Without it, the editor opens on a draft."
)
@click.option(
    "--to", metavar="PATH", type=click.Path(), help="The design document, or the folder of records."
)
@click.option(
    "--title", default="", metavar="TEXT", help="The record's title, if not the discussion's."
)
@click.option(
    "--status",
    type=click.Choice(STATUSES),
    default="accepted",
    help="The record's status; accepted by default.",
)
@click.option(
    "--style", type=click.Choice(STYLES), help="The convention, in place of the detected one."
)
@click.option(
    "--supersedes",
    multiple=True,
    metavar="ID",
    help="The number or file name of a record that this replaces.",
)
@click.option(
    "--work-item", default="", metavar="W-N", help="The work card, for the Stage harness."
)
@click.option(
    "--principle",
    "principles",
    multiple=True,
    metavar="NAME",
    help="A principle applied, for the Stage harness.",
)
@click.option("--transcript", is_flag=True, help="Keep the whole discussion beside the record.")
@click.option("--dry-run", is_flag=True, help="Show where, why and the text, and write nothing.")
@click.option("-y", "--yes", is_flag=True, help="Write without asking.")
def command(
    file: str | None, decision: str | None, dry_run: bool, yes: bool, **options: Any
) -> None:
    """Write the decision record in the repository's own convention, then settle the discussion."""
    path = find.find(file)
    options["style"] = options["style"] or ""
    if decision is None and not dry_run and not console.has_terminal():
        raise DiscussError(
            "there is no terminal for an editor; give the decision with --decision TEXT"
        )
    # Plan first, so that nobody writes a decision only to hear that it has no place.
    preview = _preview(
        path, "(Your decision goes here.)" if decision is None else decision, options
    )
    if decision is None and not dry_run:
        decision = _edited(preview.state)
        preview = promote(path, decision, dry_run=True, **options)
    state, plan = preview
    if not state.discussion.is_open:
        console.say(console.from_here(plan.record))
        console.tell(f"{state.name} is promoted there already.")
        return
    console.tell(f"The record goes to {state.workspace.name(plan.record)}: {plan.why}.")
    if dry_run or not yes:
        (console.say if dry_run else console.tell)(plan.text.rstrip())
    console.tell(
        *(
            f"It also writes {state.workspace.name(w.path)}."
            for w in plan.writes
            if w.path != plan.record
        )
    )
    console.tell(*plan.remarks)
    if dry_run or decision is None:
        return
    if not yes and not console.has_terminal():
        raise DiscussError(
            "there is no terminal to ask at, so nothing was written; add --yes to write it"
        )
    if not yes and not click.confirm("Write it, and settle the discussion?", err=True):
        raise Refused("nothing was written")
    state, plan = promote(path, decision, shown=None if yes else plan.text, **options)
    console.say(console.from_here(plan.record))
    shared.report(state, [f"Settled {state.name}. Commit the record to keep it."])


def _preview(path: find.FileArgument, decision: str, options: dict[str, Any]) -> Promotion:
    try:
        return promote(path, decision, dry_run=True, **options)
    except Undecided as tie:
        if not console.has_terminal():
            raise
        console.tell(
            *(f"  {n}. {console.from_here(place.path)}" for n, place in enumerate(tie.places, 1))
        )
        chosen = click.prompt(
            "Which takes the record?", type=click.IntRange(1, len(tie.places)), err=True
        )
        options["to"] = tie.places[chosen - 1].path
        return promote(path, decision, dry_run=True, **options)


def _edited(state: State) -> str:
    points = (
        f"- {t.point.id} ({t.standing}): {shorten(t.point.text, 200)}"
        for t in state.trails.values()
    )
    draft = escape_controls(
        "\n".join(["", "", _SCISSORS, "", f"# {state.discussion.header.title}", "", *points, ""])
    )
    text = (click.edit(draft, extension=".md", require_save=False) or "").replace("\r\n", "\n")
    above, _, below = text.partition(_SCISSORS)
    added = [line for line in below.split("\n") if line.strip() and line not in draft]
    if not above.strip():
        lost = "".join(f"\n  {line}" for line in added)
        raise Refused(
            "no decision stands above the line in the draft, so nothing was written"
            + f". Below it you wrote:{lost}" * bool(lost)
        )
    return above.strip()
