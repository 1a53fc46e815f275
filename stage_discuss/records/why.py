"""`why`: the recorded decisions that bear on some files, and those whose files are gone."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.view import View
from stage_discuss.markdown.text import comparable
from stage_discuss.records.catalogue import Catalogue
from stage_discuss.records.lineage import Lineage
from stage_discuss.records.markup import as_typed
from stage_discuss.records.mentions import FileIndex, Mention, mentions_in, mentions_of
from stage_discuss.records.record import Record
from stage_discuss.records.shown import name_of, show_record
from stage_discuss.store import files, revisions
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace

# A file that the decision itself does away with is gone because the decision was carried out.
_DOES_AWAY = r"(?i)\b(?:remov|delet|drop|retir|replac|deprecat|obsolet|no longer)"


class Lookup(NamedTuple):
    data: dict[str, Any]  # as `--json` prints it
    places: list[str]  # where the records were read
    unreadable: list[str]


def why(
    paths: Sequence[str | Path] = (), *, staged: bool = False, search: str = "", stale: bool = False
) -> dict[str, Any]:
    """Return what `discuss why --json` prints. With no paths, that is every decision in force."""
    return look_up(paths, staged=staged, search=search, stale=stale).data


def look_up(
    paths: Sequence[str | Path], *, staged: bool, search: str, stale: bool, view: View | None = None
) -> Lookup:
    """Find the decisions as `why` does, and also say where it looked and what it could not read.

    With a `view`, the answer is for a model, and has only what that shows.
    """
    workspace = Workspace()
    wanted = [_from_root(workspace, str(path)) for path in paths]
    if staged:
        wanted += revisions.staged_paths(workspace.root)
    with files.errors_at("a decision record"):
        catalogue = Catalogue(workspace)
        lineage = catalogue.lineage
        if wanted or staged:
            matches = bearing_on(catalogue, wanted)
        else:
            in_force = filter(lineage.is_in_force, catalogue.records)
            matches = {record: [] for record in _amendments_first(lineage, in_force)}
        if search:
            superseded = _superseded_records(catalogue, matches if wanted or staged else None)
            matches |= {record: [] for record in superseded}
        gone = _gone_files(catalogue, matches) if stale else {}
        records = []
        for record, names in matches.items():
            shown = _as_shown(record, view)
            is_withheld = view is not None and view.why_withheld(record.name)
            if search and not is_withheld and not _contains(shown, search):
                continue
            if not stale or gone.get(record):
                facts = {"matches": names, "stale": gone.get(record, [])}
                records.append(_describe(shown) | facts | _successors(record, lineage, view))
    places = (
        record.name if record.within or record.is_row else f"{record.folder}/"
        for record in catalogue.records
    )
    unreadable = list(catalogue.unreadable.values())
    return Lookup({"version": 1, "records": records}, list(dict.fromkeys(places)), unreadable)


def _superseded_records(catalogue: Catalogue, by: Container[Record] | None) -> Iterator[Record]:
    """Yield the superseded records. With `by`, only those that one of these now speaks for."""
    lineage = catalogue.lineage
    for record in catalogue.records:
        if lineage.is_in_force(record):
            continue
        is_superseded = record.status == "superseded" or lineage.successors(record)
        is_wanted = by is None or any(new in by for new in lineage.speaking_for(record))
        if is_superseded and is_wanted:
            yield record


def _as_shown(record: Record, view: View | None) -> Record:
    """Return a record as the view shows it. A withheld one has only a title that says so."""
    if view is None:
        return record
    title = f"# A record that is not shown, since {view.why_not_shown(record.name)}"
    return show_record(view, record) or Record(record.name, title, {})


def _describe(record: Record) -> dict[str, Any]:
    return {
        "path": record.location,
        "title": record.title,
        "status": record.shown_status,
        "date": record.date or None,
        "decision": record.decision,
        "todo": [todo.strip() for todo in re.findall(r"\bTODO:.*", record.text)],
    }


def _successors(record: Record, lineage: Lineage, view: View | None) -> dict[str, Any]:
    def locations(records: Iterable[Record]) -> list[str]:
        return [name_of(view, newer) if view else newer.location for newer in records]

    return {
        "in_force": lineage.is_in_force(record),
        "supersedes": locations(lineage.predecessors(record)),
        "superseded_by": locations([*lineage.successors(record), *lineage.superseded_by(record)]),
        "amended_by": locations(lineage.amended_by(record)),
    }


def successors_of_record(snapshot: Snapshot) -> list[str] | None:
    """Name what has superseded a settled discussion's record; None if that still holds."""
    catalogue = _catalogue_at(snapshot.workspace)
    try:
        with files.errors_at("a decision record"):
            linked = catalogue.linked(snapshot, snapshot.discussion.header.record)
            same = [
                record
                for record in catalogue.records
                if linked and record.location == linked.location
            ]
            successors = catalogue.lineage.successors(same[0]) if same else []
    except DiscussError:  # `discuss why` reports it
        return None
    if not successors and not (same and same[0].status == "superseded"):
        return None
    return [record.name for record in successors]


@lru_cache(maxsize=1)  # a list of discussions reads the records once
def _catalogue_at(workspace: Workspace) -> Catalogue:
    return Catalogue(workspace)


