"""The earlier records that a new one supersedes or amends: finding them, and linking both ways."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.records.conventions.header import Links
from stage_discuss.records.plan import Changes, Request
from stage_discuss.records.read.catalogue import Catalogue
from stage_discuss.records.read.document import Document, as_markdown
from stage_discuss.records.read.markup import MARKER_WORDS
from stage_discuss.records.read.naming import SUFFIXES, RecordFile
from stage_discuss.records.read.stored import StoredRecord, earlier_record
from stage_discuss.records.targets.link_back import (
    Successor,
    can_change_status,
    is_superseded,
    link_to,
    with_amendment,
    with_successor,
)
from stage_discuss.store import files, git
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace


class UnclearChoice(DiscussError):
    """A name fits no record, or several."""

    def __init__(self, wanted: str, names: Sequence[str], fits_several: bool) -> None:
        problem = "fits several records" if fits_several else "is no record here"
        choices = ", ".join(names[-20:]) or "none"
        super().__init__(f"{wanted} {problem}; give one of these by name: {choices}")


class Earlier(NamedTuple):
    """The records that a new one supersedes, and those that it amends."""

    superseded: Sequence[StoredRecord] = ()
    amended: Sequence[StoredRecord] = ()

    def links(self, page: Path) -> Links:
        """Return the links to them from `page`."""
        return Links(_links_to(self.superseded, page), _links_to(self.amended, page))

    def link_back(self, changes: Changes, successor: Successor) -> list[str]:
        """Add their links to the new record. Return a remark for each status left to the user."""
        remarks = []
        for old in self.superseded:
            changes.edit(old.path, partial(with_successor, old=old, successor=successor))
            record = old.read()
            if record and not can_change_status(record) and record.status != "superseded":
                remarks.append(
                    f"The status of {old.path.name} is left to you, since it is not one plain "
                    "status word. That record only gets the link."
                )
        for old in self.amended:
            changes.edit(old.path, partial(with_amendment, old=old, successor=successor))
        return remarks

    @property
    def records(self) -> list[StoredRecord]:
        return [*self.superseded, *self.amended]


def find_earlier(
    snapshot: Snapshot, request: Request, pick: Callable[[str], StoredRecord], new_path: Path
) -> Earlier:
    """Find the records that the options name. Reopening supersedes the discussion's own too."""

    def named(option: str, names: Sequence[str]) -> list[StoredRecord]:
        try:
            return [find_named(snapshot, name, pick) for name in names]
        except UnclearChoice as error:
            raise DiscussError(f"{option} {error}") from None

    superseded = named("--supersedes", request.supersedes)
    amended = named("--amends", request.amends)
    if both := set(superseded) & set(amended):
        name = both.pop().name(snapshot.workspace)
        raise DiscussError(f"{name} is named by both --supersedes and --amends; leave one out")
    superseded += [old for old in _own_record(snapshot, request, new_path) if old not in amended]
    return Earlier(list(dict.fromkeys(superseded)), list(dict.fromkeys(amended)))


def find_named(
    snapshot: Snapshot, wanted: str, pick: Callable[[str], StoredRecord]
) -> StoredRecord:
    """Find the record at a path as `why` prints it, wherever that is; or else with `pick`."""
    workspace = snapshot.workspace
    if (workspace.root / wanted.partition("#")[0]).suffix.lower() in SUFFIXES:
        for decision in Catalogue(workspace).decisions:
            if decision.location == wanted.removeprefix("./"):
                return StoredRecord(workspace.root / decision.name, wanted.partition("#")[2])
    return pick(wanted)


def pick(wanted: str, records: Sequence[RecordFile]) -> RecordFile:
    """Find the one record with a number (`4`, `ADR-0004`), a file name or a path."""
    parts = Path(wanted).parts
    name = Path(wanted).name
    found = [
        each for each in records if name == each.stem or each.path.parts[-len(parts) :] == parts
    ]
    if not found and (digits := re.fullmatch(r"[A-Za-z_ -]*(\d{1,9})", wanted)):
        found = [each for each in records if each.number == int(digits[1])]
    if not found and name.isdigit():
        found = [each for each in records if each.stem.startswith(f"{name}-")]
    elif not found:
        found = [each for each in records if name in each.stem]
    if len(found) != 1:
        names = [each.stem + each.path.suffix for each in found or records]
        raise UnclearChoice(wanted, names, fits_several=bool(found))
    return found[0]


def _own_record(snapshot: Snapshot, request: Request, new_path: Path) -> list[StoredRecord]:
    """Return the record from before the discussion was reopened, unless something else ended it."""
    stored = earlier_record(snapshot) if request.status == "accepted" else None
    record = stored.read() if stored else None
    if stored is None or record is None or stored == StoredRecord(new_path):
        return []
    is_whole_document = not stored.anchor and not record.looks_like_a_record
    if is_whole_document and MARKER_WORDS not in record.text:
        return []
    is_ours_unfinished = new_path.stem in stored.text()
    if is_superseded(record) and not is_ours_unfinished:
        return []
    return [stored]


def advice_on_own_record(snapshot: Snapshot) -> list[str]:
    """Advise deleting the discussion's earlier record if it is only proposed, or uncommitted.

    A record that nobody relies on yet is better replaced than superseded.
    """
    stored = earlier_record(snapshot)
    record = stored.read() if stored else None
    if stored is None or record is None:
        return []
    if record.status == "proposed":
        state = "is still proposed"
    elif snapshot.workspace.is_git and not _is_committed(snapshot.workspace, stored):
        state = "was never committed"
    else:
        return []
    return [
        f"the earlier record, {stored.name(snapshot.workspace)}, {state}. "
        "For one clean record, delete it first, with any row that it has in an index"
    ]


def _is_committed(workspace: Workspace, stored: StoredRecord) -> bool:
    name = workspace.name(stored.path)
    content = git.read_blobs(workspace.root, "HEAD", [name]).get(name)
    if content is None:
        return False
    text = as_markdown(files.decode(content, name).text, stored.path.suffix)
    return stored.within(Document(text)) is not None


def _links_to(olds: Sequence[StoredRecord], page: Path) -> list[str]:
    links = []
    for old in olds:
        record = old.read()
        links.append(link_to(old, record.title if record and record.title else old.path.stem, page))
    return links
