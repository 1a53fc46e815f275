"""Matching a renamed file to its own history or commit, or to none."""

import contextlib
import dataclasses
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Literal

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest, words
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.parse import parse
from stage_discuss.sealing.baseline import RecordedRound, as_recorded, is_unchanged
from stage_discuss.sealing.deleted import deleted_discussions, move_log
from stage_discuss.store import files, revisions
from stage_discuss.store.history import History
from stage_discuss.store.revisions import Commits
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace, is_managed

Likeness = Literal["same", "similar", "unrelated"]


def adopt_history_of_old_name(snapshot: Snapshot) -> Snapshot:
    """Give a file the history of a deleted one, if it has none and is that file renamed."""
    if not _may_be_renamed(snapshot) or not deleted_discussions(snapshot.workspace):
        return snapshot
    likeness = {}
    for old_path in deleted_discussions(snapshot.workspace):
        history = History(old_path)
        if history.head:
            old_head = parse(history.head.text)
            likeness[old_path] = compare(old_head, history.rounds, snapshot.discussion)
    own = [path for path in likeness if likeness[path] == "same"]
    if len(own) != 1:
        related = [path for path in likeness if likeness[path] != "unrelated"]
        return dataclasses.replace(snapshot, similar_deleted=related)
    with contextlib.suppress(OSError):
        move_log(own[0], snapshot.path)
    return snapshot.with_history(History(snapshot.path, digest(snapshot.raw or b"")))


def _may_be_renamed(snapshot: Snapshot) -> bool:
    history = snapshot.history
    if history.log is None or history.rounds or not snapshot.discussion.rounds:
        return False
    if history.head is None:
        return not history.log.problem
    # It was put in the place of a discussion that had no round yet.
    return history.head.text != snapshot.discussion.head and not _is_same_question(
        parse(history.head.text), snapshot.discussion
    )


def _is_same_question(one: Discussion, other: Discussion) -> bool:
    texts = [f"{side.header.title} {side.body(side.context)}" for side in (one, other)]
    return words(texts[0]) == words(texts[1])


def committed_texts(workspace: Workspace, paths: Collection[Path], base: str | None) -> Commits:
    """Read some files as committed at HEAD, or where HEAD left `base`. Follow their renames."""
    root = workspace.root
    ref = revisions.fork_point(root, base) if base else "HEAD"
    texts = Commits()
    texts.base = base
    if not workspace.is_git:
        return texts
    tracked = [
        workspace.name(path) for path in paths if not is_managed(path) or workspace.is_tracked(path)
    ]
    texts.update(revisions.read_blobs(root, ref, tracked))
    if texts.keys() >= set(tracked) and not workspace.lacks_a_tracked_file:
        return texts

    # Git misses a rename that is not staged, or that a formatter went over.
    deleted = revisions.read_blobs(root, ref, revisions.deleted_since(root, ref))
    if deleted:
        for path in paths:
            with contextlib.suppress(DiscussError):
                if workspace.name(path) not in texts and (
                    old := _old_version(deleted.values(), files.read_bytes(path))
                ):
                    texts[workspace.name(path)] = old
    new = [name for name in tracked if name not in texts]
    if base:  # what only the branch has committed is compared with nothing
        texts.update(dict.fromkeys(revisions.read_blobs(root, "HEAD", new), b""))
    old_names = {name: old for name, old in revisions.renames(root, ref).items() if name in new}
    old_texts = revisions.read_blobs(root, ref, old_names.values())
    texts.update({name: old_texts[old] for name, old in old_names.items() if old in old_texts})
    return texts


def _old_version(deleted: Iterable[bytes], content: bytes) -> bytes | None:
    """Among the committed texts of deleted files, the one that a new file is a version of."""
    new = _parse_or_none(content)
    versions = []
    for candidate in deleted:
        if new and (old := _parse_or_none(candidate)):
            records = {round_.position: as_recorded(round_, sealed=True) for round_ in old.rounds}
            if compare(old, records, new) == "same":
                versions.append(candidate)
    return versions[0] if len(versions) == 1 else None


def _parse_or_none(content: bytes) -> Discussion | None:
    try:
        return parse(files.decode(content, "a discussion").text)
    except (DiscussError, limits.TooLarge):
        return None  # whoever reads it in full reports the cause


def compare(
    old_head: Discussion, old_rounds: Mapping[int, RecordedRound], new: Discussion
) -> Likeness:
    """Judge whether `new` is an earlier discussion under another name, changed or not.

    A fork shares its first rounds with its parent, so sharing a round is not enough.
    """
    if old_head.header.get("branched from") != new.header.get("branched from"):
        return "unrelated"
    pairs = [
        (old_rounds[round_.position], round_)
        for round_ in new.rounds
        if round_.position in old_rounds
    ]
    unchanged_count = sum(is_unchanged(record, round_) for record, round_ in pairs)
    if pairs and unchanged_count == len(old_rounds):
        return "same"
    has_same_title = words(old_head.header.title) == words(new.header.title)
    context = words(new.body(new.context))
    has_same_context = bool(context) and context == words(old_head.body(old_head.context))
    has_same_heading = any(
        _heading_words(record.text) == _heading_words(round_.text) for record, round_ in pairs
    )
    if has_same_title and (unchanged_count or has_same_heading):
        return "same"
    if unchanged_count or (has_same_context and has_same_heading):
        return "similar"
    return "unrelated"


def _heading_words(round_text: str) -> list[str]:
    return words(round_text.partition("\n")[0])
