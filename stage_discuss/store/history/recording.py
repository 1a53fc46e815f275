"""Building events: from what is new in a file, and from what an operation did."""

from collections.abc import Iterator, Sequence

from stage_discuss.markdown.text import digest, line_end, one_line
from stage_discuss.protocol.append_only import (
    APPEND_ONLY,
    Baseline,
    RecordedRound,
    Violation,
    as_recorded,
    fingerprint,
    is_unchanged,
    match_rounds,
)
from stage_discuss.protocol.citations import citations_in
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.store.checks import is_reopened_by_accident
from stage_discuss.store.history.events import (
    DraftAsked,
    Event,
    HeadRecorded,
    PairStarted,
    ReplyAdded,
    ReplyReceived,
    ReplyRefused,
    RoundRecorded,
    RoundsDropped,
    RoundSealed,
    RoundSetAside,
    RoundsFound,
    RoundsReturned,
    SentPrompt,
    SignerStated,
    Usage,
)
from stage_discuss.store.history.replay import History
from stage_discuss.store.snapshot import Snapshot, are_on_a_branch
from stage_discuss.store.sources import Sources


def unrecorded_events(snapshot: Snapshot, *, seal: bool = False) -> list[Event]:
    """The events that bring the history up to date with the file. `seal` seals every round."""
    history = snapshot.history
    if snapshot.raw is None or history.log is None or snapshot.lint.conflict:
        return []
    if snapshot.lint.violations and snapshot.settings.levels.get(APPEND_ONLY) != "off":
        matched = match_rounds(snapshot.discussion, snapshot.lint.baseline).values()
        known = {round_.position for round_ in matched}
        newer = [each for each in snapshot.discussion.rounds if each.position not in known]
        return list(_set_aside_events(snapshot, newer))

    events: list[Event] = []
    head = _head_event(snapshot)
    has_status = bool(snapshot.discussion.header.get("status"))
    is_head_intact = has_status and not is_reopened_by_accident(snapshot)
    if history.head is None or (is_head_intact and head != history.head):
        events.append(head)
    round_count = len(snapshot.discussion.rounds)
    sealed_count = round_count if seal else snapshot.lint.context.sealed_count
    recordable = _recordable_rounds(snapshot, sealed_count)
    round_events = list(_round_events(snapshot, recordable, sealed_count))
    displaced = _displaced_rounds(snapshot, recordable)
    vanished = snapshot.lint.baseline.vanished
    has_fewer_rounds = round_count < max(history.rounds, default=0)
    may_be_hidden_by_git = bool(vanished) and not displaced
    if has_fewer_rounds and not may_be_hidden_by_git:
        events.append(RoundsDropped(keep=round_count))
    events += round_events
    events += [
        RoundSetAside(record.number, record.text, record.sealed or None) for record in displaced
    ]
    return [*events, *_set_aside_events(snapshot, snapshot.discussion.rounds[len(recordable) :])]


def _head_event(snapshot: Snapshot) -> HeadRecorded:
    discussion = snapshot.discussion
    return HeadRecorded(
        text=discussion.head,
        context=discussion.body(discussion.context),
        ended_after=_ended_after(snapshot),
        encoding=snapshot.file.encoding,
        line_end=line_end(snapshot.file.text),
    )


def _ended_after(snapshot: Snapshot) -> int | None:
    if snapshot.discussion.is_open:
        return None
    head = snapshot.history.head
    # A round that was added after the end must not move the end.
    if head and snapshot.committed is None and snapshot.lint.has_round_after_the_end:
        return head.ended_after
    return len(snapshot.discussion.rounds)


def _recordable_rounds(snapshot: Snapshot, sealed_count: int) -> Sequence[Round]:
    """The clearly identified rounds, without a faulty unsealed one or any after the end."""
    lint = snapshot.lint
    count = lint.recordable_count
    ends_unsealed = count > sealed_count
    if ends_unsealed and any(error.round == count for error in lint.errors):
        count -= 1
    if lint.has_round_after_the_end:
        count = min(count, lint.baseline.ended_after or 0)
    return snapshot.discussion.rounds[: max(count, 0)]


def _round_events(
    snapshot: Snapshot, rounds: Sequence[Round], sealed_count: int
) -> Iterator[Event]:
    sources = Sources(snapshot.workspace, snapshot.path)
    for round_ in rounds:
        record = snapshot.history.rounds.get(round_.position)
        is_sealed = round_.position <= sealed_count
        if record is None or _was_rewritten(record, round_):
            yield _round_event(snapshot, sources, round_, is_sealed)
        elif record.digest != fingerprint(round_.text):  # reformatted; next time, it is quick again
            event = _round_event(snapshot, sources, round_, is_sealed or record.sealed)
            yield event._replace(cited=snapshot.history.cited.get(record.digest))
        elif is_sealed and not record.sealed:
            yield RoundSealed(round_.position, protected=True)


def _was_rewritten(record: RecordedRound, round_: Round) -> bool:
    """Whether a round differs from what was recorded, and if sealed, in more than its form.

    An unsealed round may change anyway, so it is not worth asking whether only its form has.
    """
    if not record.sealed:
        return record.digest != fingerprint(round_.text)
    return not is_unchanged(record, round_)


def _round_event(
    snapshot: Snapshot, sources: Sources, round_: Round, is_sealed: bool
) -> RoundRecorded:
    """The event that records a round, with digests of its cited lines if they are new."""
    record = as_recorded(round_, is_sealed)
    cited = None
    if record.digest not in snapshot.history.cited:
        cited = sources.digests(citations_in(snapshot.discussion, round_))
    return RoundRecorded(
        round_.position,
        record.number,
        record.text,
        record.digest,
        record.sealed,
        cited,
        record.sealed,
    )


