"""Which discussion a command means."""

import contextlib
import os
from pathlib import Path
from shlex import quote
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import comparable, split_lines
from stage_discuss.protocol import filenames
from stage_discuss.protocol.header import first_link
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.store import files, git
from stage_discuss.store.workspace import Workspace, locate, log_path, markdown_files, record_path

FileArgument = str | Path | None

_HEAD_LINES = 250


class Found(NamedTuple):
    path: Path
    title: str
    is_open: bool
    parent: str = ""  # the link in its `Branched from` line


def glance(path: Path) -> Found | None:
    """A file's title and status; None for a file beside the discussions that is not one."""
    if path.is_symlink() or path.parent.is_symlink() or not path.is_file():
        return None
    known = filenames.ends_in_date(path.name) or os.path.exists(log_path(path))
    try:
        text = files.read_text(path).text
        discussion = parse("\n".join(split_lines(text)[:_HEAD_LINES]) if known else text)
    except DiscussError:
        return Found(path, "", True) if known else None  # reading it properly names the cause
    if known or (discussion.header.all("status") and (discussion.rounds or discussion.blank)):
        parent = first_link(discussion.header.get("branched from"))
        return Found(path, discussion.header.title, discussion.is_open, parent)
    return None


def in_folder(folder: Path) -> list[Found]:
    return list(filter(None, map(glance, markdown_files(folder)))) if folder.is_dir() else []


def discussions(workspace: Workspace) -> list[Found]:
    return [found for folder in workspace.folders for found in in_folder(folder)]


def branches_of(workspace: Workspace, path: Path) -> list[Path]:
    others = (other for other in markdown_files(path.parent) if other.is_file())
    marked = (glance(other) for other in others if b"ranched" in _start_of(other))
    return [f.path for f in marked if f and record_path(workspace, f.path, f.parent) == path]


def _start_of(path: Path) -> bytes:
    with contextlib.suppress(OSError), path.open("rb") as file:
        return file.read(20_000).replace(b"\0", b"")  # UTF-16 has a zero beside each letter
    return b""


def find(file: FileArgument, *, deleted_ok: bool = False) -> Path:
    """A path, or a unique part of a topic; left out, the only open discussion."""
    workspace = Workspace()
    if not file:
        return _only_open(workspace)
    is_path = Path(file).suffix or len(Path(file).parts) > 1
    for base in (workspace.start, workspace.root) if is_path else ():
        path = base / file
        if os.path.lexists(path) and not path.is_dir():
            return locate(path)
        if deleted_ok and not path.is_dir() and _is_recoverable(workspace, locate(path)):
            return locate(path)
    known = discussions(workspace)
    deleted = [Found(path, "", False) for path in workspace.deleted]
    matches = matching(str(file), known + deleted if deleted_ok else known)
    if len(matches) == 1:
        return matches[0].path
    if matches:
        raise DiscussError(f"{str(file)!r} fits several; name one:{_listed(workspace, matches)}")
    if gone := matching(Path(file).name, deleted):
        name = workspace.name(gone[0].path)
        raise DiscussError(f"{name} was deleted; `discuss restore` with that path brings it back")
    hint = f"There are:{_listed(workspace, known)}" if known else "`discuss new TOPIC` starts one."
    raise DiscussError(f"no discussion is named {str(file)!r}. {hint}")


def handle(workspace: Workspace, path: Path) -> str:
    """The shortest FILE for a command line that means this discussion, quoted for a shell."""
    topic = filenames.topic_of(path.name)
    known = [other for folder in workspace.folders for other in markdown_files(folder)]
    same = [
        p
        for p in known + workspace.deleted
        if topic in p.name.lower() and filenames.topic_of(p.name) == topic
    ]
    return (
        topic if same == [path] and topic == filenames.slug(topic) else quote(workspace.name(path))
    )


def _is_recoverable(workspace: Workspace, path: Path) -> bool:
    committed = workspace.is_git and git.blobs(workspace.root, "HEAD", [workspace.name(path)])
    return bool(committed) or os.path.exists(log_path(path))


def _only_open(workspace: Workspace) -> Path:
    known = discussions(workspace)
    open_ = [found for found in known if found.is_open]
    if len(open_) == 1:
        return open_[0].path
    if open_:
        raise DiscussError(f"several discussions are open; name one:{_listed(workspace, open_)}")
    ended = f" These have ended:{_listed(workspace, known)}" if known else ""
    raise DiscussError(f"no discussion is open here; `discuss new TOPIC` starts one.{ended}")


def matching(part: str, known: list[Found]) -> list[Found]:
    slug = filenames.slug(part)
    exact = [found for found in known if filenames.topic_of(found.path.name) in (slug, part)]
    if exact and "/" not in part:
        return [found for found in exact if found.is_open] or exact
    parts = {comparable(part), comparable(part).replace(" ", "-")}
    named = [found for found in known if any(p in comparable(found.path.name) for p in parts)]
    return named or [found for found in known if comparable(part) in comparable(found.title)]


def _listed(workspace: Workspace, known: list[Found]) -> str:
    return "".join(f"\n  {workspace.name(found.path)}" for found in known)
