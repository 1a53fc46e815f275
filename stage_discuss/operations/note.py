"""`note`: the user's message, rulings on points, or new points."""

import datetime
from collections.abc import Mapping, Sequence

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.references import (
    freeze,
    read_attachments,
    references_of,
    skipped_remarks,
)
from stage_discuss.markdown.lists import list_item
from stage_discuss.markdown.text import has_words, one_line
from stage_discuss.operations.preconditions import (
    error_lines,
    require_open,
    require_valid_last_round,
)
from stage_discuss.protocol import edits
from stage_discuss.protocol.edits import quote_if_structure, set_field
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.model import RoundHeading, id_list
from stage_discuss.protocol.vocabulary import BARE_RULING
from stage_discuss.store import transaction
from stage_discuss.store.acting import current_user, require_user
from stage_discuss.store.commands import command_line
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.transaction import Result

Rulings = dict[str, list[int]]  # from a stance to the points that get it

_STANCE_OF_OPTION = {"uphold": "agree", "reject": "refute"}


def note(
    file: FileArgument = None,
    message: str = "",
    *,
    agree: Sequence[str] = (),
    refute: Sequence[str] = (),
    hold: Sequence[str] = (),
    points: Sequence[str] = (),
    attach: Sequence[str] = (),
) -> Result:
    """Append the user's round: a message, rulings on points, new points, or frozen files."""
    path = find_discussion(file)
    require_user(path, "write a note or rule on a point")
    if not (message.strip() or agree or refute or hold or points or attach):
        raise DiscussError(
            "the note is empty; give -m TEXT, a ruling such as --agree P3, --point or --attach"
        )

    def act(snapshot: Snapshot) -> Result:
        require_open(snapshot)
        require_valid_last_round(snapshot, gaps_ok=True)
        rulings = read_rulings(snapshot, {"agree": agree, "refute": refute, "hold": hold})
        text = quote_if_structure(message)
        after, attached, remarks = _with_attachments(snapshot, attach)
        if rulings:
            after = with_user_round(after, rulings, message=attached, reason=text, points=points)
        else:
            said = "\n\n".join(filter(None, [text, attached]))
            after = with_user_round(after, rulings, message=said, points=points)

        was_quoted = text.startswith(">") and not message.lstrip().startswith(">")
        if was_quoted and not rulings:
            remarks.append(
                "The message was added as a quote, so it rules on nothing. "
                "For that, use --agree, --refute or --point."
            )
        return Result(transaction.save(snapshot, after, seal=True), remarks)

    return transaction.change(path, act)


def _with_attachments(snapshot: Snapshot, attach: Sequence[str]) -> tuple[Snapshot, str, list[str]]:
    """Freeze a new bundle of the old copies and the new.

    Also returns a sentence for the round that says so, and remarks for the user.
    """
    if not attach:
        return snapshot, "", []
    old = references_of(snapshot)
    new, skipped = read_attachments(snapshot.workspace, attach)
    if again := set(map(str, old)) & set(map(str, new)):
        raise DiscussError(
            f"--attach: {min(again)} is already attached, and a frozen copy never changes; "
            "attach a range of its lines, or a copy with another name"
        )
    if not new:
        raise DiscussError(f"--attach: {', '.join(skipped)} is not text; name a text file")
    bundle_id = freeze(snapshot.workspace, snapshot.path.parent, [*old, *new])
    after = snapshot.with_edits(set_field(snapshot.discussion, "references", bundle_id))
    attached = f"Attached: {', '.join(f'`{reference}`' for reference in new)}."
    return after, attached, skipped_remarks(skipped)


def with_user_round(
    snapshot: Snapshot,
    rulings: Rulings,
    *,
    message: str = "",
    reason: str = "",
    points: Sequence[str] = (),
) -> Snapshot:
    """Append the user's round to a snapshot, without saving it. Refuse one with errors.

    `message` stands by itself, and `reason` goes with every ruling. Neither may be structure.
    """
    discussion = snapshot.discussion
    user = current_user(snapshot.workspace)
    parts = [str(RoundHeading(discussion.next_round, user, datetime.date.today()))]
    if message:
        parts.append(message)
    if rulings:
        parts.append(_responses_section(rulings, reason))
    if points:
        numbered = enumerate(points, discussion.next_id)
        items = [f"- P{number}: {one_line(text)}" for number, text in numbered]
        parts.append("\n".join(["### New points", "", *items]))

    after = snapshot.with_edits(edits.append_round(discussion, "\n\n".join(parts)))
    position = after.discussion.rounds[-1].position
    if errors := [error for error in after.lint.errors if error.round == position]:
        raise Refused("your round was not added:", details=error_lines(errors))
    return after


def _responses_section(rulings: Rulings, reason: str) -> str:
    if not has_words(reason):
        reason = f"{BARE_RULING} {reason}".strip()
    needs_own_line = reason.startswith((">", "```", "~~~"))
    separator = "\n" if needs_own_line else " "
    items = [
        list_item(f"{id_list(numbers)} {stance}:{separator}{reason}")
        for stance, numbers in rulings.items()
    ]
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
    """The points that `P3`, `3`, `P1-P4` or `P1,P3` names."""
    ids = read_leading_ids(f"P{value}" if value[:1].isdigit() else value)
    if ids is None or ids.rest or any(first > last for first, last, _ in ids.ranges):
        raise DiscussError(f"{option} {value}: give IDs, such as P3, P1-P4 or P1,P3")
    points = snapshot.discussion.points
    numbers = []
    for first, last, _ in ids.ranges:
        if first not in points or last not in points:
            status = command_line(snapshot, "status")
            raise Refused(f"{option} {value}: there is no such point; `{status}` lists them")
        numbers += [number for number in sorted(points) if first <= number <= last]
    return numbers
