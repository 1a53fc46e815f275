"""The user's *readings*: what they take a model's stance to mean, as in `--read P1=hold`."""

from collections.abc import Mapping
from pathlib import Path

from stage_discuss.checks.engine import RULES
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.hints import command_line
from stage_discuss.protocol import edits
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.model import Point, Round
from stage_discuss.protocol.participants import Participant, name_list
from stage_discuss.protocol.vocabulary import ANYONES_VERBS, AUTHORS_VERBS
from stage_discuss.replies.amend import write_readings
from stage_discuss.replies.outcomes import Added
from stage_discuss.replies.placement import findings_in_last_round
from stage_discuss.sealing import transaction
from stage_discuss.sealing.baseline import fingerprint
from stage_discuss.sealing.preconditions import require_intact, require_open
from stage_discuss.store.acting import require_user
from stage_discuss.store.history import event
from stage_discuss.store.snapshot import Snapshot, read_snapshot

LAST_NEEDS_READ = "--last takes no reply and no --as, and needs --read, as in --read P1=hold"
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


def reread_last_round(path: Path, read: Mapping[str, str], *, dry_run: bool = False) -> Added:
    """Apply readings to the newest round, for `add --last`."""
    readings = parse_readings(read)
    if not readings:
        raise DiscussError(LAST_NEEDS_READ)
    require_user(path, "use --force or --read")

    def reread(before: Snapshot) -> Added:
        last = _replaceable_round(before)
        after = _with_readings(before, last, readings)
        if dry_run:
            return Added("would-add", before, after, after.discussion.rounds[-1], is_reread=True)

        remarks = []
        if asked := before.history.expected(before.discussion):
            names = name_list(asked)
            remarks.append(f"The prompt for {names} went out before this. Send a new one.")
        events = [event("drop", keep=last.position - 1)]
        if added := before.history.added.get(fingerprint(last.text)):
            kept = {key: added.get(key) for key in ("who", "reply", "listed", "usage")}
            new_digest = fingerprint(after.discussion.rounds[-1].text)
            events.append(event("added", **kept, round=new_digest, read=by_id(readings)))
        saved = transaction.save(before, after, *events, seal=True, replaces=last.text)
        return Added("added", before, saved, saved.discussion.rounds[-1], remarks, is_reread=True)

    return reread(read_snapshot(path)) if dry_run else transaction.change(path, reread)


def by_id(readings: Mapping[int, str]) -> dict[str, str]:
    """Turn `{1: "hold"}` into `{"P1": "hold"}`, as the history stores it."""
    return {f"P{number}": verb for number, verb in readings.items()}


def _with_readings(snapshot: Snapshot, last: Round, readings: Mapping[int, str]) -> Snapshot:
    discussion = snapshot.discussion
    seen_points = {
        number: point for number, point in discussion.points.items() if point.round <= last.seen
    }
    require_readable(readings, seen_points, last.signer)
    body = write_readings(discussion.body(last), seen_points, readings)
    text = f"{discussion.lines[last.start]}\n\n{body}"
    after = snapshot.with_edits(edits.append_round(discussion, text, replacing=last))
    _require_no_errors(after)
    return after


def _replaceable_round(snapshot: Snapshot) -> Round:
    """Return the newest round. Refuse it if it is blank, the user's own, or committed."""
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
