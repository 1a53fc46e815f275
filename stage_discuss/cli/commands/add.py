import sys

import click

from stage_discuss import limits
from stage_discuss.cli import clipboard, console, shared
from stage_discuss.cli.keyboard import HOW_TO_PASTE, keyboard
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.add import add
from stage_discuss.store import files, find
from stage_discuss.views import json_data


@click.command()
@shared.file_argument()
@click.option(
    "--from",
    "source",
    metavar="PATH|-",
    type=click.Path(allow_dash=True),
    help="The file with the reply. Without it, stdin is read.",
)
@click.option(
    "--paste",
    is_flag=True,
    help="Take the reply from the clipboard, and put a repair prompt there.",
)
@click.option("--as", "who", metavar="WHO", help="Who wrote it, whatever its heading says.")
@click.option(
    "--dry-run", is_flag=True, help="Print the round as it would be added, and write nothing."
)
@click.option(
    "--force", is_flag=True, help="Add it despite unanswered points, which then stay owed."
)
@click.option("--json", "as_json", is_flag=True, help="Print the outcome as JSON.")
def command(
    file: str | None,
    source: str | None,
    paste: bool,
    who: str | None,
    dry_run: bool,
    force: bool,
    as_json: bool,
) -> None:
    """Clean, check and append a reply; or leave the file alone and print a repair prompt."""
    if paste and source:
        raise DiscussError("give --paste or --from, not both")
    path = find.find(file)
    try:
        added = add(path, _reply(source, paste), who=who, force=force, dry_run=dry_run)
    except Refused as refusal:
        if as_json:
            details = {
                "cause": refusal.cause,
                "message": str(refusal),
                "repair_prompt": refusal.prompt,
            }
            console.say_json({"version": 1, "outcome": "refused"} | details)
            sys.exit(refusal.exit_code)
        if paste and refusal.prompt and not dry_run and clipboard.write(refusal.prompt):
            refusal.args = (f"{refusal}\nThe repair prompt is on the clipboard.",)
        raise
    if as_json:
        console.say_json(json_data.of_added(added))
    elif added.outcome == "would-add":
        console.say(added.state.discussion.source(added.round))
    shared.report_added(added)
    shared.report(added.state, go_on=not dry_run)


def _reply(source: str | None, paste: bool) -> str:
    if paste and (text := clipboard.read()) is not None:
        return text
    if paste and not console.has_terminal():
        raise DiscussError(
            "there is no clipboard here; give the reply with --from PATH, or on stdin"
        )
    name = source if source and source != "-" else "the reply"
    with files.naming(name):
        if source in (None, "-") and sys.stdin.isatty():
            with keyboard() as keys:
                return keys.read(f"{HOW_TO_PASTE}\n") or ""
        with click.open_file(source or "-", "rb") as stream:
            raw = stream.read(limits.BYTES + 1)
        limits.check_size(len(raw))
    return files.decode(raw, name).text
