"""Bringing the history up to date with the file: what is new in it, and what has gone from it.

A round that cannot be recorded as it is, or that git has overwritten, is still kept as text, by the
event `seen`. `restore` can append such an *unrecorded* round again.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from stage_discuss.checks.engine import lint_of
from stage_discuss.evidence.citations import Sources
from stage_discuss.markdown.text import line_end
from stage_discuss.protocol.model import Round
from stage_discuss.sealing.accidents import is_reopened_by_accident
from stage_discuss.sealing.baseline import (
    APPEND_ONLY,
    Baseline,
    RecordedRound,
    fingerprint,
    is_unchanged,
    match_rounds,
    missing_from,
)
from stage_discuss.sealing.commits import are_on_a_branch
from stage_discuss.store.history import Event, Head, History, event
from stage_discuss.store.snapshot import Snapshot

CitedLines = Callable[[Round], dict[str, str]]  # from each citation in a round to a digest


def events_to_catch_up(snapshot: Snapshot, *, seal: bool = False) -> list[Event]:
    """Make the events that bring the history up to date with the file. `seal` seals every round."""
    history = snapshot.history
    discussion = snapshot.discussion
    if snapshot.raw is None or history.log is None or snapshot.conflict:
        return []
    if snapshot.violations and snapshot.settings.levels.get(APPEND_ONLY) != "off":
        # Recording now would bless the damage. Only keep the text of what is new.
        known = {round_.position for round_ in match_rounds(discussion, snapshot.baseline).values()}
        new = [round_ for round_ in discussion.rounds if round_.position not in known]
        return list(_keep_unrecorded(history, new))

    sealed_count = len(discussion.rounds) if seal else snapshot.sealed_count
    recordable_count = _count_recordable(snapshot, sealed_count)
    cited_lines = partial(Sources(snapshot.workspace, snapshot.path).cited_in, discussion)
    rounds = _events_for_rounds(snapshot, recordable_count, sealed_count, cited_lines)
    return [*_events_for_head(snapshot), *rounds]


def _count_recordable(snapshot: Snapshot, sealed_count: int) -> int:
    """Count the first rounds that can be recorded.

    Stop at a round that is misnumbered, unsigned, or both unsealed and faulty, so that its writer
    can still take it back. Also stop where the discussion ended.
    """
    lint = lint_of(snapshot)
    count = lint.recordable_count
    if count > sealed_count and any(error.round == count for error in lint.errors):
        count -= 1
    if lint.has_round_after_the_end:
        count = min(count, snapshot.baseline.ended_after or 0)
    return max(count, 0)


def _events_for_head(snapshot: Snapshot) -> list[Event]:
    """Record the text above the rounds if it has changed, unless by accident."""
    recorded = snapshot.history.head
    ended_after = None
    if recorded and snapshot.committed is None and lint_of(snapshot).has_round_after_the_end:
        ended_after = recorded.ended_after  # such a round must not move the end
    head = head_of(snapshot, ended_after)
    if recorded is None:
        return [head.event]
    is_damaged = not snapshot.discussion.header.get("status") or is_reopened_by_accident(snapshot)
    return [] if is_damaged or head == recorded else [head.event]


def head_of(snapshot: Snapshot, ended_after: int | None = None) -> Head:
    """Describe the text above the rounds. By default, an ended discussion ends after its last."""
    discussion = snapshot.discussion
    if ended_after is None and not discussion.is_open:
        ended_after = len(discussion.rounds)
    context = discussion.body(discussion.context)
    return Head(
        discussion.head, context, ended_after, snapshot.file.encoding, line_end(snapshot.file.text)
    )


def round_event(round_: Round, is_sealed: bool, cited: dict[str, str] | None) -> Event:
    return event(
        "round",
        position=round_.position,
        number=round_.number,
        text=round_.text,
        digest=fingerprint(round_.text),
        sealed=is_sealed,
        cited=cited,
        protected=is_sealed,
    )


def _events_for_rounds(
    snapshot: Snapshot, recordable_count: int, sealed_count: int, cited_lines: CitedLines
) -> Iterator[Event]:
    """Record the first `recordable_count` rounds, and keep the text of any others."""
    history = snapshot.history
    rounds = snapshot.discussion.rounds
    overwritten = _overwritten_by_git(snapshot, recordable_count)
    may_be_hidden_by_git = snapshot.baseline.gone_uncommitted and not overwritten
    if len(rounds) < max(history.rounds, default=0) and not may_be_hidden_by_git:
        yield event("drop", keep=len(rounds))

    for round_ in rounds[:recordable_count]:
        recorded = history.rounds.get(round_.position)
        is_sealed = round_.position <= sealed_count
        round_digest = fingerprint(round_.text)
        if recorded and recorded.digest == round_digest:
            if is_sealed and not recorded.sealed:
                yield event("seal", position=round_.position, protected=True)
        elif recorded and recorded.sealed and is_unchanged(recorded, round_):  # only reformatted
            yield round_event(round_, True, history.cited.get(recorded.digest))
        elif round_digest in history.cited:  # it was here before, and cites the lines of that time
            yield round_event(round_, is_sealed, None)
        else:
            yield round_event(round_, is_sealed, cited_lines(round_))
    yield from map(_overwritten_event, overwritten)
    yield from _keep_unrecorded(history, rounds[recordable_count:])


def events_before_appending(before: Snapshot, after: Snapshot) -> list[Event]:
    """Keep the rounds that git took out of the file, when a command appends one in their place.

    `git stash` removed Round 3, say, and `add` now writes another Round 3. The history holds one
    round for each position, so the first must become an unrecorded one.
    """
    count = len(before.discussion.rounds)
    gone = before.baseline.gone_uncommitted
    if not gone or min(gone) <= count or len(after.discussion.rounds) <= count:
        return []
    missing = missing_from(gone.values(), after.discussion.rounds)
    return [event("drop", keep=count), *map(_overwritten_event, missing)] if missing else []


def _overwritten_event(recorded: RecordedRound) -> Event:
    return event(
        "seen", number=recorded.number, text=recorded.text, sealed=recorded.sealed, displaced=True
    )


def _overwritten_by_git(snapshot: Snapshot, recordable_count: int) -> list[RecordedRound]:
    """Find the recorded rounds that git has replaced with different ones, as after a pull."""
    if snapshot.committed is None and not snapshot.baseline.gone_uncommitted:
        return []
    recorded = snapshot.history.rounds
    gone = sorted(recorded.keys() - match_rounds(snapshot.discussion, Baseline(recorded)).keys())
    if not gone or gone[0] > recordable_count:
        return []
    rounds = [recorded[position] for position in gone]
    return [] if are_on_a_branch(snapshot, rounds) else rounds


def _keep_unrecorded(history: History, rounds: Sequence[Round]) -> Iterator[Event]:
    known = {recorded.digest for recorded in (*history.unrecorded, *history.rounds.values())}
    for round_ in rounds:
        if fingerprint(round_.text) not in known:
            yield event("seen", number=round_.number, text=round_.text)
