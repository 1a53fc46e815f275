"""Asking a chat for a draft of the record, and keeping what it wrote."""

from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.evidence.request_lines import is_requests_label, is_search_line
from stage_discuss.evidence.requests import answer_requests, paths_of
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.marks import strip_colours
from stage_discuss.markdown.text import normalize_newlines, split_lines
from stage_discuss.prompts.prompt import OPENINGS, Prompt, answers_as_prompt
from stage_discuss.protocol.participants import Participant
from stage_discuss.records.plan import Plan
from stage_discuss.records.prompt import drafting_prompt
from stage_discuss.records.remarks import remarks_on_templates
from stage_discuss.records.request import Request, validate
from stage_discuss.records.rulings import apply_rulings
from stage_discuss.records.target import Target, find_target
from stage_discuss.sealing import transaction
from stage_discuss.sealing.preconditions import require_open
from stage_discuss.store import files
from stage_discuss.store.acting import require_user
from stage_discuss.store.history import Event, event
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import Workspace, locked, output_folder


class Drafting(NamedTuple):
    state: Snapshot  # the discussion with the user's rulings
    plan: Plan  # so far, only the record's place
    prompt: Prompt


def ask_for_draft(
    path: Path, request: Request, *, anonymous: bool = False, dry_run: bool = False
) -> Drafting:
    """Build the drafting prompt, and store the rulings and the decision that it carries."""
    if dry_run:
        return _build_prompt(read_snapshot(path), request, anonymous)
    if request.uphold or request.reject or request.answer:
        require_user(path, "rule on a point")

    def build_and_store(before: Snapshot) -> Drafting:
        drafting = _build_prompt(before, request, anonymous)
        if drafting.state is before:
            before.history.record(_drafting_event(request))
            return drafting
        saved = transaction.save(before, drafting.state, _drafting_event(request), seal=True)
        return drafting._replace(state=saved)

    with locked(Workspace.of(path).root, "promote"):
        return transaction.change(path, build_and_store)


def _build_prompt(before: Snapshot, request: Request, anonymous: bool) -> Drafting:
    require_open(before)
    request = validate(request, before.workspace)
    ruled, marker = apply_rulings(before, request)
    masker = Masker(before.settings)
    with files.errors_at("a decision record"):
        target = find_target(masker.mask_discussion(ruled), request, marker)
        prompt = drafting_prompt(target, anonymous)
    warnings = [*remarks_on_templates(before.workspace), *masker.warnings, *prompt.warnings]
    plan = Plan(before.workspace.root / target.place.name, target.place.why)
    return Drafting(ruled, plan, prompt._replace(warnings=warnings))


class DraftAsks(Refused):
    """The drafting chat asks to see more first. `answers` is the prompt that it gets."""

    def __init__(self, answers: Prompt) -> None:
        message = "The chat asks to see more before it writes the record, so nothing was written."
        super().__init__(message, cause="requests", prompt=answers.text)
        self.answers = answers


def answer_any_requests(target: Target, paste: str, room: int) -> None:
    """Raise `DraftAsks` if a paste has requests in place of a draft."""
    lines = split_lines(strip_colours(paste))
    labels = [number for number, line in enumerate(lines) if is_requests_label(line)]
    if paste.lstrip().startswith(OPENINGS) or not (labels or any(map(is_search_line, lines))):
        return
    paths = paths_of(target.snapshot, target.view)
    if requests := paths.read(lines[labels[0] + 1 :] if labels else lines):
        answers = answer_requests(requests, paths, room)
        raise DraftAsks(answers_as_prompt(answers, Participant("the record", ""), number=None))


def remember_prompt(path: Path, request: Request) -> None:
    """Note what a prompt asked for, so that the draft can be compared with it."""
    transaction.change(path, lambda snapshot: snapshot.history.record(_drafting_event(request)))


def _drafting_event(request: Request) -> Event:
    decision = normalize_newlines(request.decision).strip()
    return event("drafting", decision=decision, status=request.status)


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
