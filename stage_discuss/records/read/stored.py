"""A record as it is stored, in a file or a section, and finding the one a discussion links to."""

from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import join_lines, split_lines
from stage_discuss.protocol.header import first_link
from stage_discuss.records.read.document import Document, anchor_of
from stage_discuss.records.read.markup import MARKUPS
from stage_discuss.records.read.naming import read_name
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace, linked_path


class StoredRecord(NamedTuple):
    """Where a record is: a file, or one section of a file."""

    path: Path
    anchor: str = ""  # set for a section of a longer file

    def name(self, workspace: Workspace) -> str:
        """Return its path from the root, with its anchor if it has one."""
        name = workspace.name(self.path)
        return f"{name}#{self.anchor}" if self.anchor else name

    @property
    def short_name(self) -> str:
        """The text that any link to its file contains."""
        record = read_name(self.path)
        if record and record.naming.inner_stem:
            return f"{record.stem}/"
        return self.path.stem

    def within(self, whole: Document) -> Document | None:
        """Return the record from its parsed file; None when its section is gone."""
        if not self.anchor:
            return whole
        matches = [each for each in whole.headings if anchor_of(each.title) == self.anchor]
        return whole.section(matches[-1]) if matches else None

    def text(self) -> str:
        """Return the record as it is written; empty when it is gone."""
        record = self.read()
        if record is None:
            return ""
        lines = split_lines(files.read_text(self.path).text)
        return join_lines(lines[record.start : record.end] if self.anchor else lines)

    def read(self) -> Document | None:
        """Parse the record. Return None when it is gone or cannot be read."""
        try:
            return self.within(Document.read(self.path))
        except DiscussError:
            return None


def recorded_decision(snapshot: Snapshot) -> str:
    """Return the decision of a settled discussion; empty when it is not found."""
    stored = linked_record(snapshot, snapshot.discussion.header.record)
    record = stored.read() if stored else None
    if record is None:
        return ""
    if record.within and not record.decision:
        return record.text_under(record.within)
    return record.decision


def earlier_record(snapshot: Snapshot) -> StoredRecord | None:
    """Return the record from before the discussion was reopened; None once it is deleted."""
    stored = linked_record(snapshot, earlier_link(snapshot))
    return stored if stored and stored.read() else None


def earlier_link(snapshot: Snapshot) -> str:
    """Return the link to the record from before the last reopening; empty if there is none."""
    fields = snapshot.discussion.header.all("earlier record")
    return first_link(fields[-1].value) if fields else ""


def linked_record(snapshot: Snapshot, link: str) -> StoredRecord | None:
    """Find the record that a link in the discussion names.

    The link may be a model's text, so it reaches only what a citation could.
    """
    workspace = snapshot.workspace
    path = linked_path(workspace, snapshot.path, link)
    if path is None or path.suffix.lower() not in MARKUPS:
        return None
    if not files.is_inside(path, workspace.root):
        return None
    if workspace.name(path) not in workspace.source_files:
        return None
    return StoredRecord(path, unquote(link.partition("#")[2]))
