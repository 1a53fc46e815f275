"""One point with every response to it, or one round, as plain text."""

import re
from textwrap import indent

from stage_discuss.errors import DiscussError
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.markdown.text import plural
from stage_discuss.protocol.succession import succession_of
from stage_discuss.store.commands import command_line
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.views.sides import meaning
from stage_discuss.views.wording import byline, standing


def show(snapshot: Snapshot, what: str) -> str:
    """The text of a point such as `P3`, or of a round such as `R2` or `Round 2`."""
    found = re.fullmatch(r"(?i)(p|r|round)\s*(\d{1,9})\s*", what)
    if not found:
        raise DiscussError(f"{what!r} is not a point or a round; give one such as P3 or R2")
    if found[1].lower() == "p":
        return _point_text(snapshot, int(found[2]))
    return _round_text(snapshot, int(found[2]))


def _round_text(snapshot: Snapshot, number: int) -> str:
    rounds = snapshot.discussion.rounds
    for round_ in rounds:
        if round_.number == number:
            return round_.text
    raise DiscussError(
        f"{snapshot.name} has no Round {number}; it has {plural(len(rounds), 'round')}"
    )


def _point_text(snapshot: Snapshot, number: int) -> str:
    """One point and every response to it, in full."""
    discussion = snapshot.discussion
    trail = discussion.trails.get(number)
    if trail is None:
        status = command_line(snapshot, "status")
        raise DiscussError(f"{snapshot.name} has no P{number}; `{status}` lists its points")

    point = trail.point
    title = f"{point.id}: {standing(trail)}"
    if successor := succession_of(discussion).replaced_by.get(number):
        title += f", replaced by P{successor}"
    parts = [
        title,
        f"{byline(discussion, point)} — raised it\n{indent(point.text, '    ')}",
    ]
    for response in trail.responses:
        title = f"{byline(discussion, response)} — {response.stance}"
        if response is trail.withdrawal and response.stance != "withdraw":
            title += ", withdrawing it"
        elif meaning(trail, response) == "maintain" and response.stance != "maintain":
            title += ", maintaining it"
        parts.append(f"{title}\n{indent(response.text, '    ')}")
    parts += evidence_facts(snapshot).get(number, [])
    return "\n\n".join(parts)
