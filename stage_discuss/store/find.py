"""Finding the discussions in a workspace, and the one that a command means."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import comparable
from stage_discuss.protocol import filenames
from stage_discuss.protocol.header import Header, first_link
from stage_discuss.protocol.parse import parse, parse_header
from stage_discuss.sealing.deleted import (
    deleted_discussions,
    from_removed_worktrees,
    has_log,
    lost_discussions,
)
from stage_discuss.store import files, revisions
from stage_discuss.store.workspace import Workspace, locate, markdown_files

FileArgument = str | Path | None

_HOW_TO_START = "Start one with `discuss new TOPIC`."
_NO_HEADER = Header("", None, (), 0, "")


class Found:
    """A discussion's file. Its header is read only when something in it is asked for."""

    def __init__(self, path: Path, is_deleted: bool = False) -> None:
        self.path = path
        self.is_deleted = is_deleted

    @cached_property
    def _header(self) -> Header:
        try:
            return parse_header(files.read_text(self.path).text)
        except DiscussError:  # whoever reads it in full will report the cause
            return _NO_HEADER

    @property
    def title(self) -> str:
        return self._header.title

    @property
    def is_open(self) -> bool:
        return not self.is_deleted and self._header.is_open

    @property
    def references(self) -> str:
        return self._header.get("references")

    @property
    def parent_link(self) -> str:
        return first_link(self._header.get("branched from"))


def find_discussion(
    file: FileArgument,
    workspace: Workspace | None = None,
    *,
    deleted_ok: bool = False,
    any_file: bool = False,
) -> Path:
    """Find a discussion by its path or a unique part of its topic; by default, the only open one.

    With `any_file`, a path need not lead to something that looks like a discussion.
    """
    workspace = workspace or Workspace()
    if not file:
        return _only_open(workspace)
    path = _by_path(workspace, Path(file), deleted_ok)
    if path is None:
        return _by_topic(workspace, str(file), deleted_ok)
    if not any_file:
        _require_discussion(workspace, path)
    return path


def find_open_or_latest(file: FileArgument) -> Path:
    """Find a discussion as `find_discussion` does. If all have ended, default to the latest."""
    if not file:
        known = all_discussions(Workspace())
        if known and not any(found.is_open for found in known):
            return max((found.path for found in known), key=os.path.getmtime)
    return find_discussion(file)


def only_one(workspace: Workspace, paths: Sequence[Path], what: str) -> Path:
    """Return the only path, for a command whose FILE was left out. `what` describes them all."""
    if len(paths) == 1:
        return paths[0]
    if not paths:
        raise DiscussError(f"no discussion here {what}")
    names = "".join(f"\n  {workspace.name(path)}" for path in paths)
    raise DiscussError(f"more than one discussion {what}; name one:{names}")


def all_discussions(workspace: Workspace) -> list[Found]:
    return [found for folder in workspace.folders for found in discussions_in(folder)]


def discussions_in(folder: Path) -> list[Found]:
    if not folder.is_dir():
        return []
    return [Found(path) for path in markdown_files(folder) if is_discussion(path)]


def is_discussion(path: Path) -> bool:
    """Tell whether a file in `.discuss/` is a discussion, going by its name, history or text."""
    if path.is_symlink() or path.parent.is_symlink() or not path.is_file():
        return False
    if filenames.ends_in_date(path.name) or has_log(path):
        return True
    try:
        discussion = parse(files.read_text(path).text)
    except DiscussError:
        return False
    return bool(discussion.header.all("status") and (discussion.rounds or discussion.blank))


def matching_topic(part: str, known: list[Found]) -> list[Found]:
    """Find the discussions with exactly that topic.

    If there are none, find those whose file name contains `part`, or else those whose title does.
    Of several on one topic, an open one is meant.
    """
    topics = (part, filenames.slug(part))
    exact = [found for found in known if filenames.topic_of(found.path.name) in topics]
    if exact and "/" not in part:
        return _open_on_same_topic(exact, known) or exact

    wanted = comparable(part)
    in_name = []
    for found in known:
        name = comparable(found.path.name)
        if wanted in name or wanted.replace(" ", "-") in name:
            in_name.append(found)
    matches = in_name or [found for found in known if wanted in comparable(found.title)]
    if len(matches) > 1 and len({found.title for found in matches}) == 1:
        return [found for found in matches if found.is_open] or matches
    return matches


