"""Reading one discussion, or all of them, in order to show them."""

from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import comparable
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.sealing import transaction
from stage_discuss.sealing.deleted import tidy_backups
from stage_discuss.store import revisions
from stage_discuss.store.find import FileArgument, all_discussions, find_discussion
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace


class Discussions(NamedTuple):
    snapshots: list[Snapshot]
    unreadable: list[str]  # why a discussion could not be read


def list_discussions(
    file: FileArgument = None, *, search: str = "", status: str = ""
) -> Discussions:
    """Read the discussion `file`, or every one. `search` looks in their topics and points."""
    if file:
        here = Workspace()
        path = find_discussion(file, here)
        snapshot = transaction.read_and_record(path, workspace=here.holding(path))
        snapshots, unreadable = Discussions([snapshot], [])
    else:
        snapshots, unreadable = _read_all()
    if status:
        snapshots = [
            snapshot for snapshot in snapshots if snapshot.discussion.header.status == status
        ]
    if search:
        snapshots = [snapshot for snapshot in snapshots if _matches(snapshot, search)]
    return Discussions(snapshots, unreadable)


def matching_points(discussion: Discussion, search: str) -> list[int]:
    wanted = comparable(search)
    return [
        point.number for point in discussion.points.values() if wanted in comparable(point.text)
    ]


def _read_all() -> Discussions:
    """Read every discussion here. One that cannot be read is listed with its error."""
    workspace = Workspace()
    _ = workspace.settings.values  # wrong settings are one error, and not one for each file
    tidy_backups(workspace)
    paths = [found.path for found in all_discussions(workspace)]
    tracked = [workspace.name(path) for path in paths if workspace.is_tracked(path)]
    commits = revisions.Commits(revisions.read_blobs(workspace.root, "HEAD", tracked))

    listing = Discussions([], [])
    for path in paths:
        try:
            snapshot = transaction.read_and_record(path, workspace=workspace, commits=commits)
        except DiscussError as error:
            listing.unreadable.append(str(error))
        else:
            listing.snapshots.append(snapshot)
    return listing


def _matches(snapshot: Snapshot, search: str) -> bool:
    topic = f"{snapshot.discussion.header.title} {snapshot.path.name}"
    if comparable(search) in comparable(topic):
        return True
    return bool(matching_points(snapshot.discussion, search))
