"""The user's own round: a message, rulings on points, or new points."""

import datetime
from collections.abc import Mapping, Sequence

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import has_words, one_line
from stage_discuss.operations.preconditions import error_lines, require_open, require_valid_draft
from stage_discuss.operations.result import Result
from stage_discuss.protocol import edits
from stage_discuss.protocol.model import RoundHeading, id_list
from stage_discuss.protocol.parse.ids import read_leading_ids
from stage_discuss.store import transaction
from stage_discuss.store.commands import command_line
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.user import current_user

Rulings = dict[str, list[int]]  # from a stance to the points that get it


def note(
    file: FileArgument = None,
    message: str = "",
    *,
    agree: Sequence[str] = (),
    refute: Sequence[str] = (),
    hold: Sequence[str] = (),
    points: Sequence[str] = (),
) -> Result:
    """Append the user's round: a message, rulings on points, or new points."""
    if not (message.strip() or agree or refute or hold or points):
        raise DiscussError(
            "the note is empty; give -m TEXT, a ruling such as --agree P3, or --point"
        )

    def act(snapshot: Snapshot) -> Result:
        require_open(snapshot)
        require_valid_draft(snapshot, gaps_ok=True)
        rulings = _read_rulings(snapshot, {"agree": agree, "refute": refute, "hold": hold})
        text = edits.quote_if_structure(message)
        after = _with_user_round(snapshot, text, rulings, points)

        remarks = []
        was_quoted = text.startswith(">") and not message.lstrip().startswith(">")
        if was_quoted and not rulings:
            remarks.append(
                "The message was added as a quote, so it rules on nothing. "
                "For that, use --agree, --refute or --point."
            )
        return Result(transaction.save(snapshot, after, seal=True), remarks)

    return transaction.change(find_discussion(file), act)


def _with_user_round(
    snapshot: Snapshot, message: str, rulings: Rulings, points: Sequence[str]
) -> Snapshot:
    discussion = snapshot.discussion
    user = current_user(snapshot.workspace)
    parts = [str(RoundHeading(discussion.next_round, user, datetime.date.today()))]
    if rulings:
        parts.append(_responses_section(rulings, message))
    elif message:
        parts.append(message)
    if points:
        numbered = enumerate(points, discussion.next_id)
        items = [f"- P{number}: {one_line(text)}" for number, text in numbered]
        parts.append("\n".join(["### New points", *items]))

    after = snapshot.with_edits(edits.append_round(discussion, "\n\n".join(parts)))
    position = after.discussion.rounds[-1].position
    if errors := [error for error in after.lint.errors if error.round == position]:
        raise Refused("the note was not added:", details=error_lines(errors))
    return after


def _responses_section(rulings: Rulings, message: str) -> str:
    """The message is the reason for every ruling."""
    reason = message
    if not has_words(message):
        reason = f"the user's ruling. {message}".strip()
    needs_own_line = reason.startswith((">", "```", "~~~"))
    separator = "\n" if needs_own_line else " "
    items = [
        list_item(f"{id_list(numbers)} {stance}:{separator}{reason}")
        for stance, numbers in rulings.items()
    ]
    return "\n".join(["### Responses", *items])


def _read_rulings(snapshot: Snapshot, arguments: Mapping[str, Sequence[str]]) -> Rulings:
    stance_on: dict[int, str] = {}
    for stance, values in arguments.items():
        for value in values:
            for number in _read_point_numbers(snapshot, f"--{stance}", value):
                if stance_on.setdefault(number, stance) != stance:
                    raise DiscussError(f"P{number} has two rulings; give only one")
    rulings: Rulings = {}
    for number, stance in stance_on.items():
        rulings.setdefault(stance, []).append(number)
    return rulings


def _read_point_numbers(snapshot: Snapshot, option: str, value: str) -> list[int]:
    """The points that `P3`, `3`, `P1-P4` or `P1,P3` names."""
    ids = read_leading_ids(f"P{value}" if value[:1].isdigit() else value)
    if ids is None or ids.rest:
        raise DiscussError(f"{option} {value}: give IDs, such as P3, P1-P4 or P1,P3")
    points = snapshot.discussion.points
    numbers = []
    for first, last, _ in ids.ranges:
        if first not in points or last not in points:
            status = command_line(snapshot, "status")
            raise Refused(f"{option} {value}: there is no such point; `{status}` lists them")
        numbers += [number for number in sorted(points) if first <= number <= last]
    return numbers
