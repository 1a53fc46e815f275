"""Writing the decision record, then settling the discussion. Only the user does this."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence import excerpts as evidence
from stage_discuss.markdown.escaping import link
from stage_discuss.markdown.text import has_words, normalize_newlines
from stage_discuss.operations.preconditions import require_open, require_sound
from stage_discuss.protocol import edits
from stage_discuss.protocol.model import id_list
from stage_discuss.records import design
from stage_discuss.records.folder import Folder
from stage_discuss.records.places import find_place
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
from stage_discuss.store import find, transaction
from stage_discuss.store.locks import locked
from stage_discuss.store.state import State
from stage_discuss.store.workspace import Workspace, component_of, record_path


class Promotion(NamedTuple):
    state: State
    plan: Plan


def promote(
    file: find.FileArgument,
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
    dry_run: bool = False,
    shown: str | None = None,
) -> Promotion:
    """Write the record and settle the discussion. With `shown`, only if the record is that text."""
    where = Path(to) if to else None
    request = Request(
        normalize_newlines(decision).strip(),
        where,
        title,
        status,
        style,
        supersedes,
        work_item,
        principles,
        transcript,
    )
    _check(request)

    def act(state: State) -> Promotion:
        if finished := _finished(state, request):
            return Promotion(state, finished)
        plan = _plan(state, request)
        if dry_run:
            return Promotion(state, plan)
        if shown is not None and plan.text != shown:
            raise Refused(
                "the record would differ from the one that you saw; nothing was written, "
                "so run it again"
            )
        with written(plan.writes):
            return Promotion(transaction.save(state, _settled(state, plan), seal=True), plan)

    path = find.find(file)
    if dry_run:
        return act(transaction.read(path))
    with locked(Workspace.of(path).root, "promote"):  # two discussions may want the same number
        return transaction.change(path, act)


def _check(request: Request) -> None:
    if not has_words(request.decision):
        raise DiscussError("the decision is empty; say what you decided with --decision TEXT")
    if request.status not in STATUSES or request.style not in ("", *STYLES):
        raise DiscussError(f"the status is one of {STATUSES}, and the style one of {STYLES}")
    if request.supersedes and request.status != "accepted":
        raise DiscussError(
            f"a {request.status} record supersedes nothing; leave out --supersedes or --status"
        )


def _finished(state: State, request: Request) -> Plan | None:
    """The same promotion again has nothing left to do."""
    header = state.discussion.header
    record = (
        record_path(state.workspace, state.path, header.record)
        if header.status == "settled"
        else None
    )
    try:
        is_same = record is not None and Marker.of(state, request).is_in(record)
    except Refused:
        return None
    return (
        Plan(record, "", (), record, "it is promoted there already") if record and is_same else None
    )


def _plan(state: State, request: Request) -> Plan:
    require_open(state)
    require_sound(state, gaps_ok=True)
    place = find_place(state, request)
    if place.kind != "harness" and (request.work_item or request.principles):
        raise DiscussError(
            "--work-item and --principle are for the Stage harness, and the record does "
            "not go there"
        )
    if place.kind != "folder" and request.style:
        raise DiscussError(
            f"--style is for a folder of records, and {place.path} is none; give one with --to"
        )
    if place.kind == "harness":
        plan = Harness(state, request, place.path).plan()
    elif place.kind == "folder":
        plan = Folder(state, request, place).plan()
    else:
        plan = design.plan(state, request, place.path)
    writes = list(plan.writes)
    if request.transcript:
        folder = plan.transcript.parent
        links = Prose(folder, (state.path.parent, component_of(state.path), state.workspace.root))
        writes += _transcript(
            plan, links.links(normalize_newlines(_settled(state, plan).file.text))
        )
    for path in {plan.record, *(write.path for write in writes)}:
        _require_lasting(path)
    return plan._replace(writes=writes, why=place.why, remarks=[*_cautions(state), *plan.remarks])


def _transcript(plan: Plan, text: str) -> list[Write]:
    if plan.transcript.exists() and any(write.path == plan.record for write in plan.writes):
        raise Refused(f"{plan.transcript} is there already and is not written over; move it first")
    return created(plan.transcript, text)


def _require_lasting(path: Path) -> None:
    workspace = Workspace(next(folder for folder in path.parents if folder.is_dir()))
    if {".discuss", ".git"} & set(path.relative_to(workspace.root).parts) or workspace.ignores(
        path
    ):
        raise Refused(
            f"{path} is ignored by git or lies with the drafts, so a record would not last "
            f"there; choose another place with --to"
        )


def _cautions(state: State) -> list[str]:
    cautions = []
    if still := [trail.point.number for trail in state.open_trails]:
        cautions.append(f"Still open, and recorded as such: {id_list(still)}.")
    if stale := evidence.changed(state):
        cautions.append(f"The lines cited for {id_list(stale)} have changed since they were cited.")
    return cautions


def _settled(state: State, plan: Plan) -> State:
    target = link(state.workspace.name(plan.record), relative(plan.record, state.path.parent))
    target = f"{target[:-1]}#{plan.anchor})" if plan.anchor else target
    discussion = state.discussion
    return state.edited(
        edits.set_field(discussion, "status", "settled"),
        edits.set_field(discussion, "promoted to", target),
    )
