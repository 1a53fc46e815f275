"""Keeping a discussion's history and its backup in step, in both directions."""

import contextlib
from collections.abc import Iterator

from stage_discuss.errors import set_notice
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import digest, plural
from stage_discuss.sealing import backup
from stage_discuss.sealing.baseline import fingerprint, missing_from, text_as_recorded
from stage_discuss.sealing.commits import are_on_a_branch
from stage_discuss.store.history import Event, History, event
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import references_folder


def catch_up_with_backup(snapshot: Snapshot) -> Snapshot:
    """Record what only the backup has, as when an older `.discuss/` came back from a stash."""
    log = snapshot.history.log
    if log is None or log.problem:
        return snapshot
    copied = b""
    with contextlib.suppress(OSError):
        copied = backup.read_copy(log.path)
    if log.raw.startswith(copied):
        return snapshot

    in_backup = History(snapshot.path, raw=copied)
    round_count = len(snapshot.discussion.rounds)
    is_history_behind = len(snapshot.history.rounds) < round_count
    is_file_behind = round_count < len(in_backup.rounds)
    if is_history_behind and not is_file_behind and copied.startswith(log.raw):
        # Only the history is old, and the backup continues it. So copy the rest back.
        with contextlib.suppress(OSError):
            log.write(copied.removeprefix(log.raw), durable=True)
            return snapshot.with_history(History(snapshot.path, digest(snapshot.raw or b"")))
    snapshot.history.record(*_only_in_backup(snapshot.history, in_backup))
    return snapshot


def _only_in_backup(history: History, in_backup: History) -> Iterator[Event]:
    """Make events for the backup's rounds that the history has never heard of.

    The event `found` holds a whole sequence of rounds, since a later one may answer an earlier one.
    Its `lacking` has the positions that `restore` must bring back.
    """
    known = {*history.cited, *history.ever_only_in_backup}
    known.update(round_.digest for round_ in history.unrecorded)
    recorded = [round_.text for _, round_ in sorted(in_backup.rounds.items())]
    sequences = [(found["texts"], found["lacking"]) for found in in_backup.only_in_backup]
    sequences.append((recorded, range(1, len(recorded) + 1)))
    for texts, positions in sequences:
        if unknown := [at for at in positions if fingerprint(texts[at - 1]) not in known]:
            yield event("found", texts=texts, lacking=unknown)
    for round_ in in_backup.unrecorded:
        if round_.digest not in known:
            yield event("seen", number=round_.number, text=round_.text, sealed=round_.sealed)


def update_backup(snapshot: Snapshot) -> None:
    """Back up the history and the attachments. Set a notice if only the backup has some rounds."""
    log = snapshot.history.log
    if log and not log.problem:
        backup.keep_file(log.path, log.raw)
    bundle_id = snapshot.discussion.header.get("references")
    if bundle := references_folder(snapshot.path.parent, bundle_id):
        backup.keep_folder(bundle)

    texts = []
    for found in snapshot.history.only_in_backup:
        texts += [found["texts"][position - 1] for position in found["lacking"]]
    missing = missing_from(map(text_as_recorded, texts), snapshot.discussion.rounds)
    notice = ""
    if missing and not (snapshot.committed and are_on_a_branch(snapshot, missing)):
        notice = (
            f"{snapshot.name} lacks {plural(len(missing), 'round')} that its backup holds, as if "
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
