"""Bringing rounds back: from the history, from a commit, or out of a merge conflict."""

import dataclasses
import os
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused, notice_on
from stage_discuss.hints import command_line
from stage_discuss.markdown.text import Edit, content_end
from stage_discuss.protocol.edits import set_field
from stage_discuss.protocol.header import Waiver
from stage_discuss.protocol.parse import parse
from stage_discuss.sealing import backup, merge, transaction
from stage_discuss.sealing.accidents import dropped_by_git, is_reopened_by_accident
from stage_discuss.sealing.baseline import (
    APPEND_ONLY,
    Baseline,
    RecordedRound,
    is_unchanged,
    words_without_ids,
)
from stage_discuss.sealing.deleted import (
    adopt_from_removed_worktree,
    from_removed_worktrees,
    has_log,
    lost_discussions,
    tidy_backups,
)
from stage_discuss.sealing.rebuild import is_head_lost, restored_text
from stage_discuss.sealing.renames import committed_texts
from stage_discuss.sealing.transaction import Result
from stage_discuss.store import files, revisions
from stage_discuss.store.acting import require_user
from stage_discuss.store.find import FileArgument, all_discussions, find_discussion, only_one
from stage_discuss.store.history import event
from stage_discuss.store.revisions import Commits
from stage_discuss.store.snapshot import Snapshot, Unreadable, read_snapshot
from stage_discuss.store.workspace import (
    Workspace,
    is_managed,
    locked,
    output_folder,
    references_folder,
)

_MOST_WAIVER_PASSES = 5


