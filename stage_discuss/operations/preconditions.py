"""What must hold before a discussion may go on."""

import datetime
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.prompts import build as prompts
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.rules.registry import Finding
from stage_discuss.store.state import State

_OF_THE_FILE = ("header", "append-only", "hidden-round")


class Done(NamedTuple):
    """A discussion after an operation, and what the user should know about it."""

    state: State
    remarks: Sequence[str] = ()


def listed(findings: Iterable[Finding]) -> str:
    return "".join(f"\n{f.path}:{f.line}:{f.column}: error[{f.rule}] {f.message}" for f in findings)


def require_open(state: State) -> None:
    if not state.discussion.is_open:
        status = state.discussion.header.status
        raise Refused(f"{state.name} is {status}; `{state.command('reopen')}` goes on with it")


def require_intact(state: State) -> None:
    """Refuse a file whose header or past is broken. A faulty draft is not that."""
    drafts = state.draft_errors
    if errors := [e for e in state.errors if e.rule in _OF_THE_FILE and e not in drafts]:
        raise Refused(f"mend {state.name} first:{listed(errors)}")


def require_sound(state: State, *, gaps_ok: bool = False) -> None:
    """Refuse to seal a draft with errors, and offer the prompt that asks its writer to mend it."""
    require_intact(state)
    errors, draft = state.draft_errors, state.draft
    if draft and any(not gaps_ok or error.rule != "unanswered-point" for error in errors):
        who = draft.signer if draft.signer.is_complete else Participant("Name", "host")
        heading = RoundHeading(draft.position, who, draft.date or datetime.date.today())
        raise Refused(
            f"Round {draft.number} has errors, so its writer must mend it first:{listed(errors)}",
            prompt=prompts.repair(state, heading, errors, in_file=True),
        )
