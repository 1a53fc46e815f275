"""Comparing a discussion with its recorded rounds, which never change once they are sealed."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Literal, NamedTuple

from stage_discuss.markdown.text import digest
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.headings import read_round_heading
from stage_discuss.protocol.ids import strip_ids
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.sealing.conflict import Conflict, find_conflict
from stage_discuss.sealing.formatting import says_the_same

APPEND_ONLY = "append-only"  # the rule's name, as it stands in a waiver


class RecordedRound(NamedTuple):
    """A round as the history or a commit holds it."""

    number: int
    text: str
    digest: str
    sealed: bool
    protected: bool = False  # an edit counts even before a commit; false in old histories

    @property
    def signer(self) -> Participant | None:
        heading = read_round_heading(self.text.partition("\n")[0])
        return heading.who if heading else None


class Baseline(NamedTuple):
    """What a discussion is compared with: its history, or its last commit."""

    rounds: Mapping[int, RecordedRound]  # by position; a damaged history may lack some
    head: str = ""  # everything above the rounds
    context: str | None = None  # None until it is sealed
    ended_after: int | None = None  # the number of rounds when it was settled or closed
    committed_count: int = 0  # how many of the rounds a commit holds
    # Rounds of a tracked file that no commit holds, and that are gone. Git may only be hiding them.
    gone_uncommitted: Mapping[int, RecordedRound] = {}

    @property
    def last_position(self) -> int:
        return max(self.rounds, default=0)

    def conflict(self, discussion: Discussion) -> Conflict | None:
        """Find the file's merge conflict, if any.

        Markers that were recorded in a round are just text.
        """
        if "<<<<<<<" not in discussion.text:
            return None
        conflict = find_conflict(discussion.lines, discussion.code_lines)
        if conflict is None:
            return None
        recorded = self.rounds.get(discussion.round_at(conflict.line))
        if recorded and "<<<<<<<" in recorded.text:
            return None
        return conflict

    def sealed_count(self, discussion: Discussion) -> int:
        """Count the rounds that can no longer change."""
        count = len(discussion.rounds)
        last = self.rounds.get(count)
        if count == 0 or not discussion.is_open or (last and last.sealed):
            return count
        return count - 1


class Violation(NamedTuple):
    """One difference from the baseline. The Context counts as a part of Round 1."""

    kind: Literal["changed", "gone", "moved", "context"]
    position: int
    recorded: RecordedRound
    now: Round | None = None

    @property
    def shifts_rounds(self) -> bool:
        """Tell whether this leaves later rounds at other positions than the baseline has them."""
        return self.kind in ("gone", "moved")


def find_violations(discussion: Discussion, baseline: Baseline) -> list[Violation]:
    """List the differences from the baseline. Of the rounds that moved, only the first is named."""
    matches = match_rounds(discussion, baseline)
    violations = []
    for position, recorded in sorted(baseline.rounds.items()):
        now = matches.get(position)
        if now is None:
            violations.append(Violation("gone", position, recorded))
        elif not _may_still_change(discussion, recorded, now) and not is_unchanged(recorded, now):
            violations.append(Violation("changed", position, recorded, now))

    if len(matches) == len(baseline.rounds):
        for position, now in sorted(matches.items()):
            if now.position != position:
                violations.append(Violation("moved", position, baseline.rounds[position], now))
                break

    if baseline.context is not None:
        context = discussion.body(discussion.context)
        if not is_same_text(baseline.context, context):
            recorded = RecordedRound(1, baseline.context, digest="", sealed=True)
            violations.append(Violation("context", 1, recorded))
    return violations


def _may_still_change(discussion: Discussion, recorded: RecordedRound, now: Round) -> bool:
    """Tell whether a round's writer may still change it: it is the last, and is not sealed."""
    is_last = now.position == len(discussion.rounds)
    return is_last and not recorded.sealed and now.heading.who == recorded.signer


def committed_baseline(committed: Discussion, now: Discussion) -> Baseline:
    """Make the baseline of a commit, without the rounds whose edit a newer waiver accepts."""
    waived = _newly_waived_rounds(committed, now)
    rounds = {round_.position: as_recorded(round_, sealed=True) for round_ in committed.rounds}
    context = None
    if rounds and 1 not in waived:
        context = committed.body(committed.context)
    ended_after = None if committed.is_open or waived else len(rounds)
    baseline = Baseline(rounds, committed.head, context, ended_after, committed_count=len(rounds))

    violations = find_violations(now, baseline)
    if any(
        violation.shifts_rounds and violation.recorded.number in waived for violation in violations
    ):
        # Positions mean nothing from there on. The rounds above still have to match the commit.
        first_shifted = min(
            violation.position for violation in violations if violation.kind != "changed"
        )
        rounds = {position: rounds[position] for position in rounds if position < first_shifted}
    rounds = {at: recorded for at, recorded in rounds.items() if recorded.number not in waived}
    return baseline._replace(rounds=rounds)


