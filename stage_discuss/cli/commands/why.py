import os

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import paths_argument
from stage_discuss.errors import DiscussError
from stage_discuss.operations.why import why
from stage_discuss.views.why import why_text


@click.command()
@paths_argument()
@click.option("--staged", is_flag=True, help="Take the staged files too. It then never fails.")
@click.option("--search", default="", metavar="TEXT", help="Only records that contain this text.")
@click.option("--stale", is_flag=True, help="Only accepted records whose files are gone.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def command(paths: tuple[str, ...], staged: bool, search: str, stale: bool, as_json: bool) -> None:
    """List the recorded decisions that bear on some files or folders; without any, all of them."""
    try:
        data = why(paths, staged=staged, search=search, stale=stale)
    except DiscussError as error:
        if not staged:
            raise
        console.err(f"Warning: {error}")
        data = {"version": 1, "records": []}
    if as_json:
        console.out_json(data)
    elif data["records"]:
        console.out(why_text(data))
    elif stale:
        console.err("No accepted record names a file that is gone.")
    elif not staged and (paths or search):
        console.err("No recorded decision fits.")
        if missing := [path for path in paths if not os.path.exists(path)]:
            console.err(
                f"There is no such file or folder here: {', '.join(missing)}. "
                "To look for words, use --search TEXT."
            )
    elif not staged:
        console.err("No recorded decision was found in this repository.")
