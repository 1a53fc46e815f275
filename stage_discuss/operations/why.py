"""`why`: the recorded decisions that bear on some files."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import comparable
from stage_discuss.records.read.catalogue import Catalogue, Match
from stage_discuss.records.read.stale import StaleFinder
from stage_discuss.store import files, repository
from stage_discuss.store.workspace import Workspace


def why(
    paths: Sequence[str | Path] = (), *, staged: bool = False, search: str = "", stale: bool = False
) -> dict[str, Any]:
    """What `discuss why --json` prints. With no paths, every decision that is in force."""
    workspace = Workspace()
    wanted = [_from_root(workspace, Path(path)) for path in paths]
    if staged:
        wanted += repository.staged_paths(workspace.root)
    with files.errors_at("a decision record"):
        catalogue = Catalogue(workspace)
        if wanted or staged:
            matches = catalogue.bearing_on(wanted)
        else:
            current = [each for each in catalogue.decisions if catalogue.in_force(each) is each]
            matches = [Match(decision, [], 0) for decision in current]
        if search:
            matches = [
                each for each in matches if comparable(search) in comparable(each.decision.text)
            ]
        if not stale:
            return {"version": 1, "records": [_data(match, []) for match in matches]}
        finder = StaleFinder(catalogue)
        records = [_data(match, finder.gone_files(match.decision)) for match in matches]
    return {"version": 1, "records": [record for record in records if record["stale"]]}


def _from_root(workspace: Workspace, given: Path) -> str:
    path = Path(os.path.abspath(given))
    if not path.is_relative_to(workspace.root):
        path = Path(os.path.realpath(given))
    if not path.is_relative_to(workspace.root):
        raise DiscussError(f"{given} is outside {workspace.root}; run this in its repository")
    name = workspace.name(path)
    return f"{name}/" if path.is_dir() else name


def _data(match: Match, stale: list[str]) -> dict[str, Any]:
    decision = match.decision
    return {
        "path": decision.location,
        "title": decision.title,
        "status": decision.status,
        "date": decision.date or None,
        "decision": decision.sentence,
        "matches": match.paths,
        "stale": stale,
    }
