"""`why`: the recorded decisions that bear on some files, and those whose files are gone."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from operator import attrgetter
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
from stage_discuss.store import files, git
from stage_discuss.store.workspace import Workspace

# A file that the decision itself does away with is gone because the decision was carried out.
_DOES_AWAY = r"(?i)\b(?:remov|delet|drop|retir|replac|deprecat|obsolet|no longer)"


class Answer(NamedTuple):
    data: dict[str, Any]  # as `--json` prints it
    places: list[str]  # where the records were read
    unreadable: list[str]


def why(
    paths: Sequence[str | Path] = (), *, staged: bool = False, search: str = "", stale: bool = False
) -> dict[str, Any]:
    """What `discuss why --json` prints. With no paths, every decision that is in force."""
    return look_up(paths, staged=staged, search=search, stale=stale).data


def look_up(
    paths: Sequence[str | Path], *, staged: bool, search: str, stale: bool, view: View | None = None
) -> Answer:
    """Find the decisions as `why` does, and also say where it looked and what it could not read.

    With a `view`, the answer is for a model, and has only what that shows.
    """
    workspace = Workspace()
    wanted = [_from_root(workspace, str(path)) for path in paths]
    if staged:
        wanted += git.staged_paths(workspace.root)
    with files.errors_at("a decision record"):
        catalogue = Catalogue(workspace)
        lineage = catalogue.lineage
        if wanted or staged:
            matches = bearing_on(catalogue, wanted)
        else:
            in_force = filter(lineage.is_in_force, catalogue.records)
            matches = {record: [] for record in _amendments_first(lineage, in_force)}
        gone = _gone_files(catalogue, matches) if stale else {}
        records = []
        for record, names in matches.items():
            shown = show_record(view, record) if view else record
            if view and shown is None:
                reason = view.why_not_shown(record.name)
                shown = Record(record.name, f"# A record that is not shown, since {reason}", {})
            elif shown is None or (search and not _contains(shown, search)):
                continue
            if stale and not gone.get(record):
                continue
            locate = partial(name_of, view) if view else attrgetter("location")
            records.append(
                {
                    "path": shown.location,
                    "title": shown.title,
                    "status": shown.shown_status,
                    "date": shown.date or None,
                    "decision": shown.decision,
                    "matches": names,
                    "stale": gone.get(record, []),
                    "superseded_by": list(map(locate, lineage.superseded_by(record))),
                    "amended_by": list(map(locate, lineage.amended_by(record))),
                }
            )
    places = (
        each.name if each.within or each.is_row else f"{each.folder}/" for each in catalogue.records
    )
    unreadable = list(catalogue.unreadable.values())
    return Answer({"version": 1, "records": records}, list(dict.fromkeys(places)), unreadable)


def _from_root(workspace: Workspace, given: str) -> str:
    """A path as typed, perhaps with a line number, from the root. A folder ends in a slash."""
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
    """The records in force on some paths, each with those paths; the surest and newest first.

    `wanted` are files and folders from the root; a folder ends in a slash.
    """
    if not catalogue.records or not wanted:
        return {}
    workspace = catalogue.workspace
    index = FileIndex([*workspace.source_files, *(name for name in wanted if name[-1] != "/")])
    current_names = git.earlier_names(workspace.root, wanted) if workspace.is_git else {}
    earlier_index = FileIndex(current_names)
    ranks: dict[Record, dict[str, int]] = defaultdict(dict)
    for record in catalogue.records:
        for mention in mentions_of(record):
            found = list(_resolve(record, mention, index))
            if not found and current_names:
                for path, rank in _resolve(record, mention, earlier_index):
                    moved = (new for old, new in current_names.items() if _overlaps(path, old))
                    found += [(new, rank) for new in moved]
            for path, rank in found:
                for name in (max(path, each, key=len) for each in wanted if _overlaps(path, each)):
                    for current in catalogue.lineage.speaking_for(record):
                        ranks[current][name] = min(rank, ranks[current].get(name, rank))
    newest_first = [record for record in reversed(catalogue.records) if record in ranks]
    surest_first = sorted(newest_first, key=lambda record: min(ranks[record].values()))
    ordered = _amendments_first(catalogue.lineage, surest_first)
    return {record: sorted(ranks[record]) for record in ordered}


def _resolve(record: Record, mention: Mention, index: FileIndex) -> Iterator[tuple[str, int]]:
    """What a mention means in a tree: from the root, the record's folder, or one above that."""
    parts = posixpath.dirname(record.name).split("/")
    bases = ["", *("/".join(parts[:count]) for count in range(len(parts), 0, -1))]
    return ((path, rank) for path, rank in index.resolve(mention, bases) if path != record.name)


def _overlaps(path: str, other: str) -> bool:
    """Whether two paths are the same, or one is a folder that holds the other."""
    if path == other or other == "./":
        return True
    return (path[-1] == "/" and other.startswith(path)) or (
        other[-1] == "/" and path.startswith(other)
    )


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
    """The files and folders that a text, such as a discussion's context, names."""
    mentions = list(mentions_in(text))
    if not mentions:
        return []
    index = FileIndex(workspace.source_files)
    return [path for each in mentions for path, _ in index.resolve(each, [component, ""])]


def _gone_files(catalogue: Catalogue, records: Iterable[Record]) -> dict[Record, list[str]]:
    """For each record, the files that it names, which were there at its commit and are gone."""
    root = catalogue.workspace.root
    now = FileIndex(filter(catalogue.exists, catalogue.workspace.source_files))
    renames = cache(partial(git.all_renames, root))
    tree_at = cache(lambda commit: FileIndex(git.paths_at(root, commit)))

    def lives_on(path: str, then: FileIndex) -> bool:
        """Whether a file, or any file of a folder, is still there, perhaps under another name."""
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
        missing = [each for each in mentions_of(record) if not any(_resolve(record, each, now))]
        if not missing or record.status == "proposed":
            continue
        line = record.within.start + 1 if record.within else None
        if commit := git.commit_that_added(root, record.name, line):
            then = tree_at(commit)
            named = [(path, each) for each in missing for path, _ in _resolve(record, each, then)]
            removed = {path for path, each in named if re.search(_DOES_AWAY, each.line)}
            paths = {path for path, _ in named} - removed
            gone[record] = sorted(path for path in paths if not lives_on(path, then))
    return gone
