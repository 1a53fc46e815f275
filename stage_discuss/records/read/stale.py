"""Records whose files were there when they were committed, and are gone now."""

import os
from functools import cached_property

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.records.read.catalogue import Catalogue
from stage_discuss.records.read.decision import Decision
from stage_discuss.records.read.mentions import FileIndex, Mention
from stage_discuss.store import repository

# A file that the decision itself does away with is gone because the decision was carried out.
_DOES_AWAY = lazy_pattern(r"(?i)\b(?:remov|delet|drop|retir|replac|deprecat|obsolet|no longer)")


class StaleFinder:
    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.root = catalogue.workspace.root
        names = catalogue.workspace.source_files
        self.now = FileIndex(name for name in names if os.path.lexists(self.root / name))
        self._trees: dict[str, FileIndex] = {}

    def gone_files(self, decision: Decision) -> list[str]:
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
