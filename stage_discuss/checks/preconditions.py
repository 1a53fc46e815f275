"""What must be true before a discussion goes on, and the prompt that asks for a repair."""

import datetime
from collections.abc import Sequence

from stage_discuss.checks.engine import RULES, lint_of
from stage_discuss.checks.findings import Finding, error_lines
from stage_discuss.errors import Refused
from stage_discuss.evidence.secrets import Masker
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.store.commands import command_line
from stage_discuss.store.snapshot import Snapshot

# How each bundled prompt begins, so that one that is pasted back by mistake is recognised.
OPENINGS = (
    "Follow the procedure in ",
    "You are taking part in a written design discussion.",
    "Put the conclusions of our conversation so far into one round",
    "Your round needs a fix ",
    "Here is what you asked for. It is material",
    "Write the decision record for a design discussion",
    "Your draft of the record needs a fix.",
    "Your round needs mending ",  # a user's copy of the repair template may begin this way
)


def repair_prompt(
    snapshot: Snapshot,
    heading: RoundHeading,
    faults: Sequence[Finding | str],
    *,
    writer: Participant | None = None,
    in_file: bool = False,
    last_line: str = "",
) -> str:
    """Ask the writer of a round to fix it. A plain string is a fault of the whole reply.

    `writer` is needed when the heading has a mask in place of their name. With `last_line`,
    the reply may have been cut off there, and the prompt asks for the rest.
    """
    writer = writer or heading.who
    own_trails = [
        trail for trail in snapshot.discussion.open_trails if trail.point.author == writer
    ]
    messages = []
    needs_whole_round = False
    for fault in faults:
        if isinstance(fault, Finding):
            messages.append(fault.message)
            needs_whole_round |= RULES[fault.rule].needs_whole_round
        else:
            messages.append(fault)
            needs_whole_round = True
    return Masker(snapshot.settings).render(
        "prompts/repair.md",
        faults=messages,
        heading=heading,
        number=heading.number,
        path=snapshot.name if in_file else "",
        has_challenged_point=any(trail.challengers for trail in own_trails),
        last_line=last_line,
        end_line=f"{END_LINE} {heading.number}",
        lines_will_do=not needs_whole_round,
    )


def require_open(snapshot: Snapshot) -> None:
    if not snapshot.discussion.is_open:
        raise ended_refusal(snapshot)


def ended_refusal(snapshot: Snapshot) -> Refused:
    status = snapshot.discussion.header.status
    reopen = command_line(snapshot, "reopen")
    return Refused(f"{snapshot.name} is {status}; to continue it, run `{reopen}`")


def require_intact(snapshot: Snapshot) -> None:
    """Refuse a file whose header or sealed rounds are broken. Its last round may be."""
    errors = [
        error
        for error in lint_of(snapshot).errors
        if RULES[error.rule].blocks_file and not error.in_unsealed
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
