"""Choosing where a record goes."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.records.plan import Request
from stage_discuss.records.read.document import ASCIIDOC_SUFFIXES, WRITABLE_SUFFIXES
from stage_discuss.records.read.find import Finder, names_decisions, records_among
from stage_discuss.records.read.log import table_of_decisions
from stage_discuss.records.read.markup import MARKER_WORDS
from stage_discuss.records.read.naming import usual_naming
from stage_discuss.records.styles import Style, all_styles, style_named
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

# These count even while they are empty, and go before a folder with any other name.
USUAL_FOLDERS = (
    "doc/adr", "docs/adr", "docs/adrs", "doc/decisions", "docs/decisions",
    "doc/architecture/decisions", "docs/architecture/decisions", "docs/architecture/adr",
    "docs/architecture-decisions", "docs/source/decisions", "adr", "adrs", "decisions",
)  # fmt: skip
DESIGN_DOCUMENTS = ("DESIGN.md", "ARCHITECTURE.md", "docs/design.md")

_MOST_NAMES = 4
_FEWEST_SUBFOLDERS = 3
_SHARE_OF_CLASHES = 0.1  # two branches often take the same number
_ARCHIVE = lazy_pattern(r"(?i)_?(?:old|archived?|superseded|deprecated|rejected)")


class Place(NamedTuple):
    """Where a record goes, and why there."""

    kind: Literal["document", "folder", "harness"]
    path: Path
    why: str
    style: Style | None = None  # what a tool's own config says
    problem: str = ""  # why only a whole draft can go there


class Undecided(Refused):
    """A refusal that has the user say where the record goes. `places` are any choices."""

    def __init__(self, problem: str, places: Sequence[Place] = ()) -> None:
        super().__init__(f"{problem}; choose a place with --to, or set promote.to")
        self.problem = problem
        self.places = places


class NotUnderstood(Refused):
    """A refusal to lay a record out in a form that the tool cannot follow. A model can."""

    def __init__(self, place: Place, command: str) -> None:
        super().__init__(
            f"{place.problem}. Have a chat write the record in that form, with `{command}`, "
            "or choose another place with --to."
        )
        self.problem = place.problem


def find_place(snapshot: Snapshot, request: Request, finder: Finder) -> Place:
    """Choose the place that `--to` or the setting names, or else the nearest fitting one."""
    return _Search(snapshot, finder).place(request)


def declared_places(folder: Path, component: Path) -> Iterator[Place]:
    """Yield the folders of records that tools' own configs in `folder` name."""
    for style in all_styles().values():
        config = folder / style.config_file
        if not style.config_file or not config.is_file():
            continue
        text = files.read_text(config).text
        try:
            where, chosen = style.read_config(text, Path(os.path.relpath(component, folder)))
            path = Path(os.path.normpath(folder / where))
        except Exception as error:  # each parser has errors of its own, and shapes to miss
            raise DiscussError(
                f"{config} cannot be read ({error}); correct it, or use --to"
            ) from None
        yield Place("folder", path, f"{style.config_file} names it", chosen)


