"""Which records are in force, and which supersede or amend which."""

import posixpath
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from stage_discuss.records.read.decision import Decision
from stage_discuss.records.read.relations import MAY_RELATE, Claim

_Links = dict[Decision, list[Decision]]


class Lineage:
    """A record is out if its status ends it, or if another one supersedes the whole of it."""

    def __init__(self, decisions: Sequence[Decision]) -> None:
        self.decisions = decisions
        self._whole: _Links = defaultdict(list)
        self._partial: _Links = defaultdict(list)
        self._amendments: _Links = defaultdict(list)
        self._have_been_read: set[Decision] = set()
        for decision in decisions:
            if MAY_RELATE.search(decision.text):
                self._read(decision)

    def is_in_force(self, decision: Decision) -> bool:
        return decision.status not in ("superseded", "rejected") and not self._whole[decision]

    def superseded_by(self, decision: Decision) -> list[Decision]:
        """For a record that is in force, those that supersede a part of it."""
        return list(dict.fromkeys(self._partial[decision]))

    def amended_by(self, decision: Decision) -> list[Decision]:
        return list(dict.fromkeys(self._amendments[decision]))

    def speaking_for(self, decision: Decision) -> list[Decision]:
        """The record or its last successors, and their amendments; only those that are in force."""
        reached = [decision]
        for each in reached:
            self._read(each)
            following = self._amendments[each] if self.is_in_force(each) else self._whole[each]
            reached += [other for other in dict.fromkeys(following) if other not in reached]
        return list(filter(self.is_in_force, reached))

    def _read(self, decision: Decision) -> None:
        if decision in self._have_been_read:
            return
        self._have_been_read.add(decision)
        for claim in decision.claims:
            for other in self._named(decision, claim):
                if claim.kind in ("supersedes", "amends"):
                    self._link(other, decision, claim)
                else:
                    self._link(decision, other, claim)

    def _link(self, old: Decision, new: Decision, claim: Claim) -> None:
        if new.status == "rejected":
            return
        if claim.kind in ("amends", "amended by"):
            self._amendments[old].append(new)
            return
        is_only_the_new_ones_word = claim.kind == "supersedes"
        if is_only_the_new_ones_word and new.status == "proposed":
            return
        was_accepted = new.status in ("accepted", "superseded")
        is_called_partial = any(
            each.kind == "superseded by" and not each.is_whole and new in self._named(old, each)
            for each in old.claims
        )
        is_sure = was_accepted or not is_only_the_new_ones_word
        is_whole = claim.is_whole and is_sure and not is_called_partial
        (self._whole if is_whole else self._partial)[old].append(new)

    def _named(self, source: Decision, claim: Claim) -> list[Decision]:
        found = [each for target in claim.targets for each in self._at(source, target)]
        if not found:
            found = [each for number in claim.numbers for each in self._numbered(source, number)]
        return [each for each in found if each is not source]

    def _at(self, source: Decision, target: str) -> Iterator[Decision]:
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

    def _numbered(self, source: Decision, number: int) -> list[Decision]:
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
    """The one in the same folder, or the only one. Of two that fit, neither is taken."""
    beside = [each for each in candidates if each.folder == source.folder] or list(candidates)
    return beside if len(beside) == 1 else []


def _is_same_series(one: Decision, other: Decision) -> bool:
    """Whether two files are in one folder, or one is in a subfolder such as an archive."""
    is_at_or_below = one.folder in (other.folder, posixpath.dirname(other.folder))
    is_above = other.folder == posixpath.dirname(one.folder)
    return (is_at_or_below or is_above) and not other.anchor
