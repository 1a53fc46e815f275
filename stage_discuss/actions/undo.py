"""`undo` and `waive`: two ways out of an error in a round."""

from stage_discuss.checks.engine import RULES, lint_of
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.references import (
    Reference,
    discard_bundle,
    freeze,
    name_attached,
    references_of,
)
from stage_discuss.hints import command_line
from stage_discuss.markdown.text import Edit, content_end, has_words, join_lines, one_line
from stage_discuss.protocol import edits
from stage_discuss.protocol.header import Waiver
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.participants import name_list
from stage_discuss.sealing import recording, transaction
from stage_discuss.sealing.baseline import APPEND_ONLY, fingerprint
from stage_discuss.sealing.merge import add_waiver
from stage_discuss.sealing.restore import commits_at, restore
from stage_discuss.sealing.transaction import Result
from stage_discuss.store.acting import require_user
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.history import Event, event
from stage_discuss.store.settings import suggest
from stage_discuss.store.snapshot import Snapshot, Unreadable


def undo(file: FileArgument = None) -> Result:
    """Remove the last round. In a file that cannot be read, remove what was not recorded."""
    path = find_discussion(file)
    require_user(path, "undo a round")
    try:
        return transaction.change(path, _undo)
    except Unreadable:
        return restore(path)


def _undo(snapshot: Snapshot) -> Result:
    """Remove the last round, or the blank one, and keep its text in the history."""
    discussion = snapshot.discussion
    if discussion.blank:
        last = discussion.blank
        kept_count = len(discussion.rounds)
        description = "the blank round"
        header_edits = []
    elif discussion.rounds:
        last = discussion.rounds[-1]
        kept_count = len(discussion.rounds) - 1
        description = f"Round {last.number} by {last.signer}"
        header_edits = _unlist_newcomer(snapshot, last)
    else:
        advice = ""
        if discussion.header.get("references"):
            advice = "To take back what `discuss new` attached, delete the file's References line."
        raise Refused(f"{snapshot.name} has no round to remove", advice=advice)
    _require_undoable(snapshot, last, kept_count)

    removal = Edit(content_end(discussion.lines, last.start), len(discussion.lines), None)
    attached = _attached_in(snapshot, last)
    if attached:
        header_edits += _detach(snapshot, len(attached))
    saved = transaction.save(
        snapshot,
        snapshot.with_edits(removal, *header_edits),
        event("drop", keep=kept_count),
        replaces=join_lines(discussion.lines[last.start :]),
    )
    remarks = [f"Removed {description}. Its text is in the history."]
    if attached:
        discard_bundle(snapshot)
        remarks.append(f"No longer attached: {', '.join(map(str, attached))}.")
    return Result(saved, remarks)


def _attached_in(snapshot: Snapshot, round_: Round) -> list[Reference]:
    """Find what the user attached in the last round. Each note adds to the end of the bundle."""
    if not round_.signer.is_user or "Attached:" not in round_.text:
        return []
    references = references_of(snapshot)
    for start in range(len(references)):
        if one_line(name_attached(references[start:])) in one_line(round_.text):
            return references[start:]
    return []


def _detach(snapshot: Snapshot, count: int) -> list[Edit]:
    """Make the header name a bundle without the last `count` references."""
    discussion = snapshot.discussion
    kept = references_of(snapshot)[:-count]
    if not kept:
        return edits.drop_fields(discussion.header.all("references"))
    bundle_id = freeze(snapshot.workspace, snapshot.path.parent, kept)
    return [edits.set_field(discussion, "references", bundle_id)]


