"""Keeping the history in step with the file: what is new in it, and what has gone from it."""

import contextlib
from collections.abc import Callable, Iterator, Sequence

from stage_discuss.errors import set_notice
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import digest, line_end, plural
from stage_discuss.protocol.append_only import (
    Baseline,
    RecordedRound,
    fingerprint,
    is_unchanged,
    match_rounds,
    missing_from,
    text_as_recorded,
)
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.parse import parse
from stage_discuss.store import backup
from stage_discuss.store.history import Event, Head, History, event
from stage_discuss.store.snapshot import Snapshot, are_on_a_branch, baseline_of_commit
from stage_discuss.store.workspace import references_folder

CitedLines = Callable[[Round], dict[str, str]]  # from each citation in a round to a digest


def head_of(snapshot: Snapshot, ended_after: int | None = None) -> Head:
    """The head as it should be recorded. By default, an ending counts from the last round."""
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


def events_for_rounds(
    snapshot: Snapshot, fit_count: int, sealed_count: int, cited_lines: CitedLines
) -> Iterator[Event]:
    """The events that record the first `fit_count` rounds, and keep the text of any others."""
    history = snapshot.history
    rounds = snapshot.discussion.rounds
    displaced = _displaced_rounds(snapshot, fit_count)
    may_be_hidden_by_git = snapshot.baseline.vanished and not displaced
    if len(rounds) < max(history.rounds, default=0) and not may_be_hidden_by_git:
        yield event("drop", keep=len(rounds))

    for round_ in rounds[:fit_count]:
        recorded = history.rounds.get(round_.position)
        is_sealed = round_.position <= sealed_count
        round_digest = fingerprint(round_.text)
        if recorded and recorded.digest == round_digest:
            if is_sealed and not recorded.sealed:
                yield event("seal", position=round_.position, protected=True)
        elif recorded and recorded.sealed and is_unchanged(recorded, round_):  # only reformatted
            yield round_event(round_, True, history.cited.get(recorded.digest))
        else:
            yield round_event(
                round_, is_sealed, None if round_digest in history.cited else cited_lines(round_)
            )
    yield from map(_displaced_event, displaced)
    yield from set_aside_events(history, rounds[fit_count:])


def make_room(old: Snapshot, new: Snapshot) -> list[Event]:
    """Set aside the rounds that git dropped, when a command appends another in their place."""
    count = len(old.discussion.rounds)
    vanished = old.baseline.vanished
    if not vanished or min(vanished) <= count or len(new.discussion.rounds) <= count:
        return []
    lacking = missing_from(vanished.values(), new.discussion.rounds)
    return [event("drop", keep=count), *map(_displaced_event, lacking)] if lacking else []


def _displaced_event(record: RecordedRound) -> Event:
    return event(
        "seen", number=record.number, text=record.text, sealed=record.sealed, displaced=True
    )


def _displaced_rounds(snapshot: Snapshot, fit_count: int) -> list[RecordedRound]:
    """In a tracked file, the recorded rounds that git dropped and others replaced."""
    if snapshot.committed is None and not snapshot.baseline.vanished:
        return []
    recorded = snapshot.history.rounds
    gone = sorted(recorded.keys() - match_rounds(snapshot.discussion, Baseline(recorded)).keys())
    if not gone or gone[0] > fit_count:
        return []
    records = [recorded[position] for position in gone]
    return [] if are_on_a_branch(snapshot, records) else records


def set_aside_events(history: History, rounds: Sequence[Round]) -> Iterator[Event]:
    """The events that keep the text of rounds which cannot be recorded as they are."""
    known = {record.digest for record in (*history.set_aside, *history.rounds.values())}
    for round_ in rounds:
        if fingerprint(round_.text) not in known:
            yield event("seen", number=round_.number, text=round_.text)


