"""Where a record goes. The place is found or asked for, never guessed."""

import os
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path, PurePosixPath
from typing import Literal, NamedTuple
from urllib.parse import unquote

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.records.catalogue import (
    DESIGN_DOCUMENTS,
    NAMES_DECISIONS,
    Catalogue,
    declared_folders,
    earlier_link,
)
from stage_discuss.records.log import is_newest_first
from stage_discuss.records.markup import MARKER_WORDS, SUFFIXES
from stage_discuss.records.names import RecordName, is_for_agents, read_name, records_among
from stage_discuss.records.record import Record
from stage_discuss.store import revisions
from stage_discuss.store.revisions import paths_on_branches
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace, component_of

# These count even while they are empty, and go before a folder with any other name.
_USUAL_FOLDERS = (
    "doc/adr", "docs/adr", "docs/adrs", "doc/decisions", "docs/decisions",
    "doc/architecture/decisions", "docs/architecture/decisions", "docs/architecture/adr",
    "docs/architecture-decisions", "docs/source/decisions", "adr", "adrs", "decisions",
)  # fmt: skip
_ARCHIVE = re.compile(r"(?i)_?(?:old|archived?|superseded|deprecated|rejected)")
_DOCUMENTATION = re.compile(r"(?i)docs?|documentation|website|wiki|\..+")
_NOT_CODE = (*SUFFIXES, "", ".txt", ".png", ".jpg", ".jpeg", ".gif", ".svg", ".pdf", ".drawio")
_NEW_FOLDER = "docs/adr"

PLACEHOLDER = 0  # the number of a record that will get its own from a pull request


class Place(NamedTuple):
    """A folder of records, a document with entries, or the Stage harness; and why it was chosen."""

    kind: Literal["folder", "document", "harness"]
    name: str  # from the root
    why: str
    strays: Sequence[str] = ()  # its records, when their names follow no known form


class Undecided(Refused):
    """The user must say where the record goes. `choices` are paths from the root."""

    def __init__(self, workspace: Workspace, problem: str, choices: Sequence[str]) -> None:
        listed = (name if (workspace.root / name).exists() else f"{name} (new)" for name in choices)
        super().__init__(
            f"{problem}: {', '.join(listed)}. Choose one with --to, or once for all with "
            "`promote.to` in discuss.toml."
        )
        self.root = workspace.root
        self.problem = problem
        self.choices = choices


def find_place(snapshot: Snapshot, catalogue: Catalogue, to: str | Path | None) -> Place:
    """Take the place that `--to` or the setting names, or else the one that is nearest."""
    workspace = snapshot.workspace
    if to:
        return named_place(catalogue, Path(os.path.realpath(to)), "you chose that place")
    if setting := workspace.settings.table("promote").get("to"):
        path = Path(os.path.realpath(workspace.root / setting))
        why = "the setting promote.to names it"
    else:
        nearest = _nearest_place(catalogue, workspace.name(component_of(snapshot.path)))
        path = Path(os.path.realpath(workspace.root / nearest.name))
        why = nearest.why
    if not path.is_relative_to(workspace.root):
        raise DiscussError(
            f"the record would go outside the repository, to {path}, since {why}. "
            "If you mean that, name it with --to."
        )
    return named_place(catalogue, path, why)


def named_place(catalogue: Catalogue, path: Path, why: str) -> Place:
    """Describe the place at an absolute path."""
    workspace = catalogue.workspace
    name = workspace.name(path)
    if path.suffix.lower() in SUFFIXES and not path.is_dir():
        place = Place("document", name, why)
    elif path.is_file() or (path.suffix and not path.exists()):
        raise DiscussError(
            f"{name}: a record goes in a folder, or in a .md, .mdx, .rst or .adoc file"
        )
    else:
        strays = [] if name in catalogue.series else catalogue.strays(by_text=False).get(name, [])
        place = Place("folder", name, why, strays)
    for folder in (path, *path.parents):
        stage = _stage_in(workspace, folder.parent) if folder.name == ".stage" else None
        if stage and (stage.kind == "harness" or f"{stage.name}/".startswith(f"{name}/")):
            place = stage._replace(why=why)
    if problem := why_unfit(workspace, name if place.kind == "document" else f"{name}/record.md"):
        raise Refused(f"{name} {problem}, so no record goes there; choose another place with --to")
    return place


