"""Writing the decision record, then settling the discussion. Only the user does this."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.text import has_words, normalize_newlines
from stage_discuss.operations.drafting import (
    check_outline,
    drafting_prompt,
    with_draft,
    with_repair_prompt,
)
from stage_discuss.operations.note import answer_as_message, read_rulings, with_user_round
from stage_discuss.operations.preconditions import require_open, require_valid_last_round
from stage_discuss.prompts.build import Prompt
from stage_discuss.prompts.record import has_own_prompt
from stage_discuss.protocol import edits
from stage_discuss.records.compose.content import transcript_text
from stage_discuss.records.compose.sources import cautions, records_left_standing
from stage_discuss.records.plan import STATUSES, Changes, Marker, Plan, Request, relative, written
from stage_discuss.records.read.naming import SUFFIXES
from stage_discuss.records.styles import style_named
from stage_discuss.records.targets.destination import plan_layout
from stage_discuss.records.targets.supersede import advice_on_own_record
from stage_discuss.records.targets.whole import plan_whole
from stage_discuss.store import files, transaction
from stage_discuss.store.acting import require_user
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.history import recording
from stage_discuss.store.locks import locked
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace, linked_path


class Promotion(NamedTuple):
    """What `promote` did or would do: the discussion afterwards, and the plan of the record."""

    state: Snapshot
    plan: Plan
    prompt: Prompt | None = None  # the drafting prompt, when that was asked for


def promote(
    file: FileArgument,
    decision: str = "",
    *,
    to: str | Path | None = None,
    title: str = "",
    status: str = "",
    style: str = "",
    supersedes: Sequence[str] = (),
    amends: Sequence[str] = (),
    work_item: str = "",
    principles: Sequence[str] = (),
    transcript: bool | None = None,
    draft: str | None = None,
    applies_to: Sequence[str] = (),
    uphold: Sequence[str] = (),
    reject: Sequence[str] = (),
    answer: str = "",
    with_answers: bool | None = None,
    prompt: bool = False,
    anonymous: bool = False,
    dry_run: bool = False,
    shown: str | None = None,
) -> Promotion:
    """Write the record and settle the discussion. With `shown`, only if the record is that text.

    Rulings, and an answer to the models' questions, become the user's round in the same step.
    With `prompt`, it writes only that round, and gives the prompt that asks a model for `draft`.
    """
    path = find_discussion(file)
    workspace = Workspace.of(path)
    if transcript is None:
        transcript = workspace.settings.table("promote").get("transcript", False)
    asked = Request(
        decision=normalize_newlines(decision).strip(),
        to=Path(to) if to else None,
        title=title,
        given_status=status,
        style=style,
        supersedes=supersedes,
        amends=amends,
        work_item=work_item,
        principles=principles,
        transcript=bool(transcript),
        applies_to=[_from_root(workspace, pattern) for pattern in applies_to],
        answer=answer_as_message(answer),
    )
    _check_request(asked, needs_decision=draft is None and not prompt)
    if prompt and draft is not None:
        raise DiscussError("ask for the prompt or give a draft, not both")
    settles_or_rules = not prompt or uphold or reject or answer
    if settles_or_rules and not dry_run:
        require_user(path, "rule on a point" if prompt else "settle a discussion")

    def act(before: Snapshot) -> Promotion:
        request = _request_with_rulings(asked, before, uphold, reject)
        if prompt:
            return _ask_for_draft(before, request, anonymous, dry_run)
        with with_repair_prompt(before, request, draft or ""):
            promotion = _prepare(before, request, draft, with_answers)
        if dry_run or not before.discussion.is_open:
            return promotion
        return _write(before, promotion, shown)

    if dry_run:
        return act(transaction.read(path))
    with locked(workspace.root, "promote"):  # two discussions may want the same number
        return transaction.change(path, act)


def as_ruled(path: Path, uphold: Sequence[str], reject: Sequence[str], answer: str) -> Snapshot:
    """The discussion as it would be with the user's rulings and answer. Nothing is written."""
    before = transaction.read(path)
    request = Request("", answer=answer_as_message(answer))
    return _with_rulings(before, _request_with_rulings(request, before, uphold, reject))


def _from_root(workspace: Workspace, pattern: str) -> str:
    """A path or a glob, as typed in the current folder, from the repository's root."""
    path = Path(os.path.abspath(pattern))
    if not path.exists() and (workspace.root / pattern).exists():
        path = Path(os.path.normpath(workspace.root / pattern))
    if not pattern.strip() or not path.is_relative_to(workspace.root):
        raise DiscussError(f"--applies-to {pattern}: give a path or a glob inside the repository")
    name = workspace.name(path)
    return f"{name}/" if path.is_dir() else name


def _check_request(request: Request, needs_decision: bool) -> None:
    """Refuse options that are invalid, or that contradict each other."""
    if needs_decision and not has_words(request.decision):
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
    if request.amends and request.status == "rejected":
        raise DiscussError("a rejected record cannot amend another; leave out --amends or --status")


def _request_with_rulings(
    request: Request, snapshot: Snapshot, uphold: Sequence[str], reject: Sequence[str]
) -> Request:
    rulings = read_rulings(snapshot, {"uphold": uphold, "reject": reject})
    return request._replace(uphold=rulings.get("agree", []), reject=rulings.get("refute", []))