def _require_undoable(snapshot: Snapshot, last: Round, kept_count: int) -> None:
    """Refuse if there is no history, a round changed or is committed, or the discussion ended."""
    lint = lint_of(snapshot)
    if snapshot.history.log is None:
        raise Refused(
            f"{snapshot.name} is outside .discuss/, so it has no history to keep the round in; "
            "edit it by hand"
        )
    for violation in snapshot.violations:
        is_in_last_round = violation.position == len(snapshot.discussion.rounds)
        if violation.kind != "changed" or not is_in_last_round:
            restore = command_line(snapshot, "restore")
            raise Refused(f"earlier rounds have changed; run `{restore}` first")
    if not snapshot.discussion.is_open and not lint.has_round_after_the_end:
        raise Refused(f"{snapshot.name} has ended; run `{command_line(snapshot, 'reopen')}` first")
    if kept_count < snapshot.baseline.committed_count:
        waive = lint.context.waive_command(APPEND_ONLY, last.number)
        raise Refused(f"Round {last.number} is committed. Delete it by hand, then run {waive}.")


def _unlist_newcomer(snapshot: Snapshot, round_: Round) -> list[Edit]:
    """Take a round's signer out of the header, if it was that round that brought them in."""
    if not snapshot.history.added.get(fingerprint(round_.text), {}).get("listed"):
        return []
    discussion = snapshot.discussion
    others = [who for who in discussion.header.participants if who != round_.signer]
    return [edits.set_field(discussion, "participants", name_list(others))]


def waive(
    file: FileArgument, rule: str, number: int, reason: str, *, base: str | None = None
) -> Result:
    """Excuse one rule in one round. For `append-only`, accept the edited text, once."""
    if rule not in RULES:
        raise DiscussError(f"no rule is named {rule!r}. {suggest(rule, RULES)}")
    if not RULES[rule].waivable:
        raise DiscussError(
            f"{rule} is not about one round, so it cannot be waived; "
            "fix it, or set its level in discuss.toml"
        )
    if not has_words(reason):
        raise DiscussError("--reason: say why, for whoever reads the header later")

    def act(snapshot: Snapshot) -> Result:
        require_user(snapshot.path, "waive a rule")
        discussion = snapshot.discussion
        if not discussion.header.get("status"):
            restore = command_line(snapshot, "restore")
            raise Refused(f"{snapshot.name} has no header; run `{restore}` first")
        if discussion.hidden:
            raise Refused(
                f"line {discussion.hidden.line + 1} of {snapshot.name} hides what follows it, so "
                "no round could be added. Fix that line first; `discuss lint` says how."
            )
        events = []
        if rule == APPEND_ONLY:
            events = _accept_change(snapshot, number)
        elif all(round_.number != number for round_ in discussion.rounds):
            raise Refused(f"{snapshot.name} has no Round {number}")
        elif any(
            waiver.rule == rule and waiver.round == number for waiver in discussion.header.waivers
        ):
            return Result(snapshot, [f"{rule} is already waived in Round {number}."])

        waived = add_waiver(snapshot, Waiver(rule, number, reason))
        saved = transaction.save(snapshot, waived, *events)
        return Result(saved, [f"Waived {rule} in Round {number}."])

    path = find_discussion(file)
    return transaction.change(path, act, commits=commits_at(path, base))


def _accept_change(snapshot: Snapshot, number: int) -> list[Event]:
    """Make the events that make the history accept a round as it now is."""
    violations = snapshot.violations
    in_this_round = [violation for violation in violations if violation.recorded.number == number]
    if not in_this_round:
        raise Refused(f"Round {number} has not changed, so there is nothing to waive")
    ended_after = (
        snapshot.baseline.ended_after if lint_of(snapshot).has_round_after_the_end else None
    )
    head = recording.head_of(snapshot, ended_after)
    if not any(violation.shifts_rounds for violation in in_this_round):
        sources = Sources(snapshot.workspace, snapshot.path)
        events = []
        for violation in in_this_round:
            if violation.now:
                cited = sources.cited_in(snapshot.discussion, violation.now)
                events.append(
                    recording.round_event(violation.now, True, cited)
                    | {"position": violation.position}
                )
            else:
                events.append(head.event)
        return events
    for other in violations:
        if not other.shifts_rounds and other not in in_this_round:
            raise Refused(f"Round {other.recorded.number} has changed too; waive that first")
    # The rounds from the first that has moved are recorded anew.
    return [event("drop", keep=min(violation.position for violation in violations) - 1), head.event]