def why_unfit(workspace: Workspace, name: str) -> str:
    """Say why no record may ever be written to a path; empty if one may."""
    path = workspace.root / name
    if {".git", FOLDER} & {part.lower().rstrip(". ") for part in PurePosixPath(name).parts}:
        return f"is inside .git or {FOLDER}"
    if is_for_agents(name):
        return "would be read by coding agents as their instructions"
    if os.path.realpath(path) != str(path):
        return "is behind a symlink"
    if path.is_dir() or any(parent.is_file() for parent in path.parents):
        return "is a folder, or lies below a file"
    if _workspace_at(path).ignores(path):
        return "is ignored by git"
    return ""


def _workspace_at(path: Path) -> Workspace:
    return Workspace(next(folder for folder in (path, *path.parents) if folder.is_dir()))


def _nearest_place(catalogue: Catalogue, component: str) -> Place:
    workspace = catalogue.workspace
    above = [component, *map(str, PurePosixPath(component).parents)]
    for folder in above:
        if stage := _stage_in(workspace, workspace.root / folder):
            return stage
    for folder in above:
        for names, why in _candidates(catalogue, folder, component):
            if names:
                return Place("folder", _only_one(catalogue, component, names), why)

    documents = _design_documents(catalogue, component)
    if documents:
        name = _only_one(catalogue, component, documents)
        return Place("document", name, "it is the design document")
    folders = [*catalogue.series, *catalogue.strays(by_text=True)]
    if len(folders) == 1:
        return Place("folder", folders[0], "it is the only folder of records")
    new = posixpath.normpath(f"{component}/{DESIGN_DOCUMENTS[0]}")
    if folders or catalogue.logs:
        problem = "the only records are those of other folders, so it could go to"
        raise Undecided(workspace, problem, _every_choice(catalogue, component, [], new))
    speaks_of_design = re.compile(r"(?i)decision|design|architecture|(?<![a-z])adrs?(?![a-z])")
    if pages := [
        name for name in catalogue.pages if speaks_of_design.search(posixpath.basename(name))
    ]:
        problem = "there are no records yet, and it could go to"
        raise Undecided(workspace, problem, _every_choice(catalogue, component, pages, new))
    return Place("document", new, "there is no folder of records or design document yet")


def _every_choice(
    catalogue: Catalogue, component: str, likeliest: Sequence[str], *new: str
) -> list[str]:
    """List every place that the user might mean. Where there are no records, offer a new folder."""
    with_records = [*catalogue.series, *catalogue.strays(by_text=True), *catalogue.logs]
    choices = [*likeliest, *with_records, *_design_documents(catalogue, component), *new]
    if not with_records:
        choices.append(posixpath.normpath(f"{component}/{_NEW_FOLDER}"))
    return list(dict.fromkeys(choices))


