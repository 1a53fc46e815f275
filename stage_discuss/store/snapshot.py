"""One discussion as it was read: its file, its parsed text, its history and its commit."""

import dataclasses
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.rules.check import LintResult
from stage_discuss.store import files
from stage_discuss.store.checks import lint_snapshot
from stage_discuss.store.history.replay import History
from stage_discuss.store.settings import Settings
from stage_discuss.store.workspace import Workspace


@dataclasses.dataclass(eq=False, repr=False)
class Snapshot:
    """It never changes. An edit gives a new one, which `transaction.save` writes."""

    workspace: Workspace
    path: Path
    name: str  # the path from the repository root
    raw: bytes | None  # None when the file does not exist
    file: files.Text
    discussion: Discussion
    history: History
    committed: bytes | None  # the file's content at HEAD, when git tracks it
    base: str | None = None  # set when `committed` is from where HEAD left this ref
    similar_deleted: Sequence[Path] = ()  # any of these may be its old name

    @classmethod
    def from_bytes(
        cls,
        workspace: Workspace,
        path: Path,
        raw: bytes | None,
        history: History,
        committed: bytes | None = None,
        base: str | None = None,
    ) -> "Snapshot":
        name = workspace.name(path)
        file = files.decode(raw or b"", name)
        with files.errors_at(name):
            discussion = parse(file.text)
        return cls(workspace, path, name, raw, file, discussion, history, committed, base)

    @property
    def settings(self) -> Settings:
        return self.workspace.settings

    @cached_property
    def lint(self) -> LintResult:
        return lint_snapshot(self)

    def with_text(self, text: str) -> "Snapshot":
        if "\0" in text:
            raise DiscussError(
                f"the text for {self.name} has a NUL character, which a discussion cannot hold; "
                "remove it, and try again"
            )
        encoding = self.file.encoding
        if not self.raw and self.history.head:
            encoding = self.history.head.encoding
        file = files.Text(text, encoding)
        raw = file.encode()
        with files.errors_at(self.name):
            limits.check_size(len(raw))
        if text == self.file.text:
            return dataclasses.replace(self, raw=raw, file=file)
        return self.from_bytes(
            self.workspace, self.path, raw, self.history, self.committed, self.base
        )

    def with_edits(self, *edits: Edit) -> "Snapshot":
        return self.with_text(apply_edits(self.file.text, edits))

    def with_history(self, history: History) -> "Snapshot":
        return dataclasses.replace(self, history=history)
