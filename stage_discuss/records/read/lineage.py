"""Which records are in force, and which supersede or amend which."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from stage_discuss.records.read.decision import Decision
from stage_discuss.records.read.relations import MAY_RELATE, Relation

_Links = dict[Decision, list[Decision]]


class Lineage:
    """The links between records, and which records they leave in force.

    A record is out if its status ends it, or if another one supersedes the whole of it.
    """

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self.decisions = decisions
        self._whole_successors: _Links = defaultdict(list)
        self._partial_successors: _Links = defaultdict(list)
        self._amendments: _Links = defaultdict(list)
        self._linked: set[Decision] = set()
        for decision in decisions:
            if MAY_RELATE.search(decision.text):
                self._link_relations_of(decision)

    def is_in_force(self, decision: Decision) -> bool:
        is_ended_by_status = decision.status in ("superseded", "rejected")
        return not is_ended_by_status and not self._whole_successors[decision]

    def superseded_by(self, decision: Decision) -> list[Decision]:
        """Return the records that supersede only a part of one, and so leave it in force."""
        return list(dict.fromkeys(self._partial_successors[decision]))

    def amended_by(self, decision: Decision) -> list[Decision]:
        return list(dict.fromkeys(self._amendments[decision]))

    def speaking_for(self, decision: Decision) -> list[Decision]:
        """Return the record or its last successors, and their amendments, if they are in force."""
        reached = [decision]
        for each in reached:
            self._link_relations_of(each)
            links = self._amendments if self.is_in_force(each) else self._whole_successors
            reached += [other for other in dict.fromkeys(links[each]) if other not in reached]
        return list(filter(self.is_in_force, reached))

    def _link_relations_of(self, decision: Decision) -> None:
        if decision in self._linked:
            return
        self._linked.add(decision)
        for relation in decision.relations:
            for other in self._records_named(decision, relation):
                if relation.kind in ("supersedes", "amends"):
                    self._link(other, decision, relation)
                else:
                    self._link(decision, other, relation)

    def _link(self, old: Decision, new: Decision, relation: Relation) -> None:
        """Note that `new` amends or supersedes `old`. In doubt, it supersedes only a part."""
        if new.status == "rejected":
            return
        if relation.kind in ("amends", "amended by"):
            self._amendments[old].append(new)
            return
        is_only_the_new_ones_word = relation.kind == "supersedes"
        if is_only_the_new_ones_word and new.status == "proposed":
            return
        was_accepted = new.status in ("accepted", "superseded")
        is_called_partial = any(
            each.kind == "superseded by"
            and not each.is_whole
            and new in self._records_named(old, each)
            for each in old.relations
        )
        is_sure = was_accepted or not is_only_the_new_ones_word
        is_whole = relation.is_whole and is_sure and not is_called_partial
        successors = self._whole_successors if is_whole else self._partial_successors
        successors[old].append(new)

    def _records_named(self, source: Decision, relation: Relation) -> list[Decision]:
        """Return the records that a relation names by link or file name, or else by number."""
        found = [each for target in relation.targets for each in self._records_at(source, target)]
        if not found:
            found = [
                each
                for number in relation.numbers
                for each in self._records_numbered(source, number)
            ]
        return [each for each in found if each is not source]

    def _records_at(self, source: Decision, target: str) -> Iterator[Decision]:
        """The records that a link in `source` leads to, by its path or else by its last name."""
        path, _, anchor = target.partition("#")
        beside = posixpath.normpath(posixpath.join(posixpath.dirname(source.name), path))
        for name in (beside if path else source.name, path.lstrip("/")):
            if found := self._by_location.get(f"{name}#{anchor}") or self._by_location.get(name):
                yield found
                return
        # A site's link, or a bare name, has neither the folder nor the suffix.
        parts = [
            part for part in path.split("/") if not part.lower().startswith(("index.", "readme."))
        ]
        last = next(filter(None, reversed(parts)), "")
        alike = self._by_stem.get(last) or self._by_stem.get(posixpath.splitext(last)[0], [])
        yield from _the_nearest(source, alike)

    def _records_numbered(self, source: Decision, number: int) -> list[Decision]:
        alike = self._by_number.get(number, [])
        if source.anchor:
            return [each for each in alike if each.name == source.name][:1]
        return _the_nearest(source, [each for each in alike if _is_same_series(source, each)])

    @cached_property
    def _by_location(self) -> dict[str, Decision]:
        return {decision.location: decision for decision in self.decisions}

    @cached_property
    def _by_stem(self) -> dict[str, list[Decision]]:
        by_stem = defaultdict(list)
        for decision in self.decisions:
            if not decision.anchor:
                by_stem[decision.stem].append(decision)
        return by_stem

    @cached_property
    def _by_number(self) -> dict[int | None, list[Decision]]:
        by_number = defaultdict(list)
        for decision in self.decisions:
            by_number[decision.number].append(decision)
        return by_number


def _the_nearest(source: Decision, candidates: Sequence[Decision]) -> list[Decision]:
    """Return the candidate in the same folder, or the only one. Of two that fit, take neither."""
    beside = [each for each in candidates if each.folder == source.folder] or list(candidates)
    return beside if len(beside) == 1 else []


def _is_same_series(one: Decision, other: Decision) -> bool:
    """Whether two files are in one folder, or one is in a subfolder such as an archive."""
    is_at_or_below = one.folder in (other.folder, posixpath.dirname(other.folder))
    is_above = other.folder == posixpath.dirname(one.folder)
    return (is_at_or_below or is_above) and not other.anchor
