"""`run --record`: one agent writes a draft of the record, and is asked once for a repair."""

import threading
from collections.abc import Callable
from pathlib import Path

from stage_discuss.agents.call import Call, RunEvent
from stage_discuss.agents.config import Agent
from stage_discuss.agents.guard import Guard
from stage_discuss.errors import Refused
from stage_discuss.markdown.text import one_line
from stage_discuss.operations.drafting import ask_for_draft, check_draft, keep_draft, take_draft
from stage_discuss.replies.draft import clean_draft
from stage_discuss.store.snapshot import Snapshot


def write_draft(
    snapshot: Snapshot, agent: Agent, decision: str, emit: Callable[[RunEvent], None]
) -> Path | None:
    """The file with the draft; None when the agent and its fallbacks all failed."""
    snapshot, prompt = ask_for_draft(snapshot.path, decision)
    for each in agent.with_fallbacks():
        call = Call(each, prompt.text, snapshot.path)
        emit(call.event("start", includes=[*prompt.includes], warnings=[*prompt.warnings]))
        guard = Guard(snapshot)
        event = _attempt(snapshot, call, decision, guard)
        emit(event)
        if event["event"] == "repair":
            event = _attempt(snapshot, call, decision, guard)
            emit(event)
        if event["event"] == "draft":
            return Path(event["path"])
    return None


def _attempt(snapshot: Snapshot, call: Call, decision: str, guard: Guard) -> RunEvent:
    answer = call.run(snapshot.workspace.root, threading.Event())
    call.require_no_changes(guard)
    if answer.failure:
        return call.failure(answer.failure, answer.message)
    try:
        draft, _ = take_draft(snapshot, answer.text)
        warnings = check_draft(snapshot, draft, decision)
    except Refused as refusal:
        why = one_line(" ".join(refusal.details) or str(refusal))
        if call.is_repair:
            return call.failure("refused", why)
        return call.ask_again(answer.text, why, refusal.prompt or f"It was refused: {why}.")
    path = keep_draft(snapshot.path, clean_draft(answer.text).text)
    return call.event("draft", **call.usage, path=str(path), remarks=warnings)