def dropped_by_git(snapshot: Snapshot) -> list[RecordedRound]:
    """The rounds that a tracked file no longer has, and that no branch has committed."""
    history = snapshot.history
    displaced = [each for each in history.set_aside if each.digest in history.displaced]
    lacking = (
        missing_from(displaced, snapshot.discussion.rounds) if snapshot.discussion.is_open else []
    )
    if lacking and snapshot.workspace.is_git and are_on_a_branch(snapshot, lacking):
        lacking = []
    return [*snapshot.baseline.vanished.values(), *lacking]


def is_reopened_by_accident(snapshot: Snapshot) -> bool:
    """Whether an ended discussion is open with no trace of its end.

    That happens when an editor saves what it had loaded before.
    """
    head = snapshot.history.head
    discussion = snapshot.discussion
    if head is None or head.ended_after is None or discussion.header.status != "open":
        return False
    if len(discussion.rounds) > head.ended_after:
        return False
    committed = snapshot.committed
    if committed and baseline_of_commit(snapshot, committed).head == discussion.head:
        return False  # a checkout or a pull brought this header
    ended = parse(head.text)
    has_fewer_fields = len(discussion.header.fields) < len(ended.header.fields)
    return has_fewer_fields or len(discussion.sections) < len(ended.sections)


def catch_up_with_backup(snapshot: Snapshot) -> Snapshot:
    """Record what only the backup has, as when an older `.discuss/` came back from a stash."""
    history = snapshot.history
    log = history.log
    if log is None or log.problem:
        return snapshot
    copied = b""
    with contextlib.suppress(OSError):
        copied = backup.read_copy(log.path)
    if log.raw.startswith(copied):
        return snapshot

    copy = History(snapshot.path, raw=copied)
    round_count = len(snapshot.discussion.rounds)
    is_only_history_old = len(history.rounds) < round_count and len(copy.rounds) <= round_count
    if is_only_history_old and copied.startswith(log.raw):
        with contextlib.suppress(OSError):
            log.write(copied.removeprefix(log.raw), durable=True)
            return snapshot.with_history(History(snapshot.path, digest(snapshot.raw or b"")))

    known = history.cited.keys() | history.ever_found | {each.digest for each in history.set_aside}
    texts = [record.text for _, record in sorted(copy.rounds.items())]
    events = []
    for found in [*copy.found, {"texts": texts, "lacking": range(1, len(texts) + 1)}]:
        if lacking := [
            at for at in found["lacking"] if fingerprint(found["texts"][at - 1]) not in known
        ]:
            events.append(event("found", texts=found["texts"], lacking=lacking))
    for each in copy.set_aside:
        if each.digest not in known:
            events.append(event("seen", number=each.number, text=each.text, sealed=each.sealed))
    history.record(*events)
    return snapshot


def keep_backup(snapshot: Snapshot) -> None:
    """Back up the history and the frozen references, and tell of rounds that only it holds."""
    log = snapshot.history.log
    if log and not log.problem:
        backup.keep_file(log.path, log.raw)
    if folder := references_folder(
        snapshot.path.parent, snapshot.discussion.header.get("references")
    ):
        backup.keep_folder(folder)

    texts = [each["texts"][at - 1] for each in snapshot.history.found for at in each["lacking"]]
    lacking = missing_from(map(text_as_recorded, texts), snapshot.discussion.rounds)
    notice = ""
    if lacking and not (snapshot.committed and are_on_a_branch(snapshot, lacking)):
        notice = (
            f"{snapshot.name} lacks {plural(len(lacking), 'round')} that its backup holds, as if "
            f"an older copy had come back. Run `discuss restore {shell_word(snapshot.name)}`."
        )
    set_notice(snapshot.path, notice)


def notice_if_backup_is_behind(snapshot: Snapshot) -> None:
    log = snapshot.history.log
    if not log or not log.raw or log.problem:
        return
    if backup.is_behind(backup.backup_of(log.path), log.raw):
        set_notice(
            ("backup", snapshot.workspace.root),
            "The backup in git's folder is behind, since it cannot be written from here, so `git "
            "clean` would lose rounds. Run `discuss status` where it can, as outside a sandbox.",
        )
