"""Writing the decision record, then settling the discussion. Only the user does this."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.changes import changed_citations
from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.text import has_words, normalize_newlines
from stage_discuss.operations.preconditions import require_open, require_valid_draft
from stage_discuss.operations.user_round import read_rulings, with_user_round
from stage_discuss.protocol import edits
from stage_discuss.protocol.model import id_list
from stage_discuss.protocol.to_decide import open_points
from stage_discuss.records import design
from stage_discuss.records.folder import Folder
from stage_discuss.records.places import Place, find_place
from stage_discuss.records.plan import (
    STATUSES,
    STYLES,
    Marker,
    Plan,
    Request,
    Write,
    created,
    relative,
    written,
)
from stage_discuss.records.prose import Prose
from stage_discuss.records.stage import Harness
from stage_discuss.store import transaction
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.locks import locked
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import FOLDER, Workspace, component_of, linked_path


class Promotion(NamedTuple):
    state: Snapshot
    plan: Plan


def promote(
    file: FileArgument,
    decision: str,
    *,
    to: str | Path | None = None,
    title: str = "",
    status: str = "accepted",
    style: str = "",
    supersedes: Sequence[str] = (),
    work_item: str = "",
    principles: Sequence[str] = (),
    transcript: bool = False,
    uphold: Sequence[str] = (),
    reject: Sequence[str] = (),
    answer: str = "",
    dry_run: bool = False,
    shown: str | None = None,
) -> Promotion:
    """Write the record and settle the discussion. With `shown`, only if the record is that text.

    Rulings, and an answer to the models' questions, become the user's round in the same step.
    """
    asked = Request(
        decision=normalize_newlines(decision).strip(),
        to=Path(to) if to else None,
        title=title,
        status=status,
        style=style,
        supersedes=supersedes,
        work_item=work_item,
        principles=principles,
        transcript=transcript,
        answer=edits.quote_if_structure(answer) if has_words(answer) else "",
    )
    _check_request(asked)

    def act(before: Snapshot) -> Promotion:
        rulings = read_rulings(before, {"uphold": uphold, "reject": reject})
        request = asked._replace(uphold=rulings.get("agree", []), reject=rulings.get("refute", []))
        if record := _same_record(before, request):
            return Promotion(before, Plan(record, "", (), record, "it is already promoted there"))
        require_open(before)
        require_valid_draft(before, gaps_ok=True)
        snapshot = before
        if request.adds_user_round:
            snapshot = with_user_round(before, rulings, message=request.answer)

        plan = _plan(snapshot, request)
        if dry_run:
            return Promotion(snapshot, plan)
        if shown is not None and plan.text != shown:
            raise Refused(
                "something changed after the preview, so the record would differ from the one "
                "that you saw. Nothing was written; run the command again."
            )
        with written(plan.writes):
            return Promotion(transaction.save(before, _settled(snapshot, plan), seal=True), plan)

    path = find_discussion(file)
    if dry_run:
        return act(transaction.read(path))
    with locked(Workspace.of(path).root, "promote"):  # two discussions may want the same number
        return transaction.change(path, act)


def _check_request(request: Request) -> None:
    if not has_words(request.decision):
        raise DiscussError("the decision is empty; say what you decided with --decision TEXT")
    if request.status not in STATUSES:
        raise DiscussError(f"the status must be one of: {', '.join(STATUSES)}")
    if request.style and request.style not in STYLES:
        raise DiscussError(f"the style must be one of: {', '.join(STYLES)}")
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


def _plan(snapshot: Snapshot, request: Request) -> Plan:
    place = find_place(snapshot, request)
    plan = _plan_for_place(snapshot, request, place)
    writes = list(plan.writes)
    if request.transcript:
        writes += _transcript(snapshot, plan)
    for path in {plan.record, *(write.path for write in writes)}:
        _require_committable(path)
    remarks = [*_cautions(snapshot), *plan.remarks]
    return plan._replace(writes=writes, why=place.why, remarks=remarks)


def _plan_for_place(snapshot: Snapshot, request: Request, place: Place) -> Plan:
    if place.kind != "harness" and (request.work_item or request.principles):
        raise DiscussError(
            "--work-item and --principle are only for the Stage harness, "
            "and this record does not go there"
        )
    if place.kind != "folder" and request.style:
        raise DiscussError(
            f"--style needs a folder of records, and {place.path} is not one; name one with --to"
        )
    if place.kind == "harness":
        return Harness(snapshot, request, place.path).plan()
    if place.kind == "folder":
        return Folder(snapshot, request, place).plan()
    return design.plan(snapshot, request, place.path)


def _transcript(snapshot: Snapshot, plan: Plan) -> list[Write]:
    is_new_record = any(write.path == plan.record for write in plan.writes)
    if is_new_record and plan.transcript.exists():
        raise Refused(f"{plan.transcript} already exists, and is not overwritten; move it first")
    bases = (snapshot.path.parent, component_of(snapshot.path), snapshot.workspace.root)
    text = normalize_newlines(_settled(snapshot, plan).file.text)
    return created(plan.transcript, Prose(plan.transcript.parent, bases).links(text))


def _require_committable(path: Path) -> None:
    nearest_folder = next(folder for folder in path.parents if folder.is_dir())
    workspace = Workspace(nearest_folder)
    parts = path.relative_to(workspace.root).parts
    if FOLDER in parts or ".git" in parts or workspace.ignores(path):
        raise Refused(
            f"{path} is ignored by git, or is inside {FOLDER} or .git, so a record there would "
            "be lost; choose another place with --to"
        )


def _cautions(snapshot: Snapshot) -> list[str]:
    cautions = []
    if still_open := [trail.point.number for trail in open_points(snapshot.discussion)]:
        cautions.append(f"The record lists these as still open: {id_list(still_open)}.")
    if changed := changed_citations(snapshot):
        cautions.append(f"The lines cited for {id_list(changed)} have changed since.")
    return cautions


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
