"""Asking for a draft of the record, and taking one back. A draft settles nothing by itself."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.errors import Refused
from stage_discuss.markdown.text import normalize_newlines
from stage_discuss.operations.preconditions import require_open, require_valid_draft
from stage_discuss.operations.user_round import answer_as_message, read_rulings, with_user_round
from stage_discuss.prompts.build import Prompt
from stage_discuss.prompts.record import record_prompt, record_repair_prompt
from stage_discuss.records.compose.check import find_faults, find_warnings
from stage_discuss.records.compose.outline import Draft, read_draft
from stage_discuss.records.plan import Request
from stage_discuss.records.read.find import Finder
from stage_discuss.records.targets.destination import guide_for_draft
from stage_discuss.replies.draft import clean_draft
from stage_discuss.store import files, transaction
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.locks import output_folder
from stage_discuss.store.snapshot import Snapshot


class DraftRequest(NamedTuple):
    state: Snapshot
    prompt: Prompt


def ask_for_draft(
    file: FileArgument = None,
    decision: str = "",
    *,
    anonymous: bool = False,
    to: str | Path | None = None,
    uphold: Sequence[str] = (),
    reject: Sequence[str] = (),
    answer: str = "",
) -> DraftRequest:
    """The drafting prompt. Rulings that are not in the file yet are shown as if they were."""
    before = transaction.read_and_record(find_discussion(file))
    require_open(before)
    require_valid_draft(before, gaps_ok=True)
    snapshot = before
    rulings = read_rulings(before, {"uphold": uphold, "reject": reject})
    message = answer_as_message(answer)
    if rulings or message:
        snapshot = with_user_round(before, rulings, message=message)
    decision = normalize_newlines(decision).strip()
    guide = guide_for_draft(snapshot, Request(decision, to=Path(to) if to else None))
    return DraftRequest(before, record_prompt(snapshot, decision, guide, anonymous))


def take_draft(snapshot: Snapshot, paste: str) -> tuple[Draft, list[str]]:
    """The draft in a paste, and remarks on what was removed around it."""
    with files.errors_at("the draft"):
        limits.check_size(len(files.Text(paste).encode()))
        try:
            cleaned = clean_draft(paste)
        except Refused as refusal:
            if refusal.cause in ("cut-off", "no-draft"):
                refusal.prompt = record_repair_prompt(snapshot, [f"{str(refusal).capitalize()}."])
            raise
        return read_draft(cleaned.text, Finder(snapshot.workspace).roles), cleaned.remarks


def check_draft(snapshot: Snapshot, draft: Draft, users_decision: str) -> list[str]:
    """Refuse a draft with faults. Returns the warnings."""
    discussion = snapshot.discussion
    if faults := find_faults(draft, discussion, users_decision or draft.decision):
        raise Refused(
            "the draft was refused, and nothing was written:",
            cause="draft",
            prompt=record_repair_prompt(snapshot, faults),
            details=tuple(faults),
        )
    warnings = find_warnings(draft, discussion, f"{discussion.text}\n{users_decision}")
    return [f"Warning, in the draft: {warning}." for warning in warnings]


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
