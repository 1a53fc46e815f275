"""`run --record`: one agent writes a draft of the record, and is asked once for a repair."""

import threading
from collections.abc import Callable
from pathlib import Path

from stage_discuss.errors import Refused
from stage_discuss.markdown.text import one_line
from stage_discuss.records.promote import keep_draft, prepare, promote, refuse_questions
from stage_discuss.records.stage import NeedsCard
from stage_discuss.records.target import Request
from stage_discuss.sessions.agents.call import Budget, Call, RunEvent
from stage_discuss.sessions.agents.config import Agent
from stage_discuss.sessions.agents.guard import Guard
from stage_discuss.store.snapshot import Snapshot


def write_draft(
    snapshot: Snapshot,
    agent: Agent,
    decision: str,
    emit: Callable[[RunEvent], None],
    max_cost: float | None = None,
) -> Path | None:
    """Have an agent draft the record into a file. None when it and its fallbacks all failed."""
    snapshot, _, prompt = promote(snapshot.path, decision, prompt=True)
    assert prompt is not None
    budget = Budget(max_cost)
    calls: list[Call] = []
    for each in agent.with_fallbacks():
        _require_money_left(calls, budget)
        call = Call(each, prompt.text, snapshot.path)
        calls.append(call)
        emit(call.start_event(prompt))
        guard = Guard(snapshot)
        event = _attempt(snapshot, call, decision, guard, budget)
        if event["event"] == "repair":
            _require_money_left(calls, budget)
            emit(event)
            event = _attempt(snapshot, call, decision, guard, budget)
        emit(event)
        if event["event"] == "draft":
            return Path(event["path"])
    return None


def _require_money_left(calls: list[Call], budget: Budget) -> None:
    """Refuse another call when `--max-cost` allows none. Keeps the last output."""
    if reason := budget.why_no_more():
        raise Refused(
            f"{reason} No draft has passed the checks. "
            f"The last output is in {calls[-1].save_output()}. Run it again to try anew."
        )


def _attempt(
    snapshot: Snapshot, call: Call, decision: str, guard: Guard, budget: Budget
) -> RunEvent:
    """Call the agent once. The event is a `draft`, a `repair` or a `failure`."""
    answer = call.run(snapshot.workspace.root, threading.Event())
    budget.count(call, answer)
    call.require_no_changes(guard)
    if answer.failure:
        return call.failure(answer.failure, answer.message)
    try:
        warnings = _check_draft(snapshot, answer.text, decision)
    except Refused as refusal:
        why = one_line(" ".join(refusal.details) or str(refusal))
        if call.is_repair:
            return call.failure("refused", why)
        return call.ask_again(answer.text, why, refusal.prompt or f"It was refused: {why}.")
    path = keep_draft(snapshot.path, answer.text)
    return call.event("draft", **call.usage, path=str(path), remarks=warnings)


def _check_draft(snapshot: Snapshot, draft: str, decision: str) -> list[str]:
    """Refuse a draft that its writer must fix. Returns what the user should know of it."""
    try:
        plan = prepare(snapshot, Request(decision), draft).plan
    except NeedsCard:
        return ["`promote` will need --work-item."]
    if unasked := [each for each in plan.questions if "--amends" not in each.advice]:
        raise refuse_questions(snapshot, unasked)
    return [*plan.remarks, *(f"`promote` will ask: {each.text}" for each in plan.questions)]
