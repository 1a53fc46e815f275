import os

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import paths_argument
from stage_discuss.errors import DiscussError
from stage_discuss.operations.why import Answer, look_up
from stage_discuss.views.why import where_it_looked, why_text


@click.command()
@paths_argument()
@click.option("--staged", is_flag=True, help="Take the staged files too. It then never fails.")
@click.option("--search", default="", metavar="TEXT", help="Only records that contain this text.")
@click.option("--stale", is_flag=True, help="Only accepted records whose files are gone.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def command(paths: tuple[str, ...], staged: bool, search: str, stale: bool, as_json: bool) -> None:
    """List the recorded decisions that bear on some files or folders; without any, all of them."""
    try:
        answer = look_up(paths, staged=staged, search=search, stale=stale)
    except DiscussError as error:
        if not staged:
            raise
        console.err(f"Warning: {error}")
        answer = Answer({"version": 1, "records": []}, [], [])
    console.err(*(f"Warning: this record was not read: {why}." for why in answer.unreadable))
    if as_json:
        console.out_json(answer.data)
    elif answer.data["records"]:
        console.out(why_text(answer.data))
    if answer.data["records"] or staged:
        return
    verdict = (
        "No accepted record names a file that is gone." if stale else "No recorded decision fits."
    )
    console.err(f"{verdict} {where_it_looked(answer.places)}")
    if missing := [path for path in paths if not os.path.exists(path)]:
        console.err(
            f"There is no such file or folder here: {', '.join(missing)}. "
            "To look for words, use --search TEXT."
        )
