"""The command `status`."""

import sys
from collections.abc import Sequence

import click

from stage_discuss.cli import console
from stage_discuss.cli.options import file_argument, refuse_together
from stage_discuss.cli.reporting import report
from stage_discuss.errors import DiscussError
from stage_discuss.evidence.review import is_review, uncommitted_remark
from stage_discuss.prompts.reviewing import why_not_passed
from stage_discuss.protocol.header import STATUSES
from stage_discuss.sealing import transaction
from stage_discuss.sealing.backup_sync import notice_if_backup_is_behind
from stage_discuss.sealing.deleted import lost_discussions
from stage_discuss.sealing.preconditions import require_intact
from stage_discuss.store.find import find_open_or_latest
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace
from stage_discuss.views import terminal
from stage_discuss.views.json_data import status_data
from stage_discuss.views.listing import list_discussions, matching_points
from stage_discuss.views.to_decide import Screen


@click.command()
@file_argument()
@click.option("--json", "as_json", is_flag=True, help="Print it as JSON.")
@click.option(
    "--search",
    default="",
    metavar="TEXT",
    help="Only discussions whose topic or points contain this text.",
)
@click.option("--status", type=click.Choice(STATUSES), help="Only discussions with this status.")
@click.option("--markdown", is_flag=True, help="Print it as a comment for a pull request.")
@click.option(
    "--check", is_flag=True, help="For a review: exit with 1 unless it is current, with no finding."
)
def status_command(
    file: str | None, as_json: bool, search: str, status: str | None, markdown: bool, check: bool
) -> None:
    """Show where each point stands, whose turn it is, and what to run next.

    Without FILE it lists every discussion, or shows the only one in full.
    """
    if markdown or check:
        others = {"json": as_json, "search": search, "status": status}
        refuse_together("--markdown" if markdown else "--check", others)
        _conclude(transaction.read_and_record(find_open_or_latest(file)), markdown, check)
        return
    snapshots, unreadable = list_discussions(file, search=search, status=status or "")
    if as_json:
        console.out_json(status_data(snapshots))
    elif snapshots:
        in_full = bool(file) or (len(snapshots) == 1 and not search)
        _print_screen(snapshots, search, in_full)
    elif not unreadable and (search or status):
        console.err("No discussion matches.")
    elif not unreadable:
        console.err("There is no discussion here. Start one with `discuss new TOPIC`.")

    for snapshot in snapshots:
        report(snapshot, next_step=False)
        notice_if_backup_is_behind(snapshot)
    if not file and not as_json:
        _mention_deleted(snapshots[0].workspace if snapshots else Workspace())
    if unreadable:
        console.err(*(f"Error: {problem}" for problem in unreadable))
        sys.exit(2)


def _conclude(snapshot: Snapshot, markdown: bool, check: bool) -> None:
    from stage_discuss.views.comment import pull_request_comment

    if check and not is_review(snapshot):
        raise DiscussError(
            f"--check is for a review, and {snapshot.name} is none; "
            "start one with `discuss new TOPIC --diff REF`"
        )
    require_intact(snapshot)
    if markdown:
        console.out(pull_request_comment(snapshot))
    if check:
        if reasons := why_not_passed(snapshot):
            console.err(*reasons)
            sys.exit(1)
        passed = "The review has passed: it is current, and no finding is open."
        console.err(f"{passed} {uncommitted_remark(snapshot)}".rstrip())


def _mention_deleted(workspace: Workspace) -> None:
    if lost_discussions(workspace):
        console.err("These are gone, and `discuss restore FILE` brings one back:")
        console.err(*(f"  {workspace.name(path)}" for path in lost_discussions(workspace)))


def _print_screen(snapshots: Sequence[Snapshot], search: str, in_full: bool) -> None:
    """Print one discussion point by point, or else a list of several."""
    screen = Screen(console.has_colour())
    if in_full:
        only = matching_points(snapshots[0].discussion, search) if search else None
        terminal.print_discussion(screen, snapshots[0], only)
    else:
        terminal.print_list(screen, snapshots, search)

    console.write(sys.stdout, screen.text())
    if not in_full:
        console.err("", "`discuss status FILE` shows one of them point by point.")
