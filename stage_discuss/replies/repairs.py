"""The three ways in which a round that was found can still need a repair."""

from collections.abc import Sequence

from stage_discuss.checks.findings import Finding
from stage_discuss.errors import Refused
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.replies.outcomes import NeedsRepair
from stage_discuss.replies.placement import Candidate, Placement


def repair_for_open_code(placement: Placement) -> NeedsRepair:
    prompt = placement.repair_prompt(["It was cut off inside a code block."])
    message = "the reply was cut off: it ends inside a code block"
    return NeedsRepair(Refused(message, cause="cut-off", prompt=prompt))


def repair_for_cut_off(placement: Placement, candidate: Candidate) -> NeedsRepair:
    last_line = placement.body.rpartition("\n")[2].strip()
    errors = candidate.errors()
    why = f"it has no line {END_LINE}"
    if placement.reply.parsed.ending == "open-fence":
        why = "the fence around it never closes"
    refusal = Refused(
        f"the reply may have been cut off, since {why}. Nothing was added. Its last line is:",
        cause="cut-off",
        prompt=placement.repair_prompt(errors, last_line),
        details=(last_line, *_describe(errors)),
    )
    return NeedsRepair(refusal, last_line=last_line)


def repair_for_errors(placement: Placement, candidate: Candidate) -> NeedsRepair:
    errors = candidate.errors()
    refusal = Refused(
        f"the reply was not added, and {placement.snapshot.name} is unchanged:",
        prompt=placement.repair_prompt(errors),
        details=_describe(errors),
        can_force=not candidate.errors(force=True),
    )
    discussion = candidate.snapshot.discussion
    unread = [
        response
        for response in discussion.rounds[-1].responses
        if response.fault in ("no-verb", "not-author") and response.text
    ]
    unread_lines = {response.line + 1 for response in unread}
    if not all(error.rule == "stance" and error.line in unread_lines for error in errors):
        return NeedsRepair(refusal)
    points = [discussion.points[response.point] for response in unread]
    own_points = [point.number for point in points if point.author == placement.reply.who]
    return NeedsRepair(refusal, unread=unread, own_points=own_points)


def _describe(errors: Sequence[Finding]) -> tuple[str, ...]:
    return tuple(f"error[{error.rule}] {error.problem}" for error in errors)
