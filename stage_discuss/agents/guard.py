"""Noticing that an agent wrote to the work tree. It detects; it is no sandbox."""

import contextlib
import os
from pathlib import Path

from stage_discuss.markdown.text import digest
from stage_discuss.store import files, git
from stage_discuss.store.history.replay import History
from stage_discuss.store.locks import locked
from stage_discuss.store.workspace import Workspace, markdown_files


class Guard:
    """The files that git does not ignore, HEAD, and the discussions, as they were when made."""

    def __init__(self, root: Path, discussion: Path) -> None:
        self.root, self.discussion = root, discussion
        self.before = self._snapshot()

    def _snapshot(self) -> dict[str, object]:
        workspace = Workspace(self.root)
        ours = set()
        for stream in (1, 2):  # `discuss run > log` changes a file too
            with contextlib.suppress(OSError):
                ours.add(os.fstat(stream)[1:3])
        found: dict[str, object] = {"HEAD": git.head(self.root) if workspace.is_git else ""}
        for name in workspace.sources:
            with contextlib.suppress(OSError):
                status = os.lstat(os.path.join(self.root, name))
                if status[1:3] not in ours:
                    found[name] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        beside = markdown_files(self.discussion.parent) if self.discussion.parent.is_dir() else []
        for path in beside:
            if path.is_file() and path.name != "SKILL.md":
                found[workspace.name(path)] = digest(files.current(path) or b"")
        return found

    def changes(self) -> list[str]:
        """What has changed, other than through a `discuss` command."""
        with locked(self.discussion.parent):
            now = self._snapshot()
            names = sorted(
                n for n in now.keys() | self.before.keys() if now.get(n) != self.before.get(n)
            )
            return [name for name in names if not self._is_ours(name, now.get(name))]

    def _is_ours(self, name: str, now: object) -> bool:
        return (
            isinstance(now, str)
            and name != "HEAD"
            and History(self.root / name, now).last_written == now
        )
