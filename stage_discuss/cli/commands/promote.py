"""The command `promote`."""

import sys
from typing import Any

import click

from stage_discuss.cli.options import file_argument, refuse_together
from stage_discuss.cli.pasting import copy_repair_prompt, read_paste
from stage_discuss.cli.promotion import PromotionDialog, give_drafting_prompt
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.records.target import STATUSES
from stage_discuss.store.find import find_discussion


@click.command()
@file_argument()
@click.option("--decision", metavar="TEXT", help="What you decided. Without it, you are asked.")
@click.option(
    "--prompt", is_flag=True, help="Print the prompt that has a chat write the record, and stop."
)
@click.option("--copy", is_flag=True, help="With --prompt: put it on the clipboard.")
@click.option(
    "--from",
    "source",
    metavar="PATH|-",
    type=click.Path(allow_dash=True),
    help="The file with a draft of the record, as --prompt asks for it.",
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
    help="The record's status. By default, accepted.",
)
@click.option(
    "--supersedes",
    multiple=True,
    metavar="ID",
    help="The number or file name of a record that this replaces.",
)
@click.option(
    "--amends",
    multiple=True,
    metavar="ID",
    help="The number or file name of a record that this changes, and that stays in force.",
)
@click.option(
    "--revise",
    multiple=True,
    metavar="PATH",
    type=click.Path(),
    help="A design document that the draft edits, so that it stays true. Repeat it for more.",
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
    help="What the decision bears on, instead of the draft's list or the cited files. "
    "Repeat it for more.",
)
@click.option(
    "--transcript/--no-transcript",
    default=None,
    help="Keep the whole discussion beside the record.",
)
@click.option("--dry-run", is_flag=True, help="Show the record and its place, and write nothing.")
@click.option("-y", "--yes", is_flag=True, help="Write without asking.")
def promote_command(
    file: str | None,
    prompt: bool,
    copy: bool,
    source: str | None,
    paste: bool,
    dry_run: bool,
    yes: bool,
    **options: Any,
) -> None:
    """Write the decision record in the repository's own form, then settle the discussion.

    At a terminal it asks you to rule on what is left to decide, takes your decision, and has a
    chat write the record. In a script, --prompt and then --from do that. With --decision and no
    draft, it writes the plain record: your decision, and every point as it was written.
    """
    options["status"] = options["status"] or ""
    if prompt:
        refuse_together("--prompt", {"from": source, "paste": paste})
        give_drafting_prompt(file, options, copy=copy, dry_run=dry_run)
        return
    if copy:
        raise DiscussError("--copy needs --prompt")
    path = find_discussion(file)
    draft = read_paste(source, paste, "the draft") if source or paste else None
    if draft is None and options["decision"] is None and not dry_run and not sys.stdin.isatty():
        draft = read_paste("-", False, "the draft").strip() or None
    try:
        PromotionDialog(path, options, dry_run=dry_run, yes=yes).run(draft)
    except Refused as refusal:
        if paste and not dry_run:
            copy_repair_prompt(refusal)
        raise