def _candidates(
    catalogue: Catalogue, folder: str, component: str
) -> Iterator[tuple[list[str], str]]:
    """Yield the places that a folder offers, the likeliest group first, each with its reason."""
    workspace = catalogue.workspace
    declared = dict(declared_folders(workspace, folder, component))
    yield list(declared), f"{' and '.join(declared.values())} names that folder"

    why = "it is the nearest folder of records"
    usual = {}
    for name in (posixpath.normpath(f"{folder}/{usual_name}") for usual_name in _USUAL_FOLDERS):
        if (below := catalogue.files_below(name)) or (workspace.root / name).is_dir():
            usual[name] = below
    yield [used for name, below in usual.items() for used in _used(catalogue, name, below)], why

    code = (name for name in workspace.source_files if _is_code(name))
    parents = map(PurePosixPath, {posixpath.dirname(name) for name in code})
    with_code = {ancestor for parent in parents for ancestor in (parent, *parent.parents)}

    def is_own(name: str) -> bool:
        """Tell whether a place keeps this folder's decisions, and not a subpackage's."""
        owner = PurePosixPath()
        for part in PurePosixPath(name).parts[:-1]:
            if _DOCUMENTATION.fullmatch(part) or owner / part not in with_code:
                break
            owner /= part
        return folder in (str(owner), str(PurePosixPath(name).parent))

    series = list(filter(is_own, catalogue.series))
    yield list(filter(NAMES_DECISIONS.search, series)) or series, why
    yield list(filter(is_own, catalogue.logs)), "it is the log of decisions"
    documents = map(catalogue.read, _design_documents(catalogue, component))
    if not any(document and MARKER_WORDS in document.source for document in documents):
        yield list(filter(is_own, catalogue.strays(by_text=True))), "its files look like records"
    # `decisions/` may be a package.
    yield [name for name, below in usual.items() if not any(map(_is_code, below))], why


