"""What must be true before a discussion goes on."""

import datetime

from stage_discuss.checks.engine import RULES, lint_of
from stage_discuss.checks.findings import error_lines
from stage_discuss.errors import Refused
from stage_discuss.hints import command_line
from stage_discuss.prompts.repair import repair_prompt
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.store.snapshot import Snapshot


def require_open(snapshot: Snapshot) -> None:
    if not snapshot.discussion.is_open:
        raise ended_refusal(snapshot)


def ended_refusal(snapshot: Snapshot) -> Refused:
    status = snapshot.discussion.header.status
    reopen = command_line(snapshot, "reopen")
    return Refused(f"{snapshot.name} is {status}; to continue it, run `{reopen}`")


def require_intact(snapshot: Snapshot) -> None:
    """Refuse a file whose header or sealed rounds are broken. An unsealed round may be faulty."""
    errors = [
        error
        for error in lint_of(snapshot).errors
        if RULES[error.rule].blocks_new_rounds and not error.in_unsealed
    ]
    if errors:
        raise Refused(f"fix {snapshot.name} first:", details=error_lines(errors))


def require_valid_last_round(snapshot: Snapshot, *, gaps_ok: bool = False) -> None:
    """Refuse to seal a round with errors, and offer the prompt that asks for its repair.

    With `gaps_ok`, a round passes whose only errors are unanswered points.
    """
    require_intact(snapshot)
    unsealed = snapshot.unsealed
    errors = lint_of(snapshot).unsealed_errors
    if unsealed is None or not errors:
        return
    if gaps_ok and all(RULES[error.rule].forceable for error in errors):
        return
    who = unsealed.signer if unsealed.signer.is_complete else Participant("Name", "host")
    heading = RoundHeading(unsealed.position, who, unsealed.date or datetime.date.today())
    raise Refused(
        f"Round {unsealed.number} has errors, which its writer must fix first:",
        details=error_lines(errors),
        prompt=repair_prompt(snapshot, heading, errors, in_file=True),
    )
