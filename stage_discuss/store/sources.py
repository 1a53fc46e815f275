"""The files that citations point to.

A citation is a model's text. It resolves only to a text file that git does not ignore, inside
the repository and behind no symlink.
"""

import os
import posixpath
from collections.abc import Iterable, Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest, plural, split_lines
from stage_discuss.protocol.citations import Citation
from stage_discuss.store import files
from stage_discuss.store.workspace import Workspace, component_of

# `example.com:8080` and `cache.get:3` look like citations too, so only these count as missing.
_SOURCE_ENDINGS = (
    "c cc cfg cpp cs css go h hpp html ini java js json jsx kt lua md mjs php py pyi rb rs rst "
    "scala sh sql swift tf toml ts tsx txt vue xml yaml yml"
)


class _Index:
    def __init__(self, workspace: Workspace) -> None:
        self.lines: dict[str, list[str] | None] = {}
        self.by_name: dict[str, list[str]] = {}
        for name in workspace.sources:
            self.by_name.setdefault(name.rpartition("/")[2], []).append(name)


_INDEXES: WeakKeyDictionary[Workspace, _Index] = WeakKeyDictionary()


class Sources:
    """Resolves the citations of one discussion."""

    def __init__(self, workspace: Workspace, discussion: Path) -> None:
        self.workspace = workspace
        self.component = component_of(discussion)
        self._prefix = f"{workspace.name(self.component)}/".removeprefix("./")
        self._matches: dict[str, list[str]] = {}

    @property
    def _index(self) -> _Index:
        if self.workspace not in _INDEXES:
            _INDEXES[self.workspace] = _Index(self.workspace)
        return _INDEXES[self.workspace]

    def matches(self, cited: str) -> list[str]:
        """The files that a path may mean: those in the component, and the exact one."""
        if cited not in self._matches:
            path = posixpath.normpath(cited)
            named = self._index.by_name.get(path.rpartition("/")[2], [])
            found = [name for name in named if f"/{name}".endswith(f"/{path}")]
            near = [name for name in found if name.startswith(self._prefix) or name == path]
            exact = [name for name in found if name == self._prefix + path]
            self._matches[cited] = exact or near or found
        return self._matches[cited]

    def resolve(self, cited: str) -> str | None:
        """The one readable file that a path means, from the root."""
        found = self.matches(cited)
        return found[0] if len(found) == 1 and self.lines(found[0]) is not None else None

    def lines(self, name: str) -> list[str] | None:
        if name not in self._index.lines:
            path = self.workspace.root / name
            try:
                allowed = files.is_plainly_inside(path, self.workspace.root)
                self._index.lines[name] = (
                    split_lines(files.read_text(path).text) if allowed else None
                )
            except DiscussError:
                self._index.lines[name] = None
        return self._index.lines[name]

    def excerpt(self, citation: Citation) -> list[str] | None:
        name = self.resolve(citation.path)
        lines = self.lines(name) if name else None
        return None if lines is None else lines[max(citation.first, 1) - 1 : citation.last]

    def marks(self, citations: Iterable[Citation]) -> dict[str, str]:
        """A digest of each citation's lines as they are now, to tell later whether they changed."""
        unique = {str(citation): citation for citation in citations}
        excerpts = ((name, self.excerpt(citation)) for name, citation in unique.items())
        return {name: digest("\n".join(lines))[:16] for name, lines in excerpts if lines}

    def broken(self, citations: Iterable[Citation]) -> Iterator[tuple[int, str]]:
        """Where a citation surely points at nothing, and what is wrong."""
        for citation in dict.fromkeys(citations):
            name = self.resolve(citation.path)
            count = len(self.lines(name) or ()) if name else 0
            if name and not 1 <= citation.first <= citation.last <= count:
                yield (
                    citation.line,
                    f"{citation} is cited, but {name} has {plural(count, 'line')}.",
                )
            elif not name and self._is_missing(citation.path):
                yield citation.line, f"{citation} is cited, but there is no such file."

    def _is_missing(self, cited: str) -> bool:
        if cited.startswith("/") or ".." in cited or "." not in cited:
            return False
        if cited.rpartition(".")[2].lower() not in _SOURCE_ENDINGS.split():
            return False
        found = [self.workspace.root / name for name in self.matches(cited)]
        found += [base / cited for base in (self.workspace.root, self.component)]
        found.append(self.component / ".discuss" / cited)
        return not any(map(os.path.lexists, found))  # it may exist, ignored or ambiguous
