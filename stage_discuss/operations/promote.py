"""Writing the decision record, then settling the discussion. Only the user does this."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.text import has_words, normalize_newlines
from stage_discuss.operations.drafting import check_draft, take_draft
from stage_discuss.operations.preconditions import require_open, require_valid_draft
from stage_discuss.operations.user_round import answer_as_message, read_rulings, with_user_round
from stage_discuss.protocol import edits
from stage_discuss.records.compose.cautions import cautions
from stage_discuss.records.compose.outline import Draft
from stage_discuss.records.compose.transcript import transcript_text
from stage_discuss.records.plan import STATUSES, Changes, Marker, Plan, Request, relative, written
from stage_discuss.records.read.naming import SUFFIXES
from stage_discuss.records.styles import style_named
from stage_discuss.records.targets.destination import plan_record
from stage_discuss.store import files, transaction
from stage_discuss.store.acting import require_user
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.locks import locked
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace, linked_path


class Promotion(NamedTuple):
    state: Snapshot
    plan: Plan


def promote(
    file: FileArgument,
    decision: str = "",
    *,
    to: str | Path | None = None,
    title: str = "",
    status: str = "accepted",
    style: str = "",
    supersedes: Sequence[str] = (),
    work_item: str = "",
    principles: Sequence[str] = (),
    transcript: bool | None = None,
    draft: str | None = None,
    applies_to: Sequence[str] = (),
    uphold: Sequence[str] = (),
    reject: Sequence[str] = (),
    answer: str = "",
    with_answers: bool = True,
    dry_run: bool = False,
    shown: str | None = None,
) -> Promotion:
    """Write the record and settle the discussion. With `shown`, only if the record is that text.

    Rulings, and an answer to the models' questions, become the user's round in the same step.
    `draft` is a model's answer to the drafting prompt; `decision` wins over the one in it.
    """
    path = find_discussion(file)
    if not dry_run:
        require_user(path, "settle a discussion")
    workspace = Workspace.of(path)
    if transcript is None:
        transcript = workspace.settings.table("promote").get("transcript", False)
    asked = Request(
        decision=normalize_newlines(decision).strip(),
        to=Path(to) if to else None,
        title=title,
        status=status,
        style=style,
        supersedes=supersedes,
        work_item=work_item,
        principles=principles,
        transcript=bool(transcript),
        applies_to=[_from_root(workspace, pattern) for pattern in applies_to],
        answer=answer_as_message(answer),
        with_answers=with_answers,
    )
    _check_request(asked, has_draft=draft is not None)

    def act(before: Snapshot) -> Promotion:
        rulings = read_rulings(before, {"uphold": uphold, "reject": reject})
        request = asked._replace(uphold=rulings.get("agree", []), reject=rulings.get("refute", []))
        remarks: list[str] = []
        if draft is not None:
            parsed, remarks = take_draft(before, draft)
            request = _with_draft(request, parsed)
        if record := _same_record(before, request):
            return Promotion(before, Plan(record, "", (), record, "it is already promoted there"))
        require_open(before)
        require_valid_draft(before, gaps_ok=True)
        snapshot = before
        if request.adds_user_round:
            snapshot = with_user_round(before, rulings, message=request.answer)
        if request.draft:
            remarks += check_draft(snapshot, request.draft, asked.decision)

        plan = _plan(snapshot, request, remarks)
        if dry_run:
            return Promotion(snapshot, plan)
        if shown is not None and plan.text != shown:
            raise Refused(
                "something changed after the preview, so the record would differ from the one "
                "that you saw. Nothing was written; run the command again."
            )
        _remove_leftovers(workspace, plan)
        with written(plan.writes):
            return Promotion(transaction.save(before, _settled(snapshot, plan), seal=True), plan)

    if dry_run:
        return act(transaction.read(path))
    with locked(workspace.root, "promote"):  # two discussions may want the same number
        return transaction.change(path, act)


def _with_draft(request: Request, draft: Draft) -> Request:
    return request._replace(draft=draft, decision=request.decision or draft.decision)


def _from_root(workspace: Workspace, pattern: str) -> str:
    """A path or a glob, as typed in the current folder, from the repository's root."""
    path = Path(os.path.abspath(pattern))
    if not path.exists() and (workspace.root / pattern).exists():
        path = Path(os.path.normpath(workspace.root / pattern))
    if not pattern.strip() or not path.is_relative_to(workspace.root):
        raise DiscussError(f"--applies-to {pattern}: give a path or a glob inside the repository")
    name = workspace.name(path)
    return f"{name}/" if path.is_dir() else name