def _with_rulings(before: Snapshot, request: Request) -> Snapshot:
    """The discussion with the user's round of rulings and answer, if the request has any."""
    require_open(before)
    require_valid_last_round(before, gaps_ok=True)
    if not request.adds_user_round:
        return before
    rulings = {"agree": list(request.uphold), "refute": list(request.reject)}
    given = {stance: numbers for stance, numbers in rulings.items() if numbers}
    return with_user_round(before, given, message=request.answer)


def _ask_for_draft(before: Snapshot, request: Request, anonymous: bool, dry_run: bool) -> Promotion:
    """Build the drafting prompt, and store the rulings and the decision that it carries."""
    trails = before.discussion.trails
    request = request._replace(  # asking again with the same rulings adds no second round
        uphold=[number for number in request.uphold if trails[number].standing != "upheld"],
        reject=[number for number in request.reject if trails[number].standing != "rejected"],
    )
    snapshot = _with_rulings(before, request)
    prompt = drafting_prompt(snapshot, request, anonymous)
    asked = recording.draft_asked(request.decision)
    if not dry_run and snapshot is before:
        before.history.record(asked)
    elif not dry_run:
        snapshot = transaction.save(before, snapshot, asked, seal=True)
    return Promotion(snapshot, Plan(before.path, "", (), before.path), prompt)


def _prepare(
    before: Snapshot, asked: Request, draft: str | None, with_answers: bool | None
) -> Promotion:
    """Check everything and plan the record, but write nothing."""
    masker = Masker(before.settings)
    asked = asked._replace(decision=masker.mask(asked.decision, "your decision"))
    if draft is not None:
        draft = masker.mask(draft, "the draft")
    request, remarks = (asked, []) if draft is None else with_draft(before, asked, draft)
    _check_request(request, needs_decision=False)
    if with_answers is None:
        with_answers = draft is None or has_own_prompt(before)
    request = request._replace(with_answers=with_answers and not request.whole)
    if record := _already_promoted_to(Masker(before.settings).mask_discussion(before), request):
        return Promotion(before, Plan(record, "", (), record, "it is already promoted there"))
    snapshot = _with_rulings(before, request)
    if request.outline:
        remarks += check_outline(snapshot, request.outline, asked.decision)
    with files.errors_at("the record"):
        shown = masker.mask_discussion(snapshot)
        plan = _plan(shown, request, [*remarks, *(f"Warning: {each}." for each in masker.warnings)])
    decision = asked.decision or before.history.decision_in_prompt
    return Promotion(snapshot, plan._replace(decision=decision))


def _already_promoted_to(snapshot: Snapshot, request: Request) -> Path | None:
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
    """Plan the record and any transcript, with all the remarks on them."""
    if request.whole:
        plan = plan_whole(snapshot, request, request.whole)
    else:
        plan = plan_layout(snapshot, request)
    if outline := request.outline:
        tagged = plan_layout(snapshot, request._replace(outline=outline.with_tags_shown()))
        plan = plan._replace(tagged=tagged.text, statements=outline.statements)
    writes = list(plan.writes)
    if request.transcript:
        writes += _transcript_changes(snapshot, plan).writes
    for path in {plan.record, *(write.path for write in writes)}:
        _require_committable(path)
    remarks = [*remarks, *cautions(snapshot, request), *plan.remarks]
    remarks += [f"Note: {advice}." for advice in advice_on_own_record(snapshot)]
    remarks += records_left_standing(snapshot, request, plan)
    return plan._replace(writes=writes, remarks=remarks)


def _transcript_changes(snapshot: Snapshot, plan: Plan) -> Changes:
    is_new_record = any(write.path == plan.record for write in plan.writes)
    if is_new_record and plan.transcript.exists():
        raise Refused(f"{plan.transcript} already exists, and is not overwritten; move it first")
    changes = Changes()
    settled = Masker(snapshot.settings).mask_discussion(_settled(snapshot, plan))
    changes.create(plan.transcript, transcript_text(settled, plan.transcript.parent))
    return changes


def _require_committable(path: Path) -> None:
    nearest_folder = next(folder for folder in path.parents if folder.is_dir())
    workspace = Workspace(nearest_folder)
    parts = path.relative_to(workspace.root).parts
    if FOLDER in parts or ".git" in parts or workspace.ignores(path):
        raise Refused(
            f"{path} is ignored by git, or is inside {FOLDER} or .git, so a record there would "
            "be lost; choose another place with --to"
        )


def _write(before: Snapshot, promotion: Promotion, shown: str | None) -> Promotion:
    """Write the record and settle the discussion, unless the record differs from `shown`."""
    snapshot, plan, _ = promotion
    if shown is not None and plan.text != shown:
        raise Refused(
            "something changed after the preview, so the record would differ from the one "
            "that you saw. Nothing was written; run the command again."
        )
    _remove_leftovers(before.workspace, plan)
    with written(plan.writes):
        return Promotion(transaction.save(before, _settled(snapshot, plan), seal=True), plan)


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


def _settled(snapshot: Snapshot, plan: Plan) -> Snapshot:
    """The discussion with `Status: settled` and a link to its record."""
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
