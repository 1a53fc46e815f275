"""The commands `show`, `why`, `rules` and `view`."""

import os
import sys
from collections.abc import Sequence
from pathlib import Path

import click

from stage_discuss.checks.engine import RULES, levels_of
from stage_discuss.cli import console
from stage_discuss.cli.options import complete_rule, file_argument, paths_argument
from stage_discuss.cli.reporting import report
from stage_discuss.errors import DiscussError
from stage_discuss.records.shown import open_view
from stage_discuss.records.why import Lookup, look_up
from stage_discuss.sealing import transaction
from stage_discuss.store import files
from stage_discuss.store.find import find_discussion, find_open_or_latest
from stage_discuss.store.settings import Levels, suggest
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace, output_folder
from stage_discuss.views.listing import list_discussions
from stage_discuss.views.page import render_page
from stage_discuss.views.terminal import show, where_it_looked, why_text


@click.command()
@file_argument(required=True)
@click.argument("what", required=False, metavar="P3|R2")
def show_command(file: str, what: str | None) -> None:
    """Print one point with every response to it, or one round. FILE may be left out."""
    if what:
        path = find_discussion(file)
    else:  # the only argument is the point or the round
        path = find_open_or_latest(None)
        what = file
    snapshot = transaction.read_and_record(path)
    console.out(show(snapshot, what))
    report(snapshot, next_step=False)


@click.command()
@paths_argument()
@click.option("--staged", is_flag=True, help="Take the staged files too. It then never fails.")
@click.option("--search", default="", metavar="TEXT", help="Only records that contain this text.")
@click.option("--stale", is_flag=True, help="Only accepted records whose files are gone.")
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
def why_command(
    paths: tuple[str, ...], staged: bool, search: str, stale: bool, as_json: bool
) -> None:
    """List the recorded decisions that bear on some files or folders; without any, all of them."""
    try:
        answer = look_up(paths, staged=staged, search=search, stale=stale)
    except DiscussError as error:
        if not staged:
            raise
        console.err(f"Warning: {error}")
        answer = Lookup({"version": 1, "records": []}, [], [])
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


@click.command()
@click.argument("name", required=False, shell_complete=complete_rule)
def rules_command(name: str | None) -> None:
    """List the rules with their levels here, or explain one with a bad and a good sample."""
    if name and name not in RULES:
        raise DiscussError(f"no rule is named {name!r}. {suggest(name, RULES)}")
    levels = levels_of(Workspace().settings)
    if name:
        console.out(f"{_title(name, levels)}\n\n{RULES[name].manual}")
        return
    for rule in RULES.values():
        summary = rule.manual.partition("\n")[0]
        console.out(f"{_title(rule.name, levels)}\n    {summary}")


def _title(name: str, levels: Levels) -> str:
    rule = RULES[name]
    if rule.fixable:
        return f"{name} ({rule.level_in(levels)}, fixable)"
    return f"{name} ({rule.level_in(levels)})"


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
    view = open_view(snapshots[0].workspace)
    html = render_page(snapshots, path.parent, view)
    console.err(*(f"Warning: {warning}." for warning in view.warnings))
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
    """Resolve the path that `-o` names. Refuse what may be a discussion, or is no regular file."""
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
