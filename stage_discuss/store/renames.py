"""Matching a renamed file to its own history, or to none."""

import contextlib
import dataclasses
from pathlib import Path

from stage_discuss.markdown.text import digest
from stage_discuss.protocol.append_only import is_unchanged
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.parse.discussion import parse
from stage_discuss.store.history.replay import History
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import move_log


def with_history_of_old_name(snapshot: Snapshot) -> Snapshot:
    """A fork shares its first rounds with its parent, so sharing a round is not enough."""
    log = snapshot.history.log
    discussion = snapshot.discussion
    if log is None or log.raw or not discussion.rounds or not snapshot.workspace.deleted:
        return snapshot
    related: list[Path] = []
    own: list[Path] = []
    for old_path in snapshot.workspace.deleted:
        history = History(old_path)
        if not history.head or not _shared_rounds(history, discussion):
            continue
        old_header = parse(history.head.text).header
        if old_header.get("branched from") != discussion.header.get("branched from"):
            continue
        related.append(old_path)
        has_every_round = _shared_rounds(history, discussion) == len(history.rounds)
        if old_header.title == discussion.header.title or has_every_round:
            own.append(old_path)

    if len(own) != 1:
        return dataclasses.replace(snapshot, similar_deleted=related)
    with contextlib.suppress(OSError):
        move_log(own[0], snapshot.path)
    return snapshot.with_history(History(snapshot.path, digest(snapshot.raw or b"")))


def _shared_rounds(history: History, discussion: Discussion) -> int:
    records = ((history.rounds.get(each.position), each) for each in discussion.rounds)
    return sum(record is not None and is_unchanged(record, round_) for record, round_ in records)
