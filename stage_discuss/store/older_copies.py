"""Noticing that a history and its backup differ.

Either an older `.discuss/` has come back, from a stash or a copy, or the backup is behind.
"""

import contextlib

from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import digest, plural
from stage_discuss.protocol.append_only import missing_from, text_as_recorded
from stage_discuss.store import backup
from stage_discuss.store.history import recording
from stage_discuss.store.history.replay import History
from stage_discuss.store.notices import set_notice
from stage_discuss.store.snapshot import Snapshot, are_on_a_branch


def with_rounds_of_the_copy(snapshot: Snapshot) -> Snapshot:
    """If the history does not continue its copy, record what only the copy has."""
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
    if is_only_history_old and copied.startswith(log.raw) and log.catch_up(copied):
        return snapshot.with_history(History(snapshot.path, digest(snapshot.raw or b"")))
    history.record(*recording.rounds_found(history, copy))
    return snapshot


def notice_if_rounds_are_lacking(snapshot: Snapshot) -> None:
    """Set a notice if the file lacks rounds that were found in its backup, or else clear it."""
    found = snapshot.history.found
    records = [text_as_recorded(each.texts[at - 1]) for each in found for at in each.lacking]
    lacking = missing_from(records, snapshot.discussion.rounds)
    text = ""
    if lacking and not (snapshot.committed and are_on_a_branch(snapshot, lacking)):
        text = (
            f"{snapshot.name} lacks {plural(len(lacking), 'round')} that its backup holds, as if "
            f"an older copy had come back. Run `discuss restore {shell_word(snapshot.name)}`."
        )
    set_notice(snapshot.path, text)


def notice_if_copy_is_behind(snapshot: Snapshot) -> None:
    """Set a notice if the history's backup is not up to date."""
    log = snapshot.history.log
    if log and log.raw and not log.problem and backup.is_behind(log.path, log.raw):
        set_notice(
            ("backup", snapshot.workspace.root),
            "The backup in git's folder is behind, since it cannot be written from here, so `git "
            "clean` would lose rounds. Run `discuss status` where it can, as outside a sandbox.",
        )
