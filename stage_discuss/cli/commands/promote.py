from pathlib import Path
from typing import Any

import click

from stage_discuss.cli import console
from stage_discuss.cli.editor import edit_decision
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.promote import Promotion, promote
from stage_discuss.records.places import Undecided
from stage_discuss.records.plan import STATUSES, STYLES
from stage_discuss.store.find import find_discussion

_NO_DECISION_YET = "(Your decision goes here.)"


@click.command()
@file_argument()
@click.option("--decision", metavar="TEXT", help="What you decided. Without it, the editor opens.")
@click.option(
    "--to", metavar="PATH", type=click.Path(), help="The design document, or the folder of records."
)
@click.option(
    "--title", default="", metavar="TEXT", help="The record's title. By default, the discussion's."
)
@click.option(
    "--status",
    type=click.Choice(STATUSES),
    default="accepted",
    help="The record's status. By default, accepted.",
)
@click.option(
    "--style", type=click.Choice(STYLES), help="The convention to use instead of the detected one."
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
    help="A principle that was applied, for the Stage harness.",
)
@click.option("--transcript", is_flag=True, help="Keep the whole discussion beside the record.")
@click.option("--dry-run", is_flag=True, help="Show the record and its place, and write nothing.")
@click.option("-y", "--yes", is_flag=True, help="Write without asking.")
def command(
    file: str | None, decision: str | None, dry_run: bool, yes: bool, **options: Any
) -> None:
    """Write the decision record in the repository's own convention, then settle the discussion."""
    path = find_discussion(file)
    options["style"] = options["style"] or ""
    if decision is None and not dry_run and not console.has_terminal():
        raise DiscussError(
            "there is no terminal for an editor; give the decision with --decision TEXT"
        )

    if decision is None:
        # Plan first, so that nobody writes a decision only to hear that it has no place.
        decision = _NO_DECISION_YET
        preview = _preview(path, decision, options)
        if not dry_run:
            decision = edit_decision(preview.state.discussion)
    snapshot, plan = preview = _preview(path, decision, options)
    if not snapshot.discussion.is_open:
        console.out(console.relative_path(plan.record))
        console.err(f"{snapshot.name} is already promoted there.")
        return

    _show(preview, dry_run=dry_run, yes=yes)
    if dry_run:
        return
    if not yes:
        _confirm()
    snapshot, plan = promote(path, decision, shown=None if yes else plan.text, **options)
    console.out(console.relative_path(plan.record))
    report(snapshot, [f"Settled {snapshot.name}. Commit the record to keep it."])


def _preview(path: Path, decision: str, options: dict[str, Any]) -> Promotion:
    """When two places are equally good it asks, and puts the answer into `options`."""
    try:
        return promote(path, decision, dry_run=True, **options)
    except Undecided as tie:
        if not console.has_terminal():
            raise
        for number, place in enumerate(tie.places, 1):
            console.err(f"  {number}. {console.relative_path(place.path)}")
        choices = click.IntRange(1, len(tie.places))
        chosen = click.prompt("Where should the record go?", type=choices, err=True)
        options["to"] = tie.places[chosen - 1].path
        return promote(path, decision, dry_run=True, **options)


def _show(preview: Promotion, *, dry_run: bool, yes: bool) -> None:
    snapshot, plan = preview
    console.err(f"The record goes to {snapshot.workspace.name(plan.record)}: {plan.why}.")
    if dry_run:
        console.out(plan.text.rstrip())
    elif not yes:
        console.err(plan.text.rstrip())
    for write in plan.writes:
        if write.path != plan.record:
            console.err(f"It also writes {snapshot.workspace.name(write.path)}.")
    console.err(*plan.remarks)


def _confirm() -> None:
    if not console.has_terminal():
        raise DiscussError("there is no terminal to ask at, so nothing was written; add --yes")
    if not click.confirm("Write it, and settle the discussion?", err=True):
        raise Refused("nothing was written")