def _newly_waived_rounds(committed: Discussion, now: Discussion) -> set[int]:
    waivers = [waiver for waiver in now.header.waivers if waiver.rule == APPEND_ONLY]
    for waiver in committed.header.waivers:
        if waiver in waivers:
            waivers.remove(waiver)
    return {waiver.round for waiver in waivers}


def add_uncommitted_rounds(
    baseline: Baseline, uncommitted: Mapping[int, RecordedRound], now: Discussion
) -> Baseline:
    """Add to a commit's baseline the later rounds that only the history holds.

    Commits protect what they hold, and the history protects the rest. A missing round goes into
    `gone_uncommitted` and is no violation, since git may just be hiding it.
    """
    if not uncommitted:
        return baseline
    matches = match_rounds(now, Baseline({**baseline.rounds, **uncommitted}))
    gone_uncommitted = {at: recorded for at, recorded in uncommitted.items() if at not in matches}
    in_place = {position for position, round_ in matches.items() if round_.position == position}
    guarded = {
        position: recorded
        for position, recorded in uncommitted.items()
        if recorded.protected and position in in_place
    }
    return baseline._replace(
        rounds={**baseline.rounds, **guarded}, gone_uncommitted=gone_uncommitted
    )


def as_recorded(round_: Round, sealed: bool) -> RecordedRound:
    """Put a round in the form in which it is recorded."""
    return RecordedRound(round_.number, round_.text, fingerprint(round_.text), sealed)


def text_as_recorded(text: str) -> RecordedRound:
    """Make a sealed, recorded round of a text. Its number is 0 when the heading has none."""
    heading = read_round_heading(text.partition("\n")[0])
    return RecordedRound((heading and heading.number) or 0, text, fingerprint(text), sealed=True)


def fingerprint(text: str) -> str:
    """Make a digest that ignores line ends and trailing white space."""
    return digest("\n".join(map(str.rstrip, text.split("\n"))))


def is_unchanged(recorded: RecordedRound, round_: Round) -> bool:
    """Tell whether a round says what was recorded of it, apart from formatting."""
    return round_.text == recorded.text or is_same_text(recorded.text, round_.text)


def is_same_text(recorded: str, now: str) -> bool:
    """Tell whether two texts differ at most in formatting, which is not rewriting."""
    if fingerprint(recorded) == fingerprint(now):
        return True
    return says_the_same(recorded, now)


def missing_from(
    recorded_rounds: Iterable[RecordedRound], rounds: Sequence[Round]
) -> list[RecordedRound]:
    """List the recorded rounds that are not among `rounds`, even renumbered or with other IDs."""
    recorded_rounds = list(recorded_rounds)
    if not recorded_rounds:
        return []
    in_file: Counter[object] = Counter(
        (round_.heading.who, words_without_ids(round_.text)) for round_ in rounds
    )
    lacking = []
    for recorded in recorded_rounds:
        key = (recorded.signer, words_without_ids(recorded.text))
        in_file[key] -= 1
        if in_file[key] < 0:
            lacking.append(recorded)
    return lacking


def words_without_ids(round_text: str) -> tuple[str, ...]:
    """Reduce a round to what a merge leaves unchanged: its words, without any IDs."""
    body = re.sub(r"(?m)^\W*Seen through:.*", "", round_text.partition("\n")[2])
    return tuple(re.findall(r"[^\W_]+", strip_ids(body)))


def match_rounds(discussion: Discussion, baseline: Baseline) -> dict[int, Round]:
    """Map each recorded position to the round of the file that it has become."""
    matches: dict[int, Round] = {}
    unmatched = {round_.position: round_ for round_ in discussion.rounds}
    for position, recorded in baseline.rounds.items():
        if position in unmatched and unmatched[position].text == recorded.text:
            matches[position] = unmatched.pop(position)

    for key_of in _MATCH_KEYS:
        if len(matches) == len(baseline.rounds) or not unmatched:
            break
        candidates: dict[Hashable, list[Round]] = {}
        for round_ in unmatched.values():
            candidates.setdefault(key_of(as_recorded(round_, sealed=False)), []).append(round_)
        for position, recorded in baseline.rounds.items():
            if position in matches:
                continue
            if same := candidates.get(key_of(recorded)):
                matches[position] = unmatched.pop(same.pop(0).position)
    return matches


def _whole_text(recorded: RecordedRound) -> Hashable:
    return fingerprint(recorded.text)


def _number_and_signer(recorded: RecordedRound) -> Hashable:
    return recorded.number, recorded.signer


def _text_below_heading(recorded: RecordedRound) -> Hashable:
    return fingerprint(recorded.text.partition("\n")[2])


# The ways to recognise a round that was moved or edited, the surest first.
_MATCH_KEYS: tuple[Callable[[RecordedRound], Hashable], ...] = (
    _whole_text,
    _number_and_signer,
    _text_below_heading,
)
