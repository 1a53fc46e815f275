"""Noticing that an agent wrote to the work tree. This only detects it; it is not a sandbox."""

import contextlib
import os
from collections.abc import Collection
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest
from stage_discuss.protocol.participants import Participant
from stage_discuss.store import files, git
from stage_discuss.store.history import History
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import Workspace, locked, markdown_files


class _Tree(NamedTuple):
    head: str
    stamps: dict[str, tuple[int, int, int]]  # the size and times of each file
    discussions: dict[str, str]  # the digest of each


class Guard:
    """Remembers HEAD, the files that git does not ignore, and the discussions, to compare later.

    `writers` may each append a round of their own to this discussion.
    """

    def __init__(self, snapshot: Snapshot, writers: Collection[Participant] = ()) -> None:
        self.snapshot = snapshot
        self.writers = writers
        self.root = snapshot.workspace.root
        self.folder = snapshot.path.parent
        self.before = self._read_tree()

    def changes(self) -> list[str]:
        """What has changed since, other than through a `discuss` command."""
        with locked(self.folder):
            before, now = self.before, self._read_tree()
            changed = {name for name, _ in before.stamps.items() ^ now.stamps.items()}
            changed |= {name for name, _ in before.discussions.items() ^ now.discussions.items()}
            if before.head != now.head:
                changed.add("HEAD")
            if self.snapshot.name in changed and self._has_only_their_rounds():
                changed.remove(self.snapshot.name)
            return sorted(name for name in changed if not self._was_written_by_us(name, now))

    def _has_only_their_rounds(self) -> bool:
        """Whether the discussion has only gained rounds, at most one by each of `writers`."""
        before = self.snapshot.discussion
        try:
            now = read_snapshot(self.snapshot.path).discussion
        except DiscussError:
            return False
        kept, added = now.rounds[: len(before.rounds)], now.rounds[len(before.rounds) :]
        is_same_above = [each.text for each in kept] == [each.text for each in before.rounds]
        signers = {round_.signer for round_ in added}
        if now.head != before.head or not is_same_above or len(signers) != len(added):
            return False
        return bool(signers) and signers.issubset(self.writers)

    def _was_written_by_us(self, name: str, now: _Tree) -> bool:
        current = now.discussions.get(name)
        return current is not None and History(self.root / name, current).last_written == current

    def _read_tree(self) -> _Tree:
        workspace = Workspace(self.root)
        head = git.head(self.root) if workspace.is_git else ""
        discussions = self._discussion_digests(workspace)
        own_output = _output_files()  # `discuss run > log` changes a file too
        stamps = {}
        for name in workspace.source_files:
            with contextlib.suppress(OSError):
                status = os.lstat(os.path.join(self.root, name))
                if (status.st_dev, status.st_ino) not in own_output and name not in discussions:
                    stamps[name] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return _Tree(head, stamps, discussions)

    def _discussion_digests(self, workspace: Workspace) -> dict[str, str]:
        if not self.folder.is_dir():
            return {}
        return {
            workspace.name(path): digest(files.read_if_exists(path) or b"")
            for path in markdown_files(self.folder)
            if path.is_file() and path.name != "SKILL.md"
        }


def _output_files() -> set[tuple[int, int]]:
    """The device and inode of this process's stdout and stderr."""
    found = set()
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            found.add((status.st_dev, status.st_ino))
    return found
