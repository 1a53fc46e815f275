"""Finding where a repository keeps its decisions."""

import os
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.records import naming
from stage_discuss.records.plan import Request
from stage_discuss.store import files
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import component_of

_FOLDERS = (
    "doc/adr", "docs/adr", "docs/adrs", "doc/decisions", "docs/decisions",
    "doc/architecture/decisions", "docs/architecture/decisions", "docs/architecture/adr",
    "docs/architecture-decisions", "docs/source/decisions", "adr", "adrs", "decisions",
)  # fmt: skip
_DOCUMENTS = ("DESIGN.md", "ARCHITECTURE.md", "docs/design.md")
_TEXT = (".md", ".markdown", ".rst")


class Place(NamedTuple):
    kind: Literal["document", "folder", "harness"]
    path: Path
    why: str
    style: str = ""  # what a tool's own config says, for a folder with nothing to learn from


class Undecided(Refused):
    """Two places are equally good."""

    def __init__(self, snapshot: Snapshot, places: list[Place]) -> None:
        names = " and ".join(snapshot.workspace.name(place.path) for place in places)
        super().__init__(f"{names} could both take the record; choose with --to, or set promote.to")
        self.places = places


def find_place(snapshot: Snapshot, request: Request) -> Place:
    root, component = snapshot.workspace.root, component_of(snapshot.path)
    above = [folder for folder in (component, *component.parents) if folder.is_relative_to(root)]
    setting = snapshot.settings.table("promote").get("to")
    if request.to or setting:
        path = Path(os.path.realpath(request.to or root / str(setting)))
        if not request.to and not path.is_relative_to(root):
            raise DiscussError(
                f"the setting promote.to leads outside the repository, to {path}; correct it"
            )
        return _named(
            path, "--to names it" if request.to else "the setting promote.to names it", above
        )
    found = next(filter(None, map(_stage, above)), None)
    for folder in () if found else above:
        places = list(dict.fromkeys(_declared(folder, component))) or _usual(folder)
        places = list({place.path: place for place in places}.values())
        if len(places) > 1:
            raise Undecided(snapshot, places)
        if places:
            found = places[0]
            break
    place = found or _document(component, request)
    real = Path(os.path.realpath(place.path))
    if not real.is_relative_to(root):
        raise Refused(
            f"{place.path} leads outside the repository; if you mean it, name it with --to"
        )
    return place._replace(path=real)


def _named(path: Path, why: str, above: list[Path]) -> Place:
    if path.suffix.lower() in _TEXT and not path.is_dir():
        return Place("document", path, why)
    if path.is_file() or (path.suffix and not path.exists()):
        raise DiscussError(f"{path}: a record goes in a folder, or in a .md or .rst document")
    for folder in (path, *path.parents):
        stage = _stage(folder.parent) if folder.name == ".stage" else None
        if stage and (stage.kind == "harness" or stage.path.is_relative_to(path)):
            return stage._replace(why=why)
    declared = (place for folder in above for place in _declared(folder, path))
    return Place("folder", path, why, next((p.style for p in declared if p.path == path), ""))


def _stage(folder: Path) -> Place | None:
    stage = folder / ".stage"
    decisions = stage / "official" / "decisions"
    if (stage / "work").is_dir() and (decisions.is_dir() or (stage / "decisions").is_dir()):
        return Place("harness", stage, "the repository has the Stage harness")
    records = decisions / "records" if (decisions / "records").is_dir() else decisions
    return (
        Place("folder", records, "it is Stage's folder of decisions") if records.is_dir() else None
    )


def _declared(folder: Path, component: Path) -> Iterator[Place]:
    """The folders that a tool's own config names."""
    readers = {
        ".adr-dir": _adr_tools,
        "adrs.toml": _adrs,
        ".log4brains.yml": _log4brains,
        ".adr": _pyadr,
    }
    for name, reader in readers.items():
        if (config := folder / name).is_file():
            text = files.read_text(config).text
            try:
                where, style = reader(text, Path(os.path.relpath(component, folder)))
                yield Place(
                    "folder", Path(os.path.normpath(folder / where)), f"{name} names it", style
                )
            except Exception as error:  # each parser has errors of its own, and shapes to miss
                raise DiscussError(
                    f"{config} cannot be read ({error}); correct it, or use --to"
                ) from None


def _adr_tools(text: str, _component: Path) -> tuple[str, str]:
    return text.strip() or "doc/adr", "adr-tools"


def _adrs(text: str, _component: Path) -> tuple[str, str]:
    config = tomllib.loads(text)
    return config.get("adr_dir", "doc/adr"), "adrs" if config.get("mode") in (
        "ng",
        "nextgen",
    ) else "adr-tools"


def _pyadr(text: str, _component: Path) -> tuple[str, str]:
    import configparser

    config = configparser.ConfigParser()
    config.read_string(text)
    return config.get("adr", "records-dir", fallback="docs/adr"), "madr2"


def _log4brains(text: str, component: Path) -> tuple[str, str]:
    import yaml

    project: dict[str, Any] = yaml.safe_load(text)["project"]
    packages = [p for p in project.get("packages") or () if component.is_relative_to(p["path"])]
    nearest = max(packages, key=lambda package: len(Path(package["path"]).parts), default=project)
    return nearest["adrFolder"], "log4brains"


def _usual(folder: Path) -> list[Place]:
    """Folders with a usual name. One that holds records is better than one that does not."""
    found = [path for name in _FOLDERS if (path := folder / name).is_dir()]
    used = [path for path in found if any(naming.read_name(p.name) for p in path.rglob("*"))]
    # `decisions/` may as well be a package of code.
    fresh = [
        p
        for p in found
        if all(q.suffix in _TEXT or q.name[0] == "." or q.is_dir() for q in p.iterdir())
    ]
    return [Place("folder", path, "it is the nearest folder of records") for path in used or fresh]


def _document(component: Path, request: Request) -> Place:
    if request.style:
        where = (
            "doc/adr"
            if request.style == "adr-tools"
            else "docs/decisions"
            if request.style in ("madr3", "madr4", "rst")
            else "docs/adr"
        )
        return Place("folder", component / where, f"it is the usual folder for {request.style}")
    for name in _DOCUMENTS:
        if (component / name).is_file():
            return Place("document", component / name, "it is the component's design document")
    return Place(
        "document",
        component / _DOCUMENTS[0],
        "there is no folder of records or design document yet",
    )