def _from_root(workspace: Workspace, given: str) -> str:
    """Spell a typed path from the root, without any line number. A folder ends in a slash."""
    if not os.path.lexists(given):
        given = re.sub(r"(?:[:#]L?\d++(?:[-–,]L?\d++)*+){1,2}:?$", "", given)
    path = Path(os.path.abspath(given))
    if not path.is_relative_to(workspace.root):
        path = Path(os.path.realpath(given))
    if not path.is_relative_to(workspace.root):
        raise DiscussError(f"{given} is outside {workspace.root}; run this in its repository")
    name = workspace.name(path)
    return f"{name}/" if path.is_dir() else name


def _contains(record: Record, search: str) -> bool:
    return any(
        comparable(search) in comparable(text) for text in (record.text, as_typed(record.text))
    )


def bearing_on(catalogue: Catalogue, wanted: Sequence[str]) -> dict[Record, list[str]]:
    """Map each record in force on some paths to those paths, the surest and newest first.

    `wanted` are files and folders from the root; a folder ends in a slash.
    """
    if not catalogue.records or not wanted:
        return {}
    workspace = catalogue.workspace
    index = FileIndex([*workspace.source_files, *(name for name in wanted if name[-1] != "/")])
    renamed = revisions.earlier_names(workspace.root, wanted) if workspace.is_git else {}
    earlier_index = FileIndex(renamed)

    def paths_meant(record: Record, mention: Mention) -> list[tuple[str, int]]:
        """Resolve a mention to today's paths, each with its rank. It may use a file's old name."""
        found = list(_resolve(record, mention, index))
        if not found and renamed:
            for path, rank in _resolve(record, mention, earlier_index):
                found += [(new, rank) for old, new in renamed.items() if _overlaps(path, old)]
        return found

    ranks: dict[Record, dict[str, int]] = defaultdict(dict)  # the lowest is the surest
    for record in catalogue.records:
        for mention in mentions_of(record):
            for path, rank in paths_meant(record, mention):
                for name in _narrower_of_overlaps(path, wanted):
                    for current in catalogue.lineage.speaking_for(record):
                        ranks[current][name] = min(rank, ranks[current].get(name, rank))
    newest_first = [record for record in reversed(catalogue.records) if record in ranks]
    surest_first = sorted(newest_first, key=lambda record: min(ranks[record].values()))
    ordered = _amendments_first(catalogue.lineage, surest_first)
    return {record: sorted(ranks[record]) for record in ordered}


def _resolve(record: Record, mention: Mention, index: FileIndex) -> Iterator[tuple[str, int]]:
    """Resolve a mention in a tree: from the root, the record's folder, or one above that."""
    parts = posixpath.dirname(record.name).split("/")
    bases = ["", *("/".join(parts[:count]) for count in range(len(parts), 0, -1))]
    return ((path, rank) for path, rank in index.resolve(mention, bases) if path != record.name)


def _overlaps(path: str, other: str) -> bool:
    """Tell whether two paths are the same, or one is a folder that holds the other."""
    if path == other or other == "./":
        return True
    return (path[-1] == "/" and other.startswith(path)) or (
        other[-1] == "/" and path.startswith(other)
    )


def _narrower_of_overlaps(path: str, others: Iterable[str]) -> list[str]:
    return [max(path, other, key=len) for other in others if _overlaps(path, other)]


def _amendments_first(lineage: Lineage, records: Iterable[Record]) -> list[Record]:
    """Put each amendment before the record that it amends."""
    waiting = dict.fromkeys(records, True)
    ordered = []

    def place(record: Record) -> None:
        if waiting.pop(record, False):
            for newer in reversed(lineage.amended_by(record)):
                place(newer)
            ordered.append(record)

    for record in list(waiting):
        place(record)
    return ordered


def paths_named_in(text: str, workspace: Workspace, component: str) -> list[str]:
    """Find the files and folders that a text, such as a discussion's context, names."""
    mentions = list(mentions_in(text))
    if not mentions:
        return []
    index = FileIndex(workspace.source_files)
    return [path for mention in mentions for path, _ in index.resolve(mention, [component, ""])]


def _gone_files(catalogue: Catalogue, records: Iterable[Record]) -> dict[Record, list[str]]:
    """Map each record to the files that it names which were there at its commit, and are gone."""
    root = catalogue.workspace.root
    now = FileIndex(filter(catalogue.exists, catalogue.workspace.source_files))
    renames = cache(partial(revisions.all_renames, root))
    tree_at = cache(lambda commit: FileIndex(revisions.paths_at(root, commit)))

    def lives_on(path: str, then: FileIndex) -> bool:
        """Tell whether a file, or any file of a folder, is still there, perhaps renamed."""
        if path.endswith("/"):
            return any(lives_on(name, then) for name in then.files if name.startswith(path))
        # Git misses a move that came with many edits, so a namesake that is new counts as one.
        namesakes = now.by_base_name.get(posixpath.basename(path), [])
        if len(namesakes) == 1 and namesakes[0] not in then.files:
            return True
        names = {path}
        for old, new in renames():
            if old in names:
                names.add(new)
        return not names.isdisjoint(now.files)

    gone = {}
    for record in records:
        missing = [
            mention for mention in mentions_of(record) if not any(_resolve(record, mention, now))
        ]
        if not missing or record.status == "proposed":
            continue
        line = record.within.start + 1 if record.within else None
        if commit := revisions.commit_that_added(root, record.name, line):
            then = tree_at(commit)
            named = [
                (path, mention)
                for mention in missing
                for path, _ in _resolve(record, mention, then)
            ]
            removed = {path for path, mention in named if re.search(_DOES_AWAY, mention.line)}
            paths = {path for path, _ in named} - removed
            gone[record] = sorted(path for path in paths if not lives_on(path, then))
    return gone
