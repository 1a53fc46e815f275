"""The user's round, which `note` and `promote` add: a message, rulings and new points."""

import datetime
from collections.abc import Mapping, Sequence

from stage_discuss.checks.engine import lint_of
from stage_discuss.checks.findings import error_lines
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.hints import command_line
from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import has_words, one_line
from stage_discuss.protocol import edits
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.model import RoundHeading, id_list
from stage_discuss.protocol.vocabulary import BARE_RULING
from stage_discuss.store.acting import current_user
from stage_discuss.store.snapshot import Snapshot

Rulings = dict[str, list[int]]  # from a stance to the points that get it

_STANCE_OF_OPTION = {"uphold": "agree", "reject": "refute"}


def add_user_round(
    snapshot: Snapshot,
    rulings: Rulings,
    *,
    message: str = "",
    reasons: Mapping[int, str] = {},
    points: Sequence[str] = (),
) -> Snapshot:
    """Append the user's round to a snapshot, without saving it. Refuse one with errors.

    `message` stands by itself, and `reasons` go with the rulings. The caller quotes any text
    in them that would be parsed as a heading or a point.
    """
    discussion = snapshot.discussion
    user = current_user(snapshot.workspace)
    parts = [str(RoundHeading(discussion.next_round, user, datetime.date.today()))]
    if message:
        parts.append(message)
    if rulings:
        parts.append(_responses_section(rulings, reasons))
    if points:
        numbered = enumerate(points, discussion.next_id)
        items = [f"- P{number}: {one_line(text)}" for number, text in numbered]
        parts.append("\n".join(["### New points", "", *items]))

    after = snapshot.with_edits(edits.append_round(discussion, "\n\n".join(parts)))
    position = after.discussion.rounds[-1].position
    if errors := [error for error in lint_of(after).errors if error.round == position]:
        raise Refused("your round was not added:", details=error_lines(errors))
    return after


def _responses_section(rulings: Rulings, reasons: Mapping[int, str]) -> str:
    """Write one item for all the points that have the same stance and the same reason."""
    groups: dict[tuple[str, str], list[int]] = {}
    for stance, numbers in rulings.items():
        for number in numbers:
            groups.setdefault((stance, reasons.get(number, "")), []).append(number)
    items = []
    for (stance, reason), numbers in groups.items():
        if not has_words(reason):
            reason = f"{BARE_RULING} {reason}".strip()
        needs_own_line = reason.startswith((">", "```", "~~~"))
        separator = "\n" if needs_own_line else " "
        items.append(list_item(f"{id_list(numbers)} {stance}:{separator}{reason}"))
    return "\n".join(["### Responses", "", *items])


def answer_as_message(answer: str) -> str:
    """Make the user's answer fit to be the message of a round; empty if it has no words."""
    return edits.quote_if_structure(answer) if has_words(answer) else ""


def read_rulings(snapshot: Snapshot, options: Mapping[str, Sequence[str]]) -> Rulings:
    """Read the IDs that were given for options such as `agree` or `uphold`, by stance."""
    stance_on: dict[int, str] = {}
    for option, values in options.items():
        stance = _STANCE_OF_OPTION.get(option, option)
        for value in values:
            for number in _read_point_numbers(snapshot, f"--{option}", value):
                if stance_on.setdefault(number, stance) != stance:
                    raise DiscussError(f"P{number} has two rulings; give only one")
    rulings: Rulings = {}
    for number, stance in stance_on.items():
        rulings.setdefault(stance, []).append(number)
    return rulings


def _read_point_numbers(snapshot: Snapshot, option: str, value: str) -> list[int]:
    """List the points that `P3`, `3`, `P1-P4` or `P1,P3` names."""
    ids = read_leading_ids(f"P{value}" if value[:1].isdigit() else value)
    if ids is None or ids.rest or any(first > last for first, last, _ in ids.ranges):
        raise DiscussError(f"{option} {value}: give IDs, such as P3, P1-P4 or P1,P3")
    points = snapshot.discussion.points
    numbers = []
    for first, last, _ in ids.ranges:
        if first not in points or last not in points:
            status = command_line(snapshot, "status")
            raise Refused(f"{value}: there is no such point; `{status}` lists them")
        numbers += [number for number in sorted(points) if first <= number <= last]
    return numbers