def _is_code(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() not in _NOT_CODE


def _used(catalogue: Catalogue, usual: str, below: Sequence[str]) -> list[str]:
    """Return a usual folder if it has records, or its subfolders if they hold them all."""
    names = records_among(below)
    if not names or not (names[0].key or catalogue.are_decisions(usual, names)):
        return []
    folders = {name.folder for name in names}
    current = sorted(
        folder for folder in folders if not _ARCHIVE.fullmatch(posixpath.basename(folder))
    )
    if usual in folders or not current:
        return [usual]
    return current if len(current) == 1 else [usual, *current]


def _design_documents(catalogue: Catalogue, component: str) -> list[str]:
    """List a component's design documents. If some hold records of ours, list only those."""
    names = (posixpath.normpath(f"{component}/{name}") for name in DESIGN_DOCUMENTS)
    present = list(filter(catalogue.exists, names))
    documents = filter(None, map(catalogue.read, present))
    return [document.name for document in documents if MARKER_WORDS in document.source] or present


def _only_one(catalogue: Catalogue, component: str, names: Sequence[str]) -> str:
    workspace = catalogue.workspace
    distinct = list({os.path.realpath(workspace.root / name): name for name in names}.values())
    if len(distinct) > 1:
        choices = _every_choice(catalogue, component, distinct)
        raise Undecided(workspace, "several places could take the record", choices)
    return distinct[0]


def _stage_in(workspace: Workspace, folder: Path) -> Place | None:
    """Find the Stage harness in a folder, or else Stage's bare folder of decisions."""
    stage = folder / ".stage"
    decisions = stage / "official" / "decisions"
    if (stage / "work").is_dir() and (decisions.is_dir() or (stage / "decisions").is_dir()):
        return Place("harness", workspace.name(stage), "the repository has the Stage harness")
    for path in (decisions / "records", decisions):
        if path.is_dir():
            return Place("folder", workspace.name(path), "it is Stage's folder of decisions")
    return None


def records_in(catalogue: Catalogue, place: Place) -> list[Record]:
    """Read a place's records, the oldest first. Those in subfolders count as older."""
    if place.kind == "document":
        entries = catalogue.entries(place.name)
        return entries[::-1] if is_newest_first(entries) else entries
    below = [name for name in catalogue.files_below(place.name) if not catalogue.is_private(name)]
    if place.kind == "harness":
        below = [name for name in below if re.match(r"DE?-\d", posixpath.basename(name))]
    names = sorted(records_among(below), key=lambda name: name.folder == place.name)
    return list(filter(None, map(catalogue.read, place.strays or [name.path for name in names])))


def taken_numbers(
    snapshot: Snapshot, catalogue: Catalogue, place: Place, like: RecordName
) -> dict[int, str]:
    """Map the numbers of files named `like` this to their paths; empty for one that is not here.

    That counts the folders that share the series, every branch, and other worktrees.
    """
    root = snapshot.workspace.root
    workspace = _workspace_at(root / place.name)
    # The discussion's own earlier record frees its number when it is deleted.
    own = os.path.normpath(snapshot.path.parent / unquote(earlier_link(snapshot)))
    taken: dict[int, str] = {}
    for folder in [place.name, *_folders_of_same_series(catalogue, place, like)]:
        if workspace.is_git:
            elsewhere = _paths_elsewhere(workspace, workspace.name(root / folder))
            elsewhere.discard(workspace.name(Path(own)))
            taken = dict.fromkeys(_numbers_among(elsewhere, like), "") | taken
        taken |= _numbers_among(catalogue.files_below(folder), like)
    return taken


def _paths_elsewhere(workspace: Workspace, folder: str) -> set[str]:
    paths = paths_on_branches(workspace.root, folder)
    for worktree in map(Path, revisions.other_worktrees(workspace.root)):
        paths.update(
            path.relative_to(worktree).as_posix() for path in (worktree / folder).rglob("*")
        )
    return {name for name in paths if folder != "." or "/" not in name}


def _numbers_among(paths: Iterable[str], like: RecordName) -> dict[int, str]:
    prefixes = ("", like.prefix.lower().rstrip("-_"))
    names = filter(None, map(read_name, sorted(paths)))
    same_series = (name for name in names if name.prefix.lower().rstrip("-_") in prefixes)
    return {name.number: name.path for name in same_series if name.number is not None}


def _folders_of_same_series(catalogue: Catalogue, place: Place, like: RecordName) -> list[str]:
    """Find the sibling folders that share a place's numbers, as `accepted/` and `done/` may.

    They do if their numbers never collide, and together use over half of those up to the highest.
    """
    pages_by_folder = defaultdict(list)
    for name in filter(None, map(read_name, catalogue.pages)):
        if name.folder != "." and posixpath.dirname(name.folder) == posixpath.dirname(place.name):
            pages_by_folder[name.folder].append(name.path)
    numbers = {
        folder: set(_numbers_among(pages, like)) - {PLACEHOLDER}
        for folder, pages in pages_by_folder.items()
    }
    own = numbers.pop(place.name, set())
    siblings = {folder: used for folder, used in numbers.items() if used and own.isdisjoint(used)}
    parts = [used for used in (own, *siblings.values()) if used]
    together = set().union(*parts)
    never_collide = len(together) == sum(map(len, parts))
    is_one_series = len(parts) > 1 and never_collide and len(together) * 2 > max(together)
    return sorted(siblings) if is_one_series and place.name != "." else []


def suggest_file(
    snapshot: Snapshot, catalogue: Catalogue, place: Place, records: Sequence[Record], slug: str
) -> str:
    """Name the new record after the last one's pattern. Empty when that has no known form."""
    if place.kind == "document":
        return place.name
    if place.strays:
        return ""
    last = read_name(records[-1].name if records else "0000-first.md")
    assert last, "only such names are records"
    if not records and is_for_log4brains(snapshot, place):
        last = last._replace(key="20000101", number=None)
    if last.number is None:
        return posixpath.normpath(f"{place.name}/{last.successor(0, slug)}")
    taken = taken_numbers(snapshot, catalogue, place, last)
    if taken and all(1990 < number < 2100 for number in taken):
        return ""  # those are years
    return posixpath.normpath(f"{place.name}/{last.successor(max(taken, default=0) + 1, slug)}")


def is_for_log4brains(snapshot: Snapshot, place: Place) -> bool:
    root = snapshot.workspace.root
    above = (root / place.name).parents
    return any(
        (folder / ".log4brains.yml").is_file() for folder in above if folder.is_relative_to(root)
    )
