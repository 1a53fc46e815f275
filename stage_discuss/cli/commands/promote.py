from typing import Any

import click

from stage_discuss.cli.options import file_argument
from stage_discuss.cli.pasting import copy_repair_prompt, read_paste
from stage_discuss.cli.promotion import PromotionDialog
from stage_discuss.errors import Refused
from stage_discuss.records.plan import STATUSES
from stage_discuss.records.styles import all_styles
from stage_discuss.store.find import find_discussion


@click.command()
@file_argument()
@click.option("--decision", metavar="TEXT", help="What you decided. Without it, the editor opens.")
@click.option(
    "--from",
    "source",
    metavar="PATH|-",
    type=click.Path(allow_dash=True),
    help="The file with a draft of the record, as `handoff --record` asks for it.",
)
@click.option("--paste", is_flag=True, help="Take the draft from the clipboard.")
@click.option("--uphold", multiple=True, metavar="P", help="Rule for a point. Repeat it for more.")
@click.option("--reject", multiple=True, metavar="P", help="Rule against a point. Repeat it too.")
@click.option(
    "--to", metavar="PATH", type=click.Path(), help="The design document, or the folder of records."
)
@click.option(
    "--title", default="", metavar="TEXT", help="The record's title. By default, the draft's."
)
@click.option(
    "--status",
    type=click.Choice(STATUSES),
    default="accepted",
    help="The record's status. By default, accepted.",
)
@click.option(
    "--style",
    type=click.Choice(list(all_styles())),
    help="The convention to use instead of the detected one.",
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
@click.option(
    "--applies-to",
    multiple=True,
    metavar="PATH_OR_GLOB",
    help="What the decision bears on, instead of the files that the standing points cite. "
    "Repeat it for more.",
)
@click.option(
    "--answers/--no-answers",
    "with_answers",
    default=True,
    help="Quote your answers to the models' questions, as it does by default.",
)
@click.option(
    "--transcript/--no-transcript",
    default=None,
    help="Keep the whole discussion beside the record.",
)
@click.option("--dry-run", is_flag=True, help="Show the record and its place, and write nothing.")
@click.option("-y", "--yes", is_flag=True, help="Write without asking.")
def command(
    file: str | None,
    decision: str | None,
    source: str | None,
    paste: bool,
    dry_run: bool,
    yes: bool,
    **options: Any,
) -> None:
    """Write the decision record in the repository's own convention, then settle the discussion.

    At a terminal it first asks you to rule on what is left to decide, unless you give --yes.
    """
    options["style"] = options["style"] or ""
    path = find_discussion(file)
    draft = read_paste(source, paste, "the draft") if source or paste else None
    try:
        PromotionDialog(path, options, dry_run=dry_run, yes=yes).run(decision, draft)
    except Refused as refusal:
        if paste and not dry_run:
            copy_repair_prompt(refusal)
        raise
