"""The command `view`."""

import sys
from collections.abc import Sequence
from pathlib import Path

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument
from stage_discuss.cli.reporting import report
from stage_discuss.errors import DiscussError
from stage_discuss.evidence.secrets import Masker
from stage_discuss.operations.listing import list_discussions
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import output_folder
from stage_discuss.views.page import render_page


@click.command()
@file_argument()
@click.option(
    "-o",
    "--output",
    metavar="PATH",
    type=click.Path(dir_okay=False, allow_dash=True),
    help="Write it here, and do not open it. Use - for stdout.",
)
def view_command(file: str | None, output: str | None) -> None:
    """Write one self-contained HTML page and, at a terminal, open it.

    Without FILE and with several discussions, the page has them all under an index.
    """
    snapshots, unreadable = list_discussions(file)
    console.err(*(f"Warning: left out: {problem}" for problem in unreadable))
    if not snapshots:
        raise DiscussError("there is no discussion here; start one with `discuss new TOPIC`")
    path = _chosen_path(output) if output else _default_path(snapshots)
    masker = Masker(snapshots[0].settings)
    html = render_page(snapshots, path.parent, masker)
    console.err(*(f"Warning: {warning}." for warning in masker.warnings))
    if output == "-":
        console.write(sys.stdout, html)
        return

    files.write(path, html.encode("utf-8", "backslashreplace"))
    console.out(console.relative_path(path))
    for snapshot in snapshots:
        report(snapshot, next_step=False)
    if not output and console.has_terminal() and sys.stdout.isatty():
        import webbrowser

        webbrowser.open(path.as_uri())


def _chosen_path(output: str) -> Path:
    """The path that `-o` names. Refuse what may be a discussion, or is no regular file."""
    path = Path(output).resolve()
    may_be_a_discussion = path.suffix.lower() in (".md", ".jsonl")
    if may_be_a_discussion or (path.exists() and not path.is_file()):
        raise DiscussError(
            f"-o {output}: the page is not written over that; name an .html file, or - for stdout"
        )
    return path


def _default_path(snapshots: Sequence[Snapshot]) -> Path:
    first = snapshots[0].path
    name = first.stem if len(snapshots) == 1 else "index"
    return output_folder(first.parent) / f"{name}.html"
