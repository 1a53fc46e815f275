"""Adding rounds that were written beside the file's own: on another branch, or in a lost copy."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from stage_discuss.checks.engine import lint_discussion, lint_of
from stage_discuss.errors import Refused
from stage_discuss.markdown.text import Edit, content_end, line_end
from stage_discuss.protocol import edits
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.header import Waiver
from stage_discuss.protocol.headings import renumber_heading, split_seen_line
from stage_discuss.protocol.ids import mentioned_points
from stage_discuss.protocol.model import Round, id_list
from stage_discuss.protocol.parse import parse
from stage_discuss.sealing.baseline import is_same_text, words_without_ids
from stage_discuss.sealing.conflict import Conflict
from stage_discuss.store import files, revisions
from stage_discuss.store.snapshot import Snapshot

_MERGED_FIELDS = ("participants", "waived")  # the header lines that take both sides' values
_ANCESTOR, _OURS, _THEIRS = 1, 2, 3  # git's numbers for the versions of a file in conflict


class Merged(NamedTuple):
    snapshot: Snapshot
    remarks: list[str]


class _Sides(NamedTuple):
    first: Discussion  # its rounds keep their numbers
    second: Discussion
    ancestor: Discussion | None  # the file as both found it


def resolve_conflict(snapshot: Snapshot, conflict: Conflict, base_text: str | None) -> Merged:
    """Resolve a conflict: the base's rounds keep their numbers, and the other side's follow."""
    first, second, ancestor = _sides(snapshot, conflict, base_text)
    start = snapshot.with_text(re.sub(r"\r?\n", line_end(snapshot.file.text), first.text))
    inherited = len(ancestor.rounds) if ancestor else 0
    merge = _Merge(start, second, ancestor)
    merge.take_rounds(range(inherited + 1, len(second.rounds) + 1))
    merge.take_header()
    merge.excuse_gaps()
    if merge.has_moved_rounds:
        merge.append_horizontal_rule()
    return Merged(merge.snapshot, merge.remarks)


def append_side_rounds(snapshot: Snapshot, side: Discussion, positions: Collection[int]) -> Merged:
    """Append those of the rounds at some positions of `side` that the file lacks."""
    merge = _Merge(snapshot, side, ancestor=None)
    merge.take_rounds(positions)
    merge.excuse_gaps()
    return Merged(merge.snapshot, merge.remarks)


def add_waiver(snapshot: Snapshot, waiver: Waiver) -> Snapshot:
    return snapshot.with_edits(edits.add_field(snapshot.discussion, "waived", str(waiver)))


def _sides(snapshot: Snapshot, conflict: Conflict, base_text: str | None) -> _Sides:
    """Parse the versions in a conflict, and decide which side's rounds come first.

    It prefers git's own versions, which are exact. Between the markers, the two sides are partly
    blended.
    """
    name = snapshot.name
    blobs = (
        revisions.conflict_versions(snapshot.workspace.root, name)
        if snapshot.workspace.is_git
        else {}
    )
    texts = {stage: files.decode(blob, name).text for stage, blob in blobs.items()}
    first = parse(texts.get(_THEIRS, conflict.theirs))
    second = parse(texts.get(_OURS, conflict.ours))
    if conflict.ours_is_upstream:
        first, second = second, first
    if base_text is not None:
        base = parse(base_text)
        if _shared_round_count(second, base) > _shared_round_count(first, base):
            first, second = second, first
    return _Sides(first, second, parse(texts[_ANCESTOR]) if _ANCESTOR in texts else None)


def _shared_round_count(one: Discussion, other: Discussion) -> int:
    """Count the positions that hold the same round in both."""
    pairs = zip(one.rounds, other.rounds, strict=False)
    return sum(is_same_text(mine.text, theirs.text) for mine, theirs in pairs)


class _Merge:
    """Appends a side's rounds to the file, and tracks the position and the IDs that each gets."""

    def __init__(self, snapshot: Snapshot, side: Discussion, ancestor: Discussion | None) -> None:
        self.snapshot = snapshot
        self.side = side
        self.ancestor = ancestor
        self.own_rounds = snapshot.discussion.rounds
        # Both lead from the side's numbers to the file's.
        self.new_ids: dict[int, int] = {}
        self.new_positions: dict[int, int] = {}
        self.remarks: list[str] = []

    @property
    def has_moved_rounds(self) -> bool:
        return any(old != new for old, new in self.new_positions.items())

    def take_rounds(self, positions: Collection[int]) -> None:
        """Append the side's rounds at `positions`, unless the file has them; match the others."""
        for round_ in self.side.rounds:
            if own := self._same_round(round_):
                self._pair(round_, own)
            elif round_.position in positions:
                self._append(round_)
            elif own := self._edited_round(round_):
                self._pair(round_, own)
                self._take_edit(round_, own)

    def _possible_matches(self, round_: Round) -> Iterator[Round]:
        """Yield the file's rounds that could be this one, and are not yet matched with another."""
        taken = set(self.new_positions.values())
        for own in self.own_rounds:
            is_alike = own.heading.who == round_.heading.who and own.date == round_.date
            if is_alike and own.position not in taken and len(own.points) == len(round_.points):
                yield own

    def _same_round(self, round_: Round) -> Round | None:
        """Find the file's round with the same words, and the same stances on the same points."""
        for own in self._possible_matches(round_):
            has_same_words = words_without_ids(own.text) == words_without_ids(round_.text)
            if has_same_words and self._has_same_stances(round_, own):
                return own
        return None

    def _has_same_stances(self, round_: Round, own: Round) -> bool:
        new_ids = self.new_ids | _point_pairs(round_, own)
        expected = {
            (new_ids.get(response.point) if response.stance else None, response.stance)
            for response in round_.responses
        }
        return expected == {
            (response.point if response.stance else None, response.stance)
            for response in own.responses
        }

    def _edited_round(self, round_: Round) -> Round | None:
        """Find the file's version of a round that both sides inherited, and one has changed."""
        if self.ancestor is None:
            return None
        inherited = self.ancestor.rounds[round_.position - 1]
        alike = list(self._possible_matches(round_))
        unchanged = (
            own for own in alike if words_without_ids(own.text) == words_without_ids(inherited.text)
        )
        in_place = (own for own in alike if own.position == round_.position)
        return next(unchanged, None) or next(in_place, None)

    def _take_edit(self, round_: Round, own: Round) -> None:
        """Take over the side's change to an inherited round. Refuse if both changed it."""
        assert self.ancestor
        inherited = words_without_ids(self.ancestor.rounds[round_.position - 1].text)
        if words_without_ids(round_.text) == inherited:
            return  # the edit is the file's
        if words_without_ids(own.text) != inherited:
            raise self._unclear(f"both sides have changed Round {round_.number}")
        now = self.snapshot.discussion.rounds[own.position - 1]
        text = self._moved_text(round_, now.number, now.position)
        self.snapshot = self.snapshot.with_edits(
            Edit(now.start, now.start + now.text.count("\n") + 1, text)
        )

    def _pair(self, round_: Round, own: Round) -> None:
        self.new_positions[round_.position] = own.position
        self.new_ids |= _point_pairs(round_, own)

    def _append(self, round_: Round) -> None:
        """Append a round of this side, renumbering it and its points where that is needed."""
        discussion = self.snapshot.discussion
        position = len(discussion.rounds) + 1
        raised = [point.number for point in round_.points]
        is_in_place = position == round_.position and min(raised, default=0) >= discussion.next_id
        numbers = (
            raised if is_in_place else range(discussion.next_id, discussion.next_id + len(raised))
        )
        self.new_ids |= dict(zip(raised, numbers, strict=True))
        self.new_positions[round_.position] = position

        text = self._moved_text(round_, discussion.next_round, position)
        signers = [round_.signer] if round_.signer.is_complete else []
        self.snapshot = self.snapshot.with_edits(
            *edits.add_participants(discussion, signers), edits.append_round(discussion, text)
        )
        added = self.snapshot.discussion.rounds[-1]
        has_planned_ids = [point.number for point in added.points] == list(numbers)
        if not has_planned_ids or not self._has_same_stances(round_, added):
            raise self._unclear(
                f"the IDs in Round {round_.number} by {round_.signer} cannot be moved"
            )

    def _moved_text(self, round_: Round, number: int, position: int) -> str:
        """Rewrite a round with its new number and IDs, and add a remark on what changed."""
        self._require_known_points(round_)
        moves = {old: new for old, new in self.new_ids.items() if old != new}
        seen = self._seen(round_, position)
        if not moves and number == round_.number and seen == round_.seen:
            return round_.text

        entries = [
            entry._replace(start=entry.start - round_.start, end=entry.end - round_.start)
            for entry in round_.entries
        ]
        text = edits.renumbered(round_.text, entries, moves)
        own_moves = (
            f", P{point.number} is P{moves[point.number]}"
            for point in round_.points
            if point.number in moves
        )
        self.remarks.append(
            f"Round {round_.number} by {round_.signer} is now Round {number}{''.join(own_moves)}."
        )
        heading, _, body = renumber_heading(text, number).partition("\n")
        _, body = split_seen_line(body.strip("\n"))
        if seen == position - 1:
            return f"{heading}\n\n{body}"
        name = f"Round {self.snapshot.discussion.number_of(seen)}" if seen else "none"
        return f"{heading}\n\n- Seen through: {name}\n\n{body}"

    def _require_known_points(self, round_: Round) -> None:
        named = mentioned_points(round_.text) | {response.point for response in round_.responses}
        existing = {n for n, point in self.side.points.items() if point.round <= round_.position}
        if unknown := sorted((named & existing) - self.new_ids.keys()):
            raise self._unclear(
                f"Round {round_.number} by {round_.signer} speaks of {id_list(unknown)}, from a "
                "round that the other side lacks or has changed, so it is not clear which point "
                "that is here"
            )

    def _seen(self, round_: Round, position: int) -> int:
        """Count the file's first rounds that this round's writer could see.

        `Seen through` cannot express a gap. A round that answers a point from its own side is
        therefore taken to have seen every earlier round.
        """
        known = {new for old, new in self.new_positions.items() if old <= round_.seen}
        seen = 0
        while seen + 1 in known and seen + 1 < position:
            seen += 1
        answered = (self.side.points.get(response.point) for response in round_.responses)
        sources = (
            self.new_positions[point.round]
            for point in answered
            if point and point.round < round_.position
        )
        return seen if max(sources, default=0) <= seen else position - 1

    def take_header(self) -> None:
        """Take over the side's participants and waivers, and whatever only it has changed."""
        own = self.snapshot.discussion
        if self.ancestor and _head_words(self.side) not in map(_head_words, (self.ancestor, own)):
            if _head_words(own) == _head_words(self.ancestor):
                self._take_whole_head()
            else:
                self.remarks.append(
                    "Both sides changed the text above the rounds; the base's was kept."
                )
        listed = [who for who in self.side.header.participants if who.is_complete]
        self.snapshot = self.snapshot.with_edits(
            *edits.add_participants(self.snapshot.discussion, listed)
        )
        for waiver in self.side.header.waivers:
            moved = self._moved_waiver(waiver)
            is_inherited = self.ancestor is not None and waiver in self.ancestor.header.waivers
            if not is_inherited and moved not in self.snapshot.discussion.header.waivers:
                self.snapshot = add_waiver(self.snapshot, moved)

    def _take_whole_head(self) -> None:
        """Take this side's text above the rounds, and keep the other's participants and waivers."""
        own = self.snapshot.discussion
        waived = {field.start for field in self.side.header.all("waived")}
        lines = [line for at, line in enumerate(self.side.head.split("\n")) if at not in waived]
        if not self.side.is_open and self.has_moved_rounds:
            self.remarks.append("Its closing summary or its record may still have the old numbers.")
        self.snapshot = self.snapshot.with_edits(
            Edit(0, content_end(own.lines, own.head_end), "\n".join(lines))
        )
        self.snapshot = self.snapshot.with_edits(
            *edits.add_participants(self.snapshot.discussion, own.header.participants)
        )
        for waiver in own.header.waivers:
            self.snapshot = add_waiver(self.snapshot, waiver)

    def _moved_waiver(self, waiver: Waiver) -> Waiver:
        for round_ in self.side.rounds:
            if round_.number == waiver.round and round_.position in self.new_positions:
                position = self.new_positions[round_.position]
                return waiver._replace(round=self.snapshot.discussion.number_of(position))
        return waiver

    def excuse_gaps(self) -> None:
        """Waive the unanswered points in the rounds that were merged in.

        Each side owed nothing on the other's points, which the merged file cannot show.
        """
        if not self.has_moved_rounds:
            return
        context = lint_of(self.snapshot).context._replace(violations=())
        for finding in lint_discussion(context, self.snapshot.settings.levels).findings:
            if finding.rule == "unanswered-point" and finding.round > len(self.own_rounds):
                number = self.snapshot.discussion.number_of(finding.round)
                reason = "it was written without the rounds that were merged in above it"
                self.snapshot = add_waiver(self.snapshot, Waiver(finding.rule, number, reason))

    def append_horizontal_rule(self) -> None:
        """End the file in a horizontal rule, which is no part of its last round.

        A later commit of the side still has the old numbers. The rule makes that commit conflict
        too, so `restore` renumbers it. Otherwise git would append its rounds unchanged.
        """
        lines = self.snapshot.discussion.lines
        last = self.snapshot.discussion.rounds[-1]
        if self.snapshot.discussion.blank:
            return
        side_ends_in_dashes = self.side.text.rstrip().endswith("---")
        end = last.start + last.text.count("\n") + 1
        rule = "\n***" if side_ends_in_dashes else "\n---"
        self.snapshot = self.snapshot.with_edits(Edit(end, len(lines), rule))

    def _unclear(self, why: str) -> Refused:
        return Refused(
            f"{self.snapshot.name} was left as it is, since {why}",
            advice="Put the rounds together by hand, then run `discuss lint`. "
            "If a commit was skipped or moved, abort, and apply the commits in their order.",
        )


def _point_pairs(round_: Round, own: Round) -> dict[int, int]:
    return {old.number: new.number for old, new in zip(round_.points, own.points, strict=False)}


def _head_words(discussion: Discussion) -> list[str]:
    """List the words above the rounds, without the header lines that are merged."""
    merged = {field.start for field in discussion.header.fields if field.key in _MERGED_FIELDS}
    lines = enumerate(discussion.lines[: discussion.head_end])
    return [word for at, line in lines if at not in merged for word in line.split()]
