"""One discussion as it was read: its file, its history and its commit."""

import dataclasses
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import Edit, apply_edits, digest
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.parse import parse
from stage_discuss.protocol.participants import Participant
from stage_discuss.sealing.baseline import (
    Baseline,
    Violation,
    find_violations,
    fingerprint,
)
from stage_discuss.sealing.commits import choose_baseline
from stage_discuss.sealing.conflict import Conflict
from stage_discuss.sealing.deleted import has_log
from stage_discuss.store import files, revisions
from stage_discuss.store.history import History
from stage_discuss.store.resources import Mode, load_mode
from stage_discuss.store.revisions import Commits
from stage_discuss.store.settings import Settings
from stage_discuss.store.workspace import Workspace, is_managed


@dataclasses.dataclass(eq=False, repr=False)
class Snapshot:
    """A discussion's file, parsed text, history and commit, as they were read.

    It never changes. An edit gives a new one, which `transaction.save` writes.
    """

    workspace: Workspace
    path: Path
    name: str  # the path from the repository root
    raw: bytes | None  # None when the file does not exist
    file: files.Text
    discussion: Discussion
    history: History
    committed: bytes | None  # the file's content at HEAD, when git tracks it
    base: str | None = None  # the `--base` ref; `committed` is read at its merge base
    similar_deleted: Sequence[Path] = ()  # any of these may be its old name
    unmasked: Discussion | None = None  # set when `discussion` has its secrets masked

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

    @property
    def mode(self) -> Mode:
        return load_mode(self.settings, self.discussion.header.mode.name)

    def round_digest(self, position: int) -> str:
        """Return the digest under which the history knows a round."""
        return fingerprint((self.unmasked or self.discussion).rounds[position - 1].text)

    def dealt_role(self, who: Participant) -> str | None:
        """Return someone's role, as the mode deals them out in the participants' order."""
        roles = self.mode.roles
        if not roles:
            return None
        index = [*self.discussion.participants, who].index(who)
        return roles[index % len(roles)]

    @property
    def required_sections(self) -> Sequence[str]:
        """List the sections that its mode requires.

        Empty if the mode cannot be loaded; `lint` reports that.
        """
        try:
            return self.mode.sections
        except DiscussError:
            return ()

    @cached_property
    def baseline(self) -> Baseline:
        return choose_baseline(self)

    @cached_property
    def violations(self) -> list[Violation]:
        return find_violations(self.discussion, self.baseline)

    @property
    def conflict(self) -> Conflict | None:
        return self.baseline.conflict(self.discussion)

    @property
    def sealed_count(self) -> int:
        return self.baseline.sealed_count(self.discussion)

    @property
    def unsealed(self) -> Round | None:
        """Return the last round, while it is not sealed."""
        rounds = self.discussion.rounds
        return rounds[-1] if self.sealed_count < len(rounds) else None

    def with_text(self, text: str) -> "Snapshot":
        """Make a snapshot with another text, in the same encoding. Nothing is written."""
        if "\0" in text:
            raise DiscussError(
                f"the text for {self.name} has a NUL character, which a discussion cannot hold; "
                "remove it, and try again"
            )
        encoding = self.file.encoding
        if not self.raw and self.history.head:
            encoding = self.history.head.encoding
        raw = files.Text(text, encoding).encode()
        file = files.decode(raw, self.name)
        discussion = self.discussion
        with files.errors_at(self.name):
            limits.check_size(len(raw))
            if file.text != discussion.text:
                discussion = parse(file.text, earlier=discussion)
        return dataclasses.replace(self, raw=raw, file=file, discussion=discussion)

    def with_edits(self, *edits: Edit) -> "Snapshot":
        return self.with_text(apply_edits(self.file.text, edits))

    def with_history(self, history: History) -> "Snapshot":
        return dataclasses.replace(self, history=history)


class Unreadable(DiscussError):
    """The file is not text, or is past a limit."""


def read_snapshot(
    path: Path,
    *,
    workspace: Workspace | None = None,
    commits: Commits | None = None,
    deleted_ok: bool = False,
) -> Snapshot:
    """Read a discussion, and write nothing."""
    workspace = workspace or Workspace.of(path)
    name = workspace.name(path)
    if commits is None and workspace.is_git:
        commits = Commits(revisions.read_blobs(workspace.root, "HEAD", [name]))
    committed = commits.get(name) if commits else None
    workspace.notice_if_git_fails()

    raw = None
    try:
        if path.exists() or not deleted_ok:
            raw = files.read_bytes(path)
        history = History(path, digest(raw or b""))
        base = commits.base if commits is not None else None
        return Snapshot.from_bytes(workspace, path, raw, history, committed, base)
    except DiscussError as error:
        if not path.is_file() or not os.access(path, os.R_OK):
            raise
        advice = ""
        if is_managed(path) and (committed or has_log(path)):
            advice = f". Or run `discuss restore {shell_word(name)}`, for the recorded rounds."
        raise Unreadable(f"{error}{advice}") from None
