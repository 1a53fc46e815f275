"""Asking for a draft of the record, and taking one back. A draft settles nothing by itself."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from stage_discuss import limits
from stage_discuss.errors import Refused
from stage_discuss.markdown.lists import without_marker
from stage_discuss.prompts.build import Prompt
from stage_discuss.prompts.record import (
    DraftingInputs,
    asks_for_outline,
    record_prompt,
    record_repair_prompt,
)
from stage_discuss.records.compose.check import find_warnings, outline_faults
from stage_discuss.records.compose.outline import Outline, read_outline
from stage_discuss.records.plan import Request
from stage_discuss.records.read.find import Finder
from stage_discuss.records.targets.destination import destination, require_fitting_options
from stage_discuss.records.targets.places import Place, Undecided, find_place
from stage_discuss.records.targets.supersede import advice_on_own_record, find_earlier
from stage_discuss.records.targets.whole import Faulty
from stage_discuss.replies.draft import find_outline, find_whole_draft, is_whole
from stage_discuss.store import files, transaction
from stage_discuss.store.history import recording
from stage_discuss.store.locks import output_folder
from stage_discuss.store.snapshot import Snapshot


def drafting_prompt(snapshot: Snapshot, request: Request, anonymous: bool) -> Prompt:
    """Build the prompt that asks a model for a draft of the record."""
    finder = Finder(snapshot.workspace)
    place, warnings = _likeliest_place(snapshot, request, finder)
    require_fitting_options(request, place)
    target = destination(snapshot, request, place, finder)
    earlier = find_earlier(snapshot, request, target.pick, place.path)
    with files.errors_at("a decision record"):
        prompt = record_prompt(
            snapshot, DraftingInputs(request, place, target.guide(), earlier), anonymous
        )
    return prompt._replace(warnings=[*warnings, *advice_on_own_record(snapshot), *prompt.warnings])


def _likeliest_place(
    snapshot: Snapshot, request: Request, finder: Finder
) -> tuple[Place, list[str]]:
    """Choose the record's place for a prompt, with a warning if the user could mean another."""
    try:
        return find_place(snapshot, request, finder), []
    except Undecided as undecided:
        place = undecided.places[0]
        name = snapshot.workspace.name(place.path)
        return place, [f"{undecided.problem}. This prompt is for {name}; --to names another place"]


def remember_decision(path: Path, decision: str) -> None:
    """Note which decision a prompt carried, so that the draft can be compared with it."""
    event = recording.draft_asked(decision.strip())
    transaction.change(path, lambda snapshot: snapshot.history.record(event))


@contextlib.contextmanager
def with_repair_prompt(snapshot: Snapshot, request: Request, paste: str) -> Iterator[None]:
    """Give a refusal that the draft's writer can mend the prompt that asks them to."""
    try:
        yield
    except Refused as refusal:
        if refusal.cause in ("cut-off", "no-draft", "draft"):
            asks_for_whole = is_whole(paste)
            if refusal.cause == "no-draft":
                asks_for_whole = asks_for_whole or not _wants_outline(snapshot, request)
            faults = refusal.details or [f"{str(refusal)[0].upper()}{str(refusal)[1:]}."]
            refusal.prompt = record_repair_prompt(snapshot, faults, asks_for_whole)
        raise


def _wants_outline(snapshot: Snapshot, request: Request) -> bool:
    """Whether the prompt for this request asks for an outline, rather than a whole record."""
    place, _ = _likeliest_place(snapshot, request, Finder(snapshot.workspace))
    return asks_for_outline(snapshot, place)


def with_draft(snapshot: Snapshot, request: Request, paste: str) -> tuple[Request, list[str]]:
    """Put a pasted draft into the request. Also returns remarks on what was removed from it."""
    with files.errors_at("the draft"):
        limits.check_size(len(files.Text(paste).encode()))
        if is_whole(paste):
            whole, remarks = find_whole_draft(paste)
            return request._replace(whole=whole), remarks
        cleaned = find_outline(paste)
        outline = read_outline(cleaned.text, Finder(snapshot.workspace).purposes)
    decision = request.decision or outline.decision
    return request._replace(outline=outline, decision=decision), cleaned.remarks


def check_outline(snapshot: Snapshot, outline: Outline, users_decision: str) -> list[str]:
    """Refuse an outline with faults. Returns the warnings."""
    discussion = snapshot.discussion
    if faults := outline_faults(outline, discussion, users_decision or outline.decision):
        raise Faulty(*faults)
    text = "\n".join([outline.title, *(without_marker(each.text) for each in outline.blocks)])
    known_text = f"{discussion.text}\n{users_decision}\n{snapshot.history.decision_in_prompt}"
    return [f"Warning: {warning}." for warning in find_warnings(text, discussion, known_text)]


def keep_draft(discussion: Path, text: str) -> Path:
    """Save a draft where git ignores it. An earlier one is never written over."""
    folder = output_folder(discussion.parent)
    path = folder / f"{discussion.stem}.draft.md"
    count = 1
    while path.exists():
        count += 1
        path = folder / f"{discussion.stem}.draft-{count}.md"
    files.write(path, files.Text(text.rstrip() + "\n").encode())
    return path