class _Search:
    def __init__(self, snapshot: Snapshot, finder: Finder) -> None:
        self.workspace = snapshot.workspace
        self.root = snapshot.workspace.root
        self.finder = finder
        self.component = component_of(snapshot.path)
        nearest_first = (self.component, *self.component.parents)
        self.above = [folder for folder in nearest_first if folder.is_relative_to(self.root)]

    def place(self, request: Request) -> Place:
        """Choose where the record goes: by `--to`, by the setting, or else near the discussion."""
        if request.to:
            return self._named(Path(os.path.realpath(request.to)), "--to names it")
        if setting := self.workspace.settings.table("promote").get("to"):
            path = Path(os.path.realpath(self.root / setting))
            if not path.is_relative_to(self.root):
                raise DiscussError(
                    f"the setting promote.to leads outside the repository, to {path}; correct it"
                )
            return self._named(path, "the setting promote.to names it")

        place = self._nearest() or self._without_near_records(request)
        real = Path(os.path.realpath(place.path))
        if not real.is_relative_to(self.root):
            raise Refused(
                f"{place.path} leads outside the repository; if you mean it, name it with --to"
            )
        return place._replace(path=real, problem=place.problem or self._problem(place))

    def _named(self, path: Path, why: str) -> Place:
        """Return the place at a path that the user named."""
        if path.suffix.lower() in WRITABLE_SUFFIXES and not path.is_dir():
            return Place("document", path, why)
        if path.suffix.lower() in ASCIIDOC_SUFFIXES and not path.is_dir():
            place = Place("document", path, why)
            return place._replace(problem=self._problem(place))
        if path.is_file() or (path.suffix and not path.exists()):
            raise DiscussError(
                f"{path}: a record goes in a folder, or in a .md, .mdx, .rst or .adoc document"
            )
        for folder in (path, *path.parents):
            stage = _stage_in(folder.parent) if folder.name == ".stage" else None
            if stage and (stage.kind == "harness" or stage.path.is_relative_to(path)):
                return stage._replace(why=why)
        for folder in self.above:
            for declared in declared_places(folder, path):
                if declared.path == path:
                    return declared._replace(why=why)
        return Place("folder", path, why)

    def _nearest(self) -> Place | None:
        for folder in self.above:
            if stage := _stage_in(folder):
                return stage
        for folder in self.above:
            for places in self._candidates(folder):
                if places:
                    return self._only_one(places)
        return None

    def _candidates(self, folder: Path) -> Iterator[list[Place]]:
        """Yield the places of one folder, from the best kind to the worst."""
        yield list({each.path: each for each in declared_places(folder, self.component)}.values())

        why = "it is the nearest folder of records"
        usual = [path for name in USUAL_FOLDERS if (path := folder / name).is_dir()]
        yield [Place("folder", path, why) for each in usual for path in self._used_folders(each)]

        own = [each.folder for each in self.finder.series if self._belongs_to(each.folder, folder)]
        named_so = [path for path in own if names_decisions(self.workspace.name(path))]
        yield [Place("folder", path, why) for path in named_so or own]

        logs = [path for path in self.finder.logs if self._belongs_to(path, folder)]
        yield [Place("document", path, "it is the log of decisions") for path in logs]

        if not self._has_own_document:
            yield [
                self._stray_place(path)
                for path in self.finder.strays
                if self._belongs_to(path, folder)
            ]

        yield [Place("folder", path, why) for path in usual if _holds_no_code(path)]

    @cached_property
    def _has_own_document(self) -> bool:
        """Whether the component's design document already holds a record of ours."""
        documents = (self.finder.read(self.component / name) for name in DESIGN_DOCUMENTS)
        return any(document and MARKER_WORDS in document.text for document in documents)

    def _stray_place(self, folder: Path) -> Place:
        example = self.workspace.name(self.finder.strays[folder][-1])
        problem = f"files such as {example} look like records, but their form is not understood"
        return Place("folder", folder, "its files look like records", problem=problem)

    def _belongs_to(self, place: Path, folder: Path) -> bool:
        return place.parent == folder or self.finder.component_of(place) == folder

    def _used_folders(self, usual: Path) -> list[Path]:
        """Return a usual folder if it has records; or its subfolders, if they hold them all."""
        records = records_among(path for path in usual.rglob("*") if path.is_file())
        if not records or not (records[0].has_key or self.finder.are_decisions(usual, records)):
            return []
        folders = {record.folder for record in records}
        current = sorted(path for path in folders if not _ARCHIVE.fullmatch(path.name))
        return [usual] if usual in folders or not current else current

    def _without_near_records(self, request: Request) -> Place:
        """Fall back on the style's usual folder, or on the component's design document."""
        if request.style:
            folder = self.component / style_named(request.style).usual_folder
            return Place("folder", folder, f"it is the usual folder for {request.style}")
        for name in DESIGN_DOCUMENTS:
            if (path := self.component / name).is_file():
                return Place("document", path, "it is the component's design document")

        why = "there is no folder of records or design document yet"
        new = Place("document", self.component / DESIGN_DOCUMENTS[0], why)
        why = "it has the only records"
        others = [Place("folder", each.folder, why) for each in self.finder.series]
        others += map(self._stray_place, self.finder.strays)
        others += [Place("document", path, why) for path in self.finder.logs]
        if others:
            raise Undecided(
                f"the only records are those of other folders, in {self._names(others)}",
                [*others, new],
            )
        return new

    def _only_one(self, places: Sequence[Place]) -> Place:
        places = list({os.path.realpath(place.path): place for place in places}.values())
        if len(places) == 1:
            return places[0]
        each = "both" if len(places) == 2 else "all"
        problem = f"{self._names(places)} could {each} take the record"
        raise Undecided(problem, [*_home_of_one_series(places), *places])

    def _names(self, places: Sequence[Place]) -> str:
        names = [self.workspace.name(place.path) for place in places]
        if len(names) > _MOST_NAMES:
            return f"{', '.join(names[:_MOST_NAMES])} and {len(names) - _MOST_NAMES} more"
        return " and ".join(names)

    def _problem(self, place: Place) -> str:
        """Say why only a whole draft can go to a place; empty if the tool can lay one out."""
        name = self.workspace.name(place.path)
        if place.kind == "folder":
            naming = usual_naming(records_among(place.path.rglob("*")))
            suffix = naming.suffix if naming else ""
        else:
            suffix = place.path.suffix.lower()
        if suffix in ASCIIDOC_SUFFIXES:
            return f"the records in {name} are AsciiDoc, which the tool does not lay out"
        if place.path in self.finder.logs and table_of_decisions(self.finder.read(place.path)):
            return f"{name} keeps its decisions as rows of a table, too small for an extract"
        return ""


def _home_of_one_series(places: Sequence[Place]) -> list[Place]:
    """Return the folder above some folders, if their records are counted through all of them."""
    if any(place.kind != "folder" for place in places):
        return []
    home = Path(os.path.commonpath([place.path for place in places]))
    subfolders = [place.path for place in places if place.path.parent == home]
    if len(subfolders) < _FEWEST_SUBFOLDERS:
        return []
    uses: Counter[int | None] = Counter()
    for folder in subfolders:
        uses.update({record.number for record in records_among(folder.glob("*"))})
    clashes = sum(count > 1 for count in uses.values())
    if clashes > _SHARE_OF_CLASHES * len(uses):
        return []
    return [Place("folder", home, "its records are counted through its subfolders")]


def _stage_in(folder: Path) -> Place | None:
    """Return the Stage harness in a folder, or else Stage's bare folder of decisions."""
    stage = folder / ".stage"
    decisions = stage / "official" / "decisions"
    if (stage / "work").is_dir() and (decisions.is_dir() or (stage / "decisions").is_dir()):
        return Place("harness", stage, "the repository has the Stage harness")
    for path in (decisions / "records", decisions):
        if path.is_dir():
            return Place("folder", path, "it is Stage's folder of decisions")
    return None


def _holds_no_code(folder: Path) -> bool:
    """Whether a folder has only pages, dotfiles and folders. `decisions/` may be a package."""
    return all(
        path.suffix in WRITABLE_SUFFIXES or path.name.startswith(".") or path.is_dir()
        for path in folder.iterdir()
    )