def restore(file: FileArgument = None, *, base: str | None = None) -> Result:
    """Put recorded rounds back and keep newer ones, or bring back a deleted file.

    With `base`, the rounds are those that `lint --base` compares with.
    """
    tidy_backups(Workspace())
    path = find_discussion(file, deleted_ok=True) if file else _only_damaged()
    require_user(path, "restore a discussion")
    with files.errors_at(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        workspace = Workspace.of(path)
        if path in from_removed_worktrees(workspace):
            adopt_from_removed_worktree(workspace, path)
    remarks = list(_set_aside_if_unreadable(path))

    def act(snapshot: Snapshot) -> Result:
        return _Restoration(snapshot, base, list(remarks)).run()

    return transaction.change(path, act, commits=commits_at(path, base), deleted_ok=True)


def commits_at(path: Path, base: str | None) -> Commits | None:
    """Read the committed text that `lint --base` compares a file with; None without a base."""
    if base is None:
        return None
    return committed_texts(Workspace.of(path), [path], base)


def _only_damaged() -> Path:
    """Choose the discussion to restore: a damaged one, or else a deleted one, or else any."""
    workspace = Workspace()
    present = [found.path for found in all_discussions(workspace)]
    damaged = list(filter(_is_damaged, present))
    return only_one(
        workspace, damaged or lost_discussions(workspace) or present, "could be restored"
    )


def _is_damaged(path: Path) -> bool:
    try:
        snapshot = transaction.read_and_record(path)
    except DiscussError:
        return True
    return bool(
        snapshot.violations or dropped_by_git(snapshot) or snapshot.conflict or notice_on(path)
    )


def _set_aside_if_unreadable(path: Path) -> Iterator[str]:
    """Move a file that is no longer text into the history's folder, and say so."""
    workspace = Workspace.of(path)
    name = workspace.name(path)
    if not path.is_file() or not is_managed(path):
        return
    with files.errors_at(name), locked(path.parent):
        try:
            read_snapshot(path)
        except Unreadable:
            if not has_log(path) and not revisions.read_blobs(workspace.root, "HEAD", [name]):
                raise
            folder = output_folder(path.parent)
            names = (folder / f"{path.name}.unreadable-{number}" for number in count(1))
            kept = next(candidate for candidate in names if not os.path.lexists(candidate))
            path.rename(kept)
            yield f"The file could not be read. What it held is now {workspace.name(kept)}."


class _Restoration:
    """One run of `restore` on a discussion. Each step adds its own remarks."""

    def __init__(self, snapshot: Snapshot, base: str | None, remarks: list[str]) -> None:
        self.before = snapshot
        self.base = base
        self.remarks = remarks

    def run(self) -> Result:
        """Resolve a merge conflict or put the recorded rounds back, and save the result."""
        before = self.before
        history = before.history
        if history.log and history.log.problem and before.committed is None:
            raise Refused(
                f"the history of {before.name} {history.log.problem}; nothing can be restored"
            )
        if history.log and history.log.damaged_lines and history.append([event("mended")]):
            history.log.damaged_lines.clear()
            self.remarks.append("The damaged lines of the history are skipped from now on.")

        events = []
        if before.conflict:
            after = self._resolve_conflict()
            events.append(event("drop", keep=0))
        else:
            after = self._put_recorded_rounds_back()
            after = self._end_again(after)
            after = self._append_unrecorded_rounds(after)
            after = self._append_rounds_from_backup(after)
            if history.only_in_backup:
                events.append(event("returned"))
        if after is before:
            history.record(*events)
        else:
            after = self._waive_changes_since_last_commit(after)
            replaced = before.file.text
            is_merge = before.conflict is not None
            after = transaction.save(
                before, after, *events, replaces=replaced, record_rounds=not is_merge
            )
            if before.raw and history.log:
                self.remarks.append("The text that was replaced is in the history.")
        self._restore_surroundings(after)
        return Result(after, self.remarks or ["Nothing to restore: every recorded round is there."])

    def _resolve_conflict(self) -> Snapshot:
        """Resolve git's conflict with both sides' rounds, which are then recorded afresh."""
        before = self.before
        assert before.conflict
        base_text = None
        if self.base:
            blobs = revisions.read_blobs(before.workspace.root, self.base, [before.name])
            base_text = files.decode(blobs.get(before.name, b""), before.name).text
        merged, remarks = merge.resolve_conflict(before, before.conflict, base_text)
        self.remarks += remarks
        self.remarks.append("Resolved the conflict, with both sides' rounds. `git add` the file.")
        return merged.with_history(before.history.after([event("drop", keep=0)]))

    def _put_recorded_rounds_back(self) -> Snapshot:
        """Put the recorded rounds and a lost header back, and keep newer rounds."""
        before = self.before
        baseline = self._whole_baseline()
        has_lost_head = is_head_lost(before.discussion, baseline)
        if (
            not before.violations
            and not has_lost_head
            and baseline.rounds == before.baseline.rounds
        ):
            return before
        text = restored_text(before.discussion, baseline)
        if not before.raw and before.history.head:
            text = text.replace("\n", before.history.head.line_end)
        after = _restore_references_field(before.with_text(text))

        names = [
            "the Context" if violation.kind == "context" else f"Round {violation.recorded.number}"
            for violation in before.violations
        ]
        added = baseline.rounds.keys() - before.baseline.rounds.keys()
        names += [f"Round {baseline.rounds[position].number}" for position in sorted(added)]
        self.remarks.append(f"Restored {', '.join(names) or 'the header'}.")
        if newer := after.discussion.rounds[baseline.last_position :]:
            self.remarks.append(f"Kept {', '.join(f'Round {round_.number}' for round_ in newer)}.")
        return after

    def _whole_baseline(self) -> Baseline:
        """Add to the baseline the uncommitted rounds that are gone, if their places are free."""
        baseline = self.before.baseline
        if head := self.before.history.head:
            baseline = baseline._replace(head=head.text)
        gone_uncommitted = baseline.gone_uncommitted
        if not gone_uncommitted or len(self.before.discussion.rounds) >= min(gone_uncommitted):
            return baseline
        if not self.before.discussion.is_open:
            raise _ended(self.before)
        return baseline._replace(rounds={**baseline.rounds, **gone_uncommitted})

    def _end_again(self, snapshot: Snapshot) -> Snapshot:
        """End a discussion again that was reopened by accident."""
        head = snapshot.history.head
        if head is None or not is_reopened_by_accident(snapshot):
            return snapshot
        self.remarks.append("Restored the header, so the discussion has ended again.")
        discussion = snapshot.discussion
        end = content_end(discussion.lines, discussion.head_end)
        return snapshot.with_edits(Edit(0, end, head.text))

    def _append_unrecorded_rounds(self, snapshot: Snapshot) -> Snapshot:
        """Append the rounds that were never accepted, or whose place was taken.

        They may be gone on purpose. So if something else was restored, they wait for a second
        `restore`, unless the file had lost every round.
        """
        missing = [
            record for record in snapshot.history.unrecorded if not _has_round(snapshot, record)
        ]
        if not missing or not snapshot.discussion.is_open:
            return snapshot
        lost_everything = not self.before.discussion.rounds
        if snapshot is not self.before and not lost_everything:
            again = command_line(snapshot, "restore")
            self.remarks.append(f"The history has more rounds that are gone; `{again}` adds them.")
            return snapshot
        for record in missing:
            discussion = snapshot.discussion
            seen = min(max(record.number - 1, 0), len(discussion.rounds))
            above = [discussion.head, *(round_.text for round_ in discussion.rounds[:seen])]
            side = parse("\n\n".join([*above, record.text]))
            snapshot, remarks = merge.append_side_rounds(snapshot, side, [seen + 1])
            self.remarks += [f"Brought back a round by {record.signer}, as the last one.", *remarks]
        return snapshot

    def _append_rounds_from_backup(self, snapshot: Snapshot) -> Snapshot:
        """Append the rounds that only the backup held, after an older folder was put back."""
        round_count = len(snapshot.discussion.rounds)
        for found in snapshot.history.only_in_backup:
            side = parse("\n\n".join([snapshot.discussion.head, *found["texts"]]))
            snapshot, remarks = merge.append_side_rounds(snapshot, side, found["lacking"])
            self.remarks += remarks
        if returned := snapshot.discussion.rounds[round_count:]:
            if not snapshot.discussion.is_open:
                raise _ended(snapshot)
            names = ", ".join(f"Round {round_.number}" for round_ in returned)
            self.remarks.append(f"Brought back from the backup: {names}.")
        return snapshot

    def _waive_changes_since_last_commit(self, snapshot: Snapshot) -> Snapshot:
        """Waive `append-only` for the rounds that now differ from HEAD's.

        The hook compares with HEAD, whose rounds may differ from the base's.
        """
        if not self.base and not self.before.conflict:
            return snapshot
        blobs = revisions.read_blobs(snapshot.workspace.root, "HEAD", [snapshot.name])
        at_head = blobs.get(snapshot.name)
        reason = f"brought into line with {self.base or 'the other branch'}"
        # Once one round is waived, another may be matched differently. Only waivers added since
        # HEAD count, so one that HEAD already has must be added a second time.
        for _ in range(_MOST_WAIVER_PASSES):
            changed = _changed_since_commit(snapshot, at_head)
            if not changed:
                break
            for number in sorted(changed):
                snapshot = merge.add_waiver(snapshot, Waiver(APPEND_ONLY, number, reason))
        return snapshot

    def _restore_surroundings(self, snapshot: Snapshot) -> None:
        """Bring back the frozen references, and the ignore rule of a file that was deleted."""
        folder = references_folder(
            snapshot.path.parent, snapshot.discussion.header.get("references")
        )
        with files.errors_at(snapshot.name):
            if folder and backup.bring_back_folder(folder):
                self.remarks.append("Restored the frozen references.")
        was_deleted = self.before.raw is None and self.before.committed is None
        if was_deleted and snapshot.workspace.ignore_discussions(snapshot.path.parent):
            self.remarks.append("Added .discuss/ to .gitignore.")


def _restore_references_field(snapshot: Snapshot) -> Snapshot:
    """Put the recorded `References` field back, since a restored note may have attached files."""
    head = snapshot.history.head
    recorded = parse(head.text).header.get("references") if head else ""
    stated = snapshot.discussion.header.get("references")
    bundle = references_folder(snapshot.path.parent, stated)
    has_attaching_note = any(
        round_.signer.is_user and "Attached:" in round_.text
        for round_ in snapshot.discussion.rounds
    )
    if not recorded or not has_attaching_note or (bundle and bundle.is_dir()):
        return snapshot
    return snapshot.with_edits(set_field(snapshot.discussion, "references", recorded))


def _ended(snapshot: Snapshot) -> Refused:
    reopen = command_line(snapshot, "reopen")
    return Refused(f"{snapshot.name} has ended, so it takes no round back; run `{reopen}` first")


def _changed_since_commit(snapshot: Snapshot, committed: bytes | None) -> set[int]:
    """List the numbers of the committed rounds that the file has changed or lost."""
    at_head = dataclasses.replace(snapshot, committed=committed, base=None)
    committed_count = at_head.baseline.committed_count
    return {
        violation.recorded.number
        for violation in at_head.violations
        if violation.position <= committed_count
    }


def _has_round(snapshot: Snapshot, record: RecordedRound) -> bool:
    """Tell whether a round is in the file, perhaps under another heading or with other IDs."""
    words = words_without_ids(record.text)
    rounds = snapshot.discussion.rounds
    return any(
        is_unchanged(record, round_) or words_without_ids(round_.text) == words for round_ in rounds
    )