def _open_on_same_topic(exact: list[Found], known: list[Found]) -> list[Found]:
    """Find the open ones among a topic's discussions, or else its open numbered twins."""
    if still_open := [found for found in exact if found.is_open]:
        return still_open
    # A topic that is taken up again on the same day gets a number in its file's name.
    titles = {found.title for found in exact}
    stem = filenames.topic_of(exact[0].path.name)
    numbered = [found for found in known if found.path.name.startswith(stem)]
    return [found for found in numbered if found.title in titles and found.is_open]


def _only_open(workspace: Workspace) -> Path:
    """Find the one open discussion. It is an error if there are several or none."""
    known = all_discussions(workspace)
    still_open = [found for found in known if found.is_open]
    if len(still_open) == 1:
        return still_open[0].path
    if still_open:
        names = _list_of_names(workspace, still_open)
        raise DiscussError(f"several discussions are open; name one:{names}")
    message = f"no discussion is open here. {_HOW_TO_START}"
    if lost_discussions(workspace):
        message += " `discuss restore` brings back one that was deleted."
    if known:
        message += f" These have ended:{_list_of_names(workspace, known)}"
    raise DiscussError(message)


def _by_path(workspace: Workspace, given: Path, deleted_ok: bool) -> Path | None:
    if not given.suffix and len(given.parts) <= 1:
        return None  # a bare word is a topic
    for base in (workspace.start, workspace.root):
        path = base / given
        if path.is_dir():
            continue
        if os.path.lexists(path) or (deleted_ok and _can_be_restored(workspace, locate(path))):
            return locate(path)
    return None


def _can_be_restored(workspace: Workspace, path: Path) -> bool:
    if has_log(path) or path in from_removed_worktrees(workspace):
        return True
    return workspace.is_git and bool(
        revisions.read_blobs(workspace.root, "HEAD", [workspace.name(path)])
    )


def _by_topic(workspace: Workspace, part: str, deleted_ok: bool) -> Path:
    """Find the one discussion whose topic matches `part`. It is an error if several or none do."""
    known = all_discussions(workspace)
    deleted = [Found(path, is_deleted=True) for path in deleted_discussions(workspace)]
    matches = matching_topic(part, known + deleted if deleted_ok else known)
    if len(matches) == 1:
        return matches[0].path
    if matches:
        names = _list_of_names(workspace, matches)
        raise DiscussError(f"'{part}' matches several discussions; name one:{names}")
    if gone := matching_topic(Path(part).name, deleted):
        name = workspace.name(gone[0].path)
        if gone[0].path not in lost_discussions(workspace):
            raise DiscussError(f"{name} is not in this checkout; switch to a branch that has it")
        raise DiscussError(f"{name} was deleted; `discuss restore` with that path brings it back")
    hint = f"There are:{_list_of_names(workspace, known)}" if known else _HOW_TO_START
    raise DiscussError(f"no discussion is named '{part}'. {hint}")


def _require_discussion(workspace: Workspace, path: Path) -> None:
    """Refuse a file that is no discussion by its name, its history, its text or its commit."""
    if (
        filenames.ends_in_date(path.name)
        or has_log(path)
        or path in from_removed_worktrees(workspace)
    ):
        return
    name = workspace.name(path)
    if os.path.lexists(path) and _looks_like_discussion(path, files.read_bytes(path)):
        return
    # A tracked discussion may have been wiped.
    committed = revisions.read_blobs(workspace.root, "HEAD", [name]) if workspace.is_git else {}
    if name in committed and _looks_like_discussion(path, committed[name]):
        return
    raise DiscussError(
        f"{name} is not a discussion: it has no discussion's header and no round. "
        "`discuss status` lists the discussions here."
    )


def _looks_like_discussion(path: Path, content: bytes) -> bool:
    """Tell whether a text is a discussion, even one with errors that the command will report."""
    with files.errors_at(path):
        discussion = parse(files.decode(content, path).text)
    header = discussion.header
    has_rounds = bool(discussion.rounds or discussion.blank)
    if header.all("status") and (has_rounds or header.all("participants")):
        return True
    return has_rounds and path.suffix.lower() == ".md"  # in code, `# Round 1` is a comment


def _list_of_names(workspace: Workspace, discussions: Iterable[Found]) -> str:
    return "".join(f"\n  {workspace.name(found.path)}" for found in discussions)
