"""The agreements that closed points, in full, for the person who carries the discussion."""

from collections.abc import Iterator

from stage_discuss.protocol.closings import closed_by_last_round
from stage_discuss.store.commands import command_line
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views.to_decide import DecisionPrinter
from stage_discuss.views.wording import byline

FOR_AN_AGENT = "the user can overrule it: {command}"


def closing_lines(
    snapshot: Snapshot, how_to_overrule: str = "overrule it: {command}"
) -> Iterator[str]:
    """What the newest round closed, and how to overrule it."""
    discussion = snapshot.discussion
    closings = closed_by_last_round(discussion) if discussion.is_open else []
    if not closings:
        return
    printer = DecisionPrinter(discussion)
    for trail, agreements in closings:
        for response in agreements:
            source = byline(discussion, response)
            yield f"{trail.point.id} is {trail.standing_word} on these words ({source}):"
            yield from printer.in_full(response.text)

    reading = f"--read {closings[-1].trail.point.id}=hold"
    command = command_line(snapshot, "add", "--last", reading)
    yield f"If that is not plain agreement, {how_to_overrule.format(command=command)}"
