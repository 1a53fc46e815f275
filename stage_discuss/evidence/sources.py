"""The files that citations point to.

A citation is a model's text. It resolves only to a text file that git does not ignore, inside
the repository and behind no symlink. Its lines may be shown only if git tracks it, too.
"""

import posixpath
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest, split_lines
from stage_discuss.protocol.citations import Citation
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace, component_of


class Sources:
    """Resolves the citations of one discussion."""

    def __init__(self, workspace: Workspace, discussion: Path) -> None:
        self.workspace = workspace
        self.component = component_of(discussion)
        self._component_prefix = f"{workspace.name(self.component)}/".removeprefix("./")
        self._matches: dict[str, list[str]] = {}

    def matches(self, cited: str) -> list[str]:
        """The files that a cited path may mean, from the root."""
        if cited not in self._matches:
            found = self._find(posixpath.normpath(cited))
            if not found and " " in cited:  # as in `Traceback in a.py:3`
                found = self.matches(cited.partition(" ")[2])
            self._matches[cited] = found
        return self._matches[cited]

    def _find(self, path: str) -> list[str]:
        same_name = _index_of(self.workspace).by_base_name.get(posixpath.basename(path), [])
        if self.inside(path) != path:
            return [name for name in same_name if name == self.inside(path)]
        found = [name for name in same_name if f"/{name}".endswith(f"/{path}")]
        from_component = self._component_prefix + path
        if from_component in found:
            return [from_component]
        near = [name for name in found if name.startswith(self._component_prefix) or name == path]
        return near or found

    def inside(self, cited: str) -> str:
        """Make an absolute path into the repository relative to its root; leave any other."""
        return cited.removeprefix(f"{self.workspace.root.as_posix()}/")

    def resolve(self, cited: str) -> str | None:
        """The one readable file that a cited path means."""
        found = self.matches(cited)
        if len(found) == 1 and self.lines(found[0]) is not None:
            return found[0]
        return None

    def lines(self, name: str) -> list[str] | None:
        """A file's lines; None when it may not, or cannot, be read."""
        return _index_of(self.workspace).lines(name)

    def cited_lines(self, citation: Citation) -> list[str]:
        """The lines that a citation points to; none when it does not resolve."""
        name = self.resolve(citation.path)
        if name is None:
            return []
        lines = self.lines(name) or []
        return lines[max(citation.first, 1) - 1 : citation.last]

    def digests(self, citations: Iterable[Citation]) -> dict[str, str]:
        """A digest of each citation's lines as they are now, to tell later whether they changed."""
        digests = {}
        for label, citation in {str(citation): citation for citation in citations}.items():
            if lines := self.cited_lines(citation):
                digests[label] = lines_digest(lines)
        return digests


def lines_digest(lines: Iterable[str]) -> str:
    return digest("\n".join(lines))[:16]


class _Index:
    """A workspace's files by their base name, and the lines of those that were read."""

    def __init__(self, workspace: Workspace) -> None:
        self.root = workspace.root
        self.by_base_name: dict[str, list[str]] = {}
        for name in workspace.citable_files:
            self.by_base_name.setdefault(posixpath.basename(name), []).append(name)
        self._lines: dict[str, list[str] | None] = {}

    def lines(self, name: str) -> list[str] | None:
        if name not in self._lines:
            self._lines[name] = self._read(self.root / name)
        return self._lines[name]

    def _read(self, path: Path) -> list[str] | None:
        if not files.is_inside(path, self.root):
            return None
        try:
            return split_lines(files.decode(files.read_bytes(path), path, "replace").text)
        except DiscussError:
            return None


@lru_cache(maxsize=1)  # the discussions of one operation share it
def _index_of(workspace: Workspace) -> _Index:
    return _Index(workspace)
