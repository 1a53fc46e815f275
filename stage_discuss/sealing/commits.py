"""The baseline of a file that git may track: its commit, and its history for the later rounds."""

import contextlib
from collections.abc import Collection
from typing import TYPE_CHECKING

from stage_discuss import limits
from stage_discuss.errors import DiscussError
from stage_discuss.protocol.parse import parse
from stage_discuss.sealing.baseline import (
    Baseline,
    RecordedRound,
    add_uncommitted_rounds,
    committed_baseline,
    missing_from,
)
from stage_discuss.store import files, revisions

if TYPE_CHECKING:
    from stage_discuss.store.snapshot import Snapshot


def choose_baseline(snapshot: "Snapshot") -> Baseline:
    """Work out what a discussion's sealed rounds are compared with."""
    if snapshot.committed is not None:
        return _commit_and_history(snapshot, snapshot.committed)

    discussion = snapshot.discussion
    baseline = snapshot.history.baseline(discussion)
    count = len(discussion.rounds)
    lacks_rounds = baseline.last_position > count
    if not (snapshot.raw and lacks_rounds and snapshot.workspace.is_tracked(snapshot.path)):
        return baseline
    # The file was staged, and has gained rounds since. While hooks run, pre-commit takes unstaged
    # changes out of the file, so those rounds must not count as deleted.
    in_file = {at: recorded for at, recorded in baseline.rounds.items() if at <= count}
    later = {at: recorded for at, recorded in baseline.rounds.items() if at > count}
    return add_uncommitted_rounds(baseline._replace(rounds=in_file), later, discussion)


def _commit_and_history(snapshot: "Snapshot", committed: bytes) -> Baseline:
    baseline = baseline_of_commit(snapshot, committed)
    recorded = snapshot.history.rounds
    later = {at: round_ for at, round_ in recorded.items() if at > baseline.committed_count}
    baseline = add_uncommitted_rounds(baseline, later, snapshot.discussion)
    missing = missing_from(baseline.gone_uncommitted.values(), snapshot.discussion.rounds)
    if are_on_a_branch(snapshot, missing):  # the user has only switched to another branch
        return baseline._replace(gone_uncommitted={})
    return baseline


def baseline_of_commit(snapshot: "Snapshot", committed: bytes) -> Baseline:
    """Make the baseline from a file's committed content alone, without the history."""
    place = f"{snapshot.name}, as committed"
    text = files.decode(committed, place).text
    if text == snapshot.file.text:
        return committed_baseline(snapshot.discussion, snapshot.discussion)
    with files.errors_at(place):
        return committed_baseline(parse(text), snapshot.discussion)


def are_on_a_branch(snapshot: "Snapshot", records: Collection[RecordedRound]) -> bool:
    """Tell whether another branch has committed these rounds, and so protects them."""
    if not records:
        return True
    versions = revisions.versions_on_branches(snapshot.workspace.root, snapshot.name)
    texts = [version.replace(b"\r\n", b"\n") for version in versions]
    missing = [
        recorded
        for recorded in records
        if not any(recorded.text.encode() in text for text in texts)
    ]
    for text in texts:  # a rebase may have given them other numbers
        if missing:
            with contextlib.suppress(DiscussError, limits.TooLarge):
                rounds = parse(files.decode(text, snapshot.name).text).rounds
                missing = missing_from(missing, rounds)
    return not missing
