"""The user's readings of stances: checking them, and applying them to the newest round."""

from collections.abc import Mapping

from stage_discuss.checks import transaction
from stage_discuss.checks.engine import RULES
from stage_discuss.checks.preconditions import require_intact, require_open
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.placement import findings_in_last_round
from stage_discuss.protocol import edits
from stage_discuss.protocol.append_only import fingerprint
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.model import Point, Round
from stage_discuss.protocol.participants import Participant, name_list
from stage_discuss.protocol.stances import ANYONES_VERBS, AUTHORS_VERBS
from stage_discuss.replies.rewrite.readings import with_readings
from stage_discuss.store.commands import command_line
from stage_discuss.store.history import event
from stage_discuss.store.snapshot import Snapshot

_VERBS = (*ANYONES_VERBS, *AUTHORS_VERBS)


def parse_readings(read: Mapping[str, str]) -> dict[int, str]:
    """Check the `--read` options, and turn `{"P1": "Hold"}` into `{1: "hold"}`."""
    readings = {}
    for name, verb in read.items():
        ids = read_leading_ids(name)
        if ids is None or ids.rest or not ids.is_one_point or verb.lower() not in _VERBS:
            raise DiscussError(
                f"--read {name}={verb}: give one point and one of {', '.join(_VERBS)}, "
                "as in --read P1=agree"
            )
        readings[ids.first] = verb.lower()
    return readings


def require_readable(
    readings: Mapping[int, str], seen_points: Mapping[int, Point], writer: Participant
) -> None:
    """Refuse a reading that the round's writer could not have meant."""
    for number, verb in readings.items():
        option = f"--read P{number}={verb}"
        if number not in seen_points:
            raise DiscussError(f"{option}: the round had no P{number} to answer; leave that out")
        author = seen_points[number].author
        if verb in AUTHORS_VERBS and author != writer:
            raise DiscussError(
                f"{option}: only its author, {author}, can {verb} it; give agree, refute or hold"
            )


def reread_last_round(
    snapshot: Snapshot, readings: Mapping[int, str], *, dry_run: bool
) -> tuple[Snapshot, list[str]]:
    """Replace the newest round with one that has the readings. Returns it with any remarks."""
    last = _replaceable_round(snapshot)
    discussion = snapshot.discussion
    seen_points = {
        number: point for number, point in discussion.points.items() if point.round <= last.seen
    }
    require_readable(readings, seen_points, last.signer)
    body = with_readings(discussion.body(last), seen_points, readings)
    text = f"{discussion.lines[last.start]}\n\n{body}"
    after = snapshot.with_edits(edits.append_round(discussion, text, replacing=last))
    _require_no_errors(after)
    if dry_run:
        return after, []

    remarks = []
    if asked := snapshot.history.expected(discussion):
        remarks.append(f"The prompt for {name_list(asked)} went out before this. Send a new one.")
    read = {f"P{number}": verb for number, verb in readings.items()}
    events = [event("drop", keep=last.position - 1)]
    if added := snapshot.history.added.get(fingerprint(last.text)):
        fields = {key: added.get(key) for key in ("who", "reply", "listed", "usage")}
        events.append(
            event("added", **fields, round=fingerprint(after.discussion.rounds[-1].text), read=read)
        )
    return transaction.save(snapshot, after, *events, seal=True, replaces=last.text), remarks


def _replaceable_round(snapshot: Snapshot) -> Round:
    """The newest round. Refuse it if it is blank, the user's own, or committed."""
    require_open(snapshot)
    require_intact(snapshot)
    discussion = snapshot.discussion
    if discussion.blank:
        undo = command_line(snapshot, "undo")
        raise Refused(f"{snapshot.name} ends in a blank round; remove that first, with `{undo}`")
    if not discussion.rounds:
        raise Refused(f"{snapshot.name} has no round yet; give --read with the reply instead")
    last = discussion.rounds[-1]
    ruling = f"You can rule on the point with `{command_line(snapshot, 'note')}`."
    if last.signer.is_user:
        raise Refused(f"the newest round, Round {last.number}, is your own", advice=ruling)
    if last.position <= snapshot.baseline.committed_count:
        raise Refused(f"Round {last.number} is committed, so it stays as it is", advice=ruling)
    return last


def _require_no_errors(after: Snapshot) -> None:
    """Refuse errors in the newest round. A gap is no obstacle, since a reading never opens one."""
    errors = [
        f"error[{finding.rule}] {finding.problem}"
        for finding in findings_in_last_round(after)
        if finding.is_error and not RULES[finding.rule].forceable
    ]
    if errors:
        raise Refused(
            f"the newest round has errors, so {after.name} is unchanged:", details=tuple(errors)
        )
