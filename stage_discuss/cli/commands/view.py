import sys
from pathlib import Path

import click

from stage_discuss.cli import console, shared
from stage_discuss.errors import DiscussError
from stage_discuss.operations.listing import survey
from stage_discuss.store import files
from stage_discuss.store.locks import output_folder
from stage_discuss.views.page import page


@click.command()
@shared.file_argument()
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Where to write it, without opening it; - is stdout.",
)
def command(file: str | None, output: str | None) -> None:
    """Write one self-contained HTML page and, at a terminal, open it.

    Without FILE and with several discussions, the page has them all under an index.
    """
    states, unreadable = survey(file)
    console.tell(*(f"Warning: left out: {problem}" for problem in unreadable))
    if not states:
        raise DiscussError("no discussion is here; `discuss new TOPIC` starts one")
    name = f"{states[0].path.stem if len(states) == 1 else 'index'}.html"
    path = Path(output).resolve() if output else output_folder(states[0].path.parent) / name
    if path.suffix.lower() in (".md", ".jsonl") or (path.exists() and not path.is_file()):
        raise DiscussError(
            f"-o {output}: the page is not written over that; name an .html file, or - for stdout"
        )
    html = page(states, path.parent)
    if output == "-":
        console.write(sys.stdout, html)
        return
    files.write(path, html.encode("utf-8", "backslashreplace"))
    console.say(console.from_here(path))
    for state in states:
        shared.report(state, go_on=False)
    if not output and console.has_terminal() and sys.stdout.isatty():
        import webbrowser

        webbrowser.open(path.as_uri())
