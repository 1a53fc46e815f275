"""Reading one discussion, or all of them, to show them."""

from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import comparable
from stage_discuss.store import find, git, transaction
from stage_discuss.store.state import State
from stage_discuss.store.workspace import Workspace


class Survey(NamedTuple):
    states: list[State]
    unreadable: list[str]


def survey(file: find.FileArgument = None, *, search: str = "", status: str = "") -> Survey:
    """The discussion `file`, or every one; with `search`, those whose topic or points hold it."""
    found = Survey([transaction.inspect(find.find(file))], []) if file else _everything()
    states = [
        state
        for state in found.states
        if status in ("", state.discussion.header.status)
        and (
            comparable(search) in comparable(f"{state.discussion.header.title} {state.path.name}")
            or matching(state, search)
        )
    ]
    return found._replace(states=states)


def matching(state: State, search: str) -> list[int]:
    return [
        n
        for n, point in state.discussion.points.items()
        if comparable(search) in comparable(point.text)
    ]


def _everything() -> Survey:
    workspace, found = Workspace(), Survey([], [])
    _ = workspace.settings.values  # wrong settings are one error, not one for each file
    paths = [each.path for each in find.discussions(workspace)]
    tracked = [workspace.name(path) for path in paths if workspace.is_tracked(path)]
    commits = git.blobs(workspace.root, "HEAD", tracked)
    for path in paths:
        try:
            found.states.append(
                transaction.change(path, lambda s: s, workspace=workspace, commits=commits)
            )
        except DiscussError as error:
            found.unreadable.append(str(error))
    return found