def _check_request(request: Request, has_draft: bool) -> None:
    if not has_words(request.decision) and not has_draft:
        raise DiscussError("the decision is empty; say what you decided with --decision TEXT")
    if request.status not in STATUSES:
        raise DiscussError(f"the status must be one of: {', '.join(STATUSES)}")
    if request.style:
        style_named(request.style)
    if request.supersedes and request.status != "accepted":
        raise DiscussError(
            f"a {request.status} record cannot supersede another; "
            "leave out --supersedes or --status"
        )


def _same_record(snapshot: Snapshot, request: Request) -> Path | None:
    """The record, when this very promotion has already been done."""
    header = snapshot.discussion.header
    if header.status != "settled":
        return None
    record = linked_path(snapshot.workspace, snapshot.path, header.record)
    try:
        if record and Marker.of(snapshot, request).is_in(record):
            return record
    except Refused:  # it holds another decision
        pass
    return None


def _plan(snapshot: Snapshot, request: Request, remarks: Sequence[str]) -> Plan:
    plan = plan_record(snapshot, request)
    writes = list(plan.writes)
    if request.transcript:
        writes += _transcript(snapshot, plan).writes
    for path in {plan.record, *(write.path for write in writes)}:
        _require_committable(path)
    remarks = [*remarks, *cautions(snapshot, request), *plan.remarks]
    return plan._replace(writes=writes, remarks=remarks, draft=request.draft)


def _transcript(snapshot: Snapshot, plan: Plan) -> Changes:
    is_new_record = any(write.path == plan.record for write in plan.writes)
    if is_new_record and plan.transcript.exists():
        raise Refused(f"{plan.transcript} already exists, and is not overwritten; move it first")
    changes = Changes()
    changes.create(
        plan.transcript, transcript_text(_settled(snapshot, plan), plan.transcript.parent)
    )
    return changes


def _remove_leftovers(workspace: Workspace, plan: Plan) -> None:
    """Delete the temporary files that a killed promotion left, before `git add` takes them."""
    paths = {workspace.root / name for name in workspace.source_files if name.endswith("-tmp")}
    for folder in (plan.record.parent, plan.transcript.parent):
        paths.update(folder.glob(".*"))
    for path in paths:
        is_temporary = path.name.startswith(".") and path.suffix == files.TEMPORARY_SUFFIX
        if is_temporary and path.stem.lower().endswith(SUFFIXES):
            with files.errors_at(path):
                path.unlink(missing_ok=True)


def _require_committable(path: Path) -> None:
    nearest_folder = next(folder for folder in path.parents if folder.is_dir())
    workspace = Workspace(nearest_folder)
    parts = path.relative_to(workspace.root).parts
    if FOLDER in parts or ".git" in parts or workspace.ignores(path):
        raise Refused(
            f"{path} is ignored by git, or is inside {FOLDER} or .git, so a record there would "
            "be lost; choose another place with --to"
        )


def _settled(snapshot: Snapshot, plan: Plan) -> Snapshot:
    target = relative(plan.record, snapshot.path.parent)
    if plan.anchor:
        target += f"#{plan.anchor}"
    discussion = snapshot.discussion
    return snapshot.with_edits(
        edits.set_field(discussion, "status", "settled"),
        edits.set_field(
            discussion, "promoted to", link(snapshot.workspace.name(plan.record), target)
        ),
    )
