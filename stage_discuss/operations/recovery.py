"""The ways out of an error in past rounds. Each keeps in the history the text that it replaces."""

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.edits import Edit
from stage_discuss.markdown.text import content_end, has_words, join_lines
from stage_discuss.operations.preconditions import Done
from stage_discuss.protocol import edits
from stage_discuss.protocol.restore import restored_text
from stage_discuss.rules.registry import RULES
from stage_discuss.store import find, transaction
from stage_discuss.store.history.log import Event
from stage_discuss.store.schemas import nearest
from stage_discuss.store.state import State

_NOT_OF_A_ROUND = (
    "header", "blank-round", "broken-link", "unlisted-participant", "not-ignored", "file-name",
)  # fmt: skip


def restore(file: find.FileArgument) -> Done:
    """Put recorded rounds back and keep newer ones; bring back a deleted file."""

    def act(state: State) -> Done:
        log, subject = state.history.log, state.subject
        if log and log.problem and state.commit is None:
            raise Refused(f"the history of {state.name} {log.problem}; nothing can be restored")
        remarks = []
        if log and log.damaged and state.history.record({"event": "mended"}):
            log.damaged.clear()
            remarks.append("The history's damaged lines are passed over from now on.")
        is_wiped = not state.discussion.header.get("status") and subject.baseline.head
        if not subject.breaches and not is_wiped:
            return Done(state, remarks or ["Nothing to restore: every recorded round is there."])
        text = restored_text(state.discussion, subject.baseline)
        if not state.raw:
            text = text.replace("\n", state.history.head.get("line_end", "\n"))
        new = transaction.save(state, state.revised(text), replaces=state.file.text)
        return Done(new, [*remarks, _what_came_back(state, new)])

    return transaction.change(find.find(file, deleted_ok=True), act, deleted_ok=True)


def _what_came_back(state: State, new: State) -> str:
    breaches = state.subject.breaches
    names = [
        "the Context" if b.kind == "context" else f"Round {b.recorded.number}" for b in breaches
    ]
    recorded = max(state.subject.baseline.rounds, default=0)
    newer = [f"Round {round_.number}" for round_ in new.discussion.rounds[recorded:]]
    kept = f" Kept {', '.join(newer)}." if newer else ""
    replaced = " What was replaced is in the history." if state.raw and state.history.log else ""
    return f"Restored {', '.join(names) or 'the header'}.{kept}{replaced}"


def undo(file: find.FileArgument) -> Done:
    """Take off the last round."""

    def act(state: State) -> Done:
        discussion, baseline = state.discussion, state.subject.baseline
        last = discussion.blank or next(reversed(discussion.rounds), None)
        if last is None:
            raise Refused(f"{state.name} has no round to take off")
        _require_undoable(state)
        kept = len(discussion.rounds) - (not discussion.blank)
        if baseline.committed and kept < max(baseline.rounds, default=0):
            raise Refused(
                f"Round {last.number} is committed. Take it out by hand, then run "
                f"{state.subject.waive('append-only', last.number)}."
            )
        start = content_end(discussion.lines, last.start)
        new = state.edited(Edit(start, len(discussion.lines), None), *_unlisting(state, kept))
        text = join_lines(discussion.lines[last.start :])
        saved = transaction.save(state, new, {"event": "drop", "keep": kept}, replaces=text)
        what = "the blank round" if discussion.blank else f"Round {last.number} by {last.signer}"
        return Done(saved, [f"Took off {what}. Its text is in the history."])

    return transaction.change(find.find(file), act)


def _require_undoable(state: State) -> None:
    if state.history.log is None:
        raise Refused(
            f"{state.name} is outside .discuss/, so no history could keep the round; edit "
            f"it by hand"
        )
    count = len(state.discussion.rounds)
    if any(b.kind != "changed" or b.position != count for b in state.subject.breaches):
        raise Refused(f"earlier rounds have changed; run `{state.command('restore')}` first")
    if not state.discussion.is_open and not any(
        e.rule == "conclusion" and e.round for e in state.errors
    ):
        raise Refused(f"{state.name} has ended; run `{state.command('reopen')}` first")


def _unlisting(state: State, kept: int) -> list[Edit]:
    """Someone whom the wrong paste brought into the header goes with it."""
    discussion = state.discussion
    last = discussion.rounds[kept] if kept < len(discussion.rounds) else None
    if not last or state.digest_of(last) not in state.history.newcomers:
        return []
    others = [who for who in discussion.header.participants if who != last.signer]
    return [edits.set_field(discussion, "participants", ", ".join(map(str, others)))]


def waive(file: find.FileArgument, rule: str, number: int, reason: str) -> Done:
    """Excuse one rule in one round. For `append-only`, adopt the edited text, once."""
    if rule not in RULES:
        raise DiscussError(f"no rule is named {rule!r}. {nearest(rule, RULES)}")
    if rule in _NOT_OF_A_ROUND:
        raise DiscussError(
            f"{rule} is not about one round; mend it, or set its level in discuss.toml"
        )
    if not has_words(reason):
        raise DiscussError("--reason: say why, for whoever reads the header later")

    def act(state: State) -> Done:
        discussion = state.discussion
        if not discussion.header.get("status"):
            raise Refused(f"{state.name} has no header; run `{state.command('restore')}` first")
        events = _adoption(state, number) if rule == "append-only" else []
        if rule != "append-only":
            if number not in {round_.number for round_ in discussion.rounds}:
                raise Refused(f"{state.name} has no Round {number}")
            if any(waiver[:2] == (rule, number) for waiver in discussion.header.waivers):
                return Done(state, [f"{rule} is already waived in Round {number}."])
        line = edits.add_field(discussion, "waived", f"{rule} in Round {number} — {reason}")
        saved = transaction.save(state, state.edited(line), *events)
        return Done(saved, [f"Waived {rule} in Round {number}."])

    return transaction.change(find.find(file), act)


def _adoption(state: State, number: int) -> list[Event]:
    """The events that make the history agree with an edit. The old text stays in the log."""
    breaches = state.subject.breaches
    named = [breach for breach in breaches if breach.recorded.number == number]
    if not named:
        raise Refused(f"Round {number} is as it was recorded, so there is nothing to waive")
    if any(breach.kind in ("gone", "moved") for breach in named):
        if others := [b for b in breaches if b.kind in ("changed", "context") and b not in named]:
            raise Refused(f"Round {others[0].recorded.number} has changed too; waive that first")
        shifted = [breach.position for breach in breaches]
        return [{"event": "drop", "keep": min(shifted) - 1}, state.head_event()]
    return [
        state.round_event(breach.now, True) | {"position": breach.position}
        if breach.now
        else state.head_event()
        for breach in named
    ]
