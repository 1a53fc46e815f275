"""`why`: the recorded decisions that bear on some files."""

import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.markdown.text import comparable
from stage_discuss.records.read.catalogue import Catalogue, Match
from stage_discuss.records.read.decision import Decision, as_typed
from stage_discuss.records.read.lineage import Lineage
from stage_discuss.records.read.mentions import FileIndex, Mention
from stage_discuss.store import files, repository
from stage_discuss.store.workspace import Workspace

# A file that the decision itself does away with is gone because the decision was carried out.
_DOES_AWAY = lazy_pattern(r"(?i)\b(?:remov|delet|drop|retir|replac|deprecat|obsolet|no longer)")


class Answer(NamedTuple):
    data: dict[str, Any]  # as `--json` prints it
    places: list[str]  # where the records were read
    unreadable: list[str]


def why(
    paths: Sequence[str | Path] = (), *, staged: bool = False, search: str = "", stale: bool = False
) -> dict[str, Any]:
    """What `discuss why --json` prints. With no paths, every decision that is in force."""
    return look_up(paths, staged=staged, search=search, stale=stale).data


def look_up(paths: Sequence[str | Path], *, staged: bool, search: str, stale: bool) -> Answer:
    """Find the decisions as `why` does, and also say where it looked and what it could not read."""
    workspace = Workspace()
    wanted = [_from_root(workspace, Path(path)) for path in paths]
    if staged:
        wanted += repository.staged_paths(workspace.root)
    with files.errors_at("a decision record"):
        catalogue = Catalogue(workspace)
        matches = catalogue.bearing_on(wanted) if wanted or staged else catalogue.all_in_force()
        if search:
            matches = [match for match in matches if _contains(match.decision, search)]
        records = [_record_data(match, catalogue.lineage) for match in matches]
        if stale:
            finder = _StaleFinder(catalogue)
            for record, match in zip(records, matches, strict=True):
                record["stale"] = finder.gone_files(match.decision)
            records = [record for record in records if record["stale"]]
    return Answer({"version": 1, "records": records}, catalogue.places, catalogue.unreadable)


def _from_root(workspace: Workspace, given: Path) -> str:
    """A path as typed, from the repository's root. A folder ends in a slash."""
    path = Path(os.path.abspath(given))
    if not path.is_relative_to(workspace.root):
        path = Path(os.path.realpath(given))
    if not path.is_relative_to(workspace.root):
        raise DiscussError(f"{given} is outside {workspace.root}; run this in its repository")
    name = workspace.name(path)
    return f"{name}/" if path.is_dir() else name


def _contains(decision: Decision, search: str) -> bool:
    texts = (decision.text, as_typed(decision.text))
    return any(comparable(search) in comparable(text) for text in texts)


def _record_data(match: Match, lineage: Lineage) -> dict[str, Any]:
    """One record of `why --json`."""
    decision = match.decision
    return {
        "path": decision.location,
        "title": decision.title,
        "status": decision.status,
        "date": decision.date or None,
        "decision": decision.sentence,
        "matches": match.paths,
        "stale": [],
        "superseded_by": [each.location for each in lineage.superseded_by(decision)],
        "amended_by": [each.location for each in lineage.amended_by(decision)],
    }


class _StaleFinder:
    """Finds the files that a decision names, which were there at its commit and are gone."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.root = catalogue.workspace.root
        names = catalogue.workspace.source_files
        self.now = FileIndex(name for name in names if os.path.lexists(self.root / name))
        self._trees: dict[str, FileIndex] = {}

    def gone_files(self, decision: Decision) -> list[str]:
        """The files that a record names, which existed when it was committed and are gone now."""
        still_there = {mention for mention, _, _ in self.catalogue.resolved(decision, self.now)}
        if still_there.issuperset(decision.mentions) or decision.status == "proposed":
            return []
        within = decision.document.within
        commit = repository.commit_that_added(self.root, decision.name, within and within.line + 1)
        if not commit:
            return []
        if commit not in self._trees:
            self._trees[commit] = FileIndex(repository.paths_at(self.root, commit))
        then = self._trees[commit]

        mentions_of: dict[str, list[Mention]] = {}
        for mention, path, _ in self.catalogue.resolved(decision, then):
            if mention not in still_there:
                mentions_of.setdefault(path, []).append(mention)
        return sorted(
            path
            for path, mentions in mentions_of.items()
            if not any(_DOES_AWAY.search(each.line) for each in mentions)
            and not self._lives_on(path, then)
        )

    def _lives_on(self, path: str, then: FileIndex) -> bool:
        """Whether a file, or any file of a folder, is still there, perhaps under another name."""
        if path.endswith("/"):
            return any(self._lives_on(name, then) for name in then.files if name.startswith(path))
        # Git misses a move that came with many edits, so a namesake that is new counts as one.
        namesakes = self.now.by_base_name.get(path.rpartition("/")[2], [])
        if len(namesakes) == 1 and namesakes[0] not in then.files:
            return True
        names = {path}
        for old, new in self._renames:
            if old in names:
                names.add(new)
        return any(os.path.lexists(self.root / name) for name in names)

    @cached_property
    def _renames(self) -> list[tuple[str, str]]:
        return repository.all_renames(self.root)
