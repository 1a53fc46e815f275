"""The prompt that asks a round's writer to fix it."""

from collections.abc import Sequence

from stage_discuss.checks.engine import RULES
from stage_discuss.checks.findings import Finding
from stage_discuss.evidence.secrets import Masker
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.store.snapshot import Snapshot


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

    `writer` is needed when the heading has a pseudonym for their name. With `last_line`,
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