def _displaced_rounds(snapshot: Snapshot, recordable: Sequence[Round]) -> list[RecordedRound]:
    """In a tracked file, the recorded rounds that git hid, and whose place another has taken."""
    if snapshot.committed is None and not snapshot.lint.baseline.vanished:
        return []
    recorded = snapshot.history.rounds
    matches = match_rounds(snapshot.discussion, Baseline(recorded))
    gone = sorted(recorded.keys() - matches.keys())
    if not gone or gone[0] > len(recordable):
        return []
    records = [recorded[position] for position in gone]
    return [] if are_on_a_branch(snapshot, records) else records


def _set_aside_events(snapshot: Snapshot, rounds: Sequence[Round]) -> Iterator[Event]:
    history = snapshot.history
    known = {record.digest for record in (*history.set_aside, *history.rounds.values())}
    for round_ in rounds:
        if fingerprint(round_.text) not in known:
            yield RoundSetAside(round_.number, round_.text)


def accepted_edits(snapshot: Snapshot, violations: Sequence[Violation]) -> list[Event]:
    """The events that make the history agree with edited text. The old text stays in the log."""
    sources = Sources(snapshot.workspace, snapshot.path)
    events: list[Event] = []
    for violation in violations:
        if violation.now is None:
            events.append(_head_event(snapshot))
        else:
            event = _round_event(snapshot, sources, violation.now, is_sealed=True)
            events.append(event._replace(position=violation.position))
    return events


def accepted_shift(snapshot: Snapshot) -> list[Event]:
    """The events that accept deleted or moved rounds. Those from there on are recorded anew."""
    first = min(violation.position for violation in snapshot.lint.violations)
    return [RoundsDropped(keep=first - 1), _head_event(snapshot)]


def reopened(snapshot: Snapshot) -> Event:
    """The event that records the header of a reopened discussion."""
    return _head_event(snapshot)


def rounds_found(history: History, copy: History) -> list[Event]:
    """The events that keep what a history's copy has, and the history has never had."""
    known = history.cited.keys() | history.ever_found | {each.digest for each in history.set_aside}
    texts = [record.text for _, record in sorted(copy.rounds.items())]
    events: list[Event] = []
    for found in [*copy.found, RoundsFound(texts, list(range(1, len(texts) + 1)))]:
        lacking = [at for at in found.lacking if fingerprint(found.texts[at - 1]) not in known]
        if lacking:
            events.append(found._replace(lacking=lacking))
    newly_set_aside = [record for record in copy.set_aside if record.digest not in known]
    return [
        *events,
        *(
            RoundSetAside(record.number, record.text, record.sealed or None)
            for record in newly_set_aside
        ),
    ]


def rounds_returned() -> Event:
    return RoundsReturned()


def rounds_removed(keep: int) -> Event:
    return RoundsDropped(keep)


def message_digest(text: str) -> str:
    """A digest that identifies a prompt or a reply, however it was wrapped on the way."""
    return digest(one_line(text))


def planned_prompt(
    discussion: Discussion,
    who: Participant,
    *,
    blind: bool = False,
    anonymous: bool = False,
    shared: bool = False,
) -> SentPrompt:
    """What a prompt for the next round is going to show."""
    return SentPrompt(
        who=who,
        round=discussion.next_round,
        after=len(discussion.rounds),
        next_id=discussion.next_id,
        blind=blind,
        anonymous=anonymous,
        shared=shared,
    )


def prompt_sent(
    planned: SentPrompt, text: str, role: str | None, includes: list[str] | None
) -> SentPrompt:
    """Complete the event from `planned_prompt`, once the prompt's text is known."""
    asks_end_line = f"{END_LINE} {planned.round}" in text or None
    return planned._replace(
        prompt=message_digest(text), role=role, includes=includes, asks_end_line=asks_end_line
    )


def pair_started() -> Event:
    return PairStarted()


def draft_asked(decision: str, status: str) -> Event:
    return DraftAsked(decision, status or None)


def reply_received(paste: str) -> Event:
    return ReplyReceived(paste)


def reply_refused(
    discussion: Discussion, who: Participant, body: str, repair_prompt: str, is_cut: bool
) -> Event:
    asks_end_line = END_LINE in repair_prompt
    return ReplyRefused(who, len(discussion.rounds), body, is_cut or None, asks_end_line or None)


def signer_stated(discussion: Discussion, who: Participant, signature: str) -> Event:
    return SignerStated(who, len(discussion.rounds), signature)


def reply_added(
    before: Discussion,
    who: Participant,
    paste: str,
    round_: Round,
    usage: Usage | None,
    read: dict[str, str],
) -> Event:
    return ReplyAdded(
        who=who,
        reply=message_digest(paste),
        round=fingerprint(round_.text),
        listed=who not in before.participants,
        usage=usage or None,
        read=read or None,
    )


def round_reread(history: History, old: Round, new: Round, read: dict[str, str]) -> list[Event]:
    """The events that put a round with the user's readings in the place of the last one."""
    events: list[Event] = [RoundsDropped(keep=old.position - 1)]
    old_digest = fingerprint(old.text)
    listed = old_digest in history.rounds_that_listed_their_signer
    usage = history.usage.get(old_digest)
    for reply, round_digest in history.round_of_reply.items():
        if round_digest == old_digest:
            events.append(ReplyAdded(new.signer, reply, fingerprint(new.text), listed, usage, read))
    return events
