"""Taking a reply back: append it as a round, or leave the file alone and ask for a repair."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from stage_discuss import limits
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations import preconditions
from stage_discuss.operations.placement import Attempt, Placing
from stage_discuss.protocol.model import Round, id_list
from stage_discuss.protocol.participants import choose_participant
from stage_discuss.replies.paste.ending import lacks_ending
from stage_discuss.replies.reply import AlreadyThere, Reply, ReplyReader, reply_digest
from stage_discuss.rules.registry import Finding
from stage_discuss.store import files, find, transaction
from stage_discuss.store.history.log import Event
from stage_discuss.store.state import State


class Added(NamedTuple):
    outcome: Literal["added", "would-add", "duplicate"]
    before: State
    state: State
    round: Round
    remarks: Sequence[str] = ()
    findings: Sequence[Finding] = ()

    @property
    def reading(self) -> str:
        """How the round was read: `3 agree, 1 refute, P9 new`."""
        stances = Counter(response.stance for response in self.round.responses if response.stance)
        parts = [f"{count} {stance}" for stance, count in stances.items()]
        if self.round.points:
            parts.append(f"{id_list(point.number for point in self.round.points)} new")
        return ", ".join(parts) or "questions only"


def add(
    file: find.FileArgument,
    reply: str,
    *,
    who: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    usage: Event | None = None,
) -> Added:
    """Clean, check and append a reply. A refusal carries the repair prompt, when one can help."""
    with files.naming("the reply"):
        limits.check_size(len(files.Text(reply).encode()))

    def act(state: State) -> Added:
        addition = _Addition(state, reply, force, dry_run)
        try:
            return addition.run(who, usage)
        except AlreadyThere as repeat:
            return Added("duplicate", state, state, repeat.round)
        except limits.TooLarge as error:
            raise DiscussError(f"the reply: {error}") from None

    path = find.find(file)
    return act(transaction.read(path)) if dry_run else transaction.change(path, act)


class _Addition:
    def __init__(self, state: State, raw: str, force: bool, dry_run: bool) -> None:
        self.state, self.raw, self.force, self.dry_run = state, raw, force, dry_run

    def run(self, who: str | None, usage: Event | None) -> Added:
        state = self.state
        preconditions.require_open(state)
        preconditions.require_intact(state)
        reply = self._read(who)
        placing = Placing(state, reply)
        attempt = self._accepted(placing)
        added = attempt.state.discussion.rounds[-1]
        remarks = [*reply.remarks, *placing.remarks, *attempt.remarks]
        if self.dry_run:
            return Added("would-add", state, attempt.state, added, remarks, attempt.findings)
        event: Event = {"event": "added", "who": str(reply.who), "reply": reply_digest(self.raw)}
        event |= {"round": attempt.state.digest_of(added)} | ({"usage": usage} if usage else {})
        event["listed"] = reply.who not in state.discussion.participants
        self._keep_reply()
        draft = state.discussion.source(placing.draft) if placing.draft else ""
        saved = transaction.save(state, attempt.state, event, seal=True, replaces=draft)
        return Added("added", state, saved, added, remarks, attempt.findings)

    def _keep_reply(self, *events: Event) -> None:
        if not self.dry_run:
            self.state.history.record({"event": "reply", "text": self.raw}, *events)

    def _read(self, who: str | None) -> Reply:
        stated = choose_participant(who, self.state.discussion.participants) if who else None
        aliases = self.state.discussion.header.aliases
        reader = ReplyReader(self.state, self.raw, stated and aliases.get(stated, stated))
        try:
            return reader.read()
        except Refused as refusal:
            if refusal.cause not in ("empty", "prompt"):
                self._keep_reply()
            if refusal.cause not in ("empty", "prompt", "signer") and not (
                stated and stated.is_user
            ):
                refusal.prompt = reader.repair_prompt(_ASK_AGAIN[refusal.cause])
            raise

    def _accepted(self, placing: Placing) -> Attempt:
        cut = placing.reply.written.cut_off
        if cut and not (self.force and cut.startswith("it ends at")):
            self._keep_reply()
            prompt = placing.repair_prompt([f"It was cut off: {cut}."])
            raise Refused(f"the reply was cut off: {cut}", cause="cut-off", prompt=prompt)
        attempts = []
        for attempt in placing.attempts():
            if not attempt.errors():
                return attempt
            attempts.append(attempt)
        best = min(attempts, key=lambda attempt: len(attempt.errors(self.force)))
        if not best.errors(self.force):
            return best
        count = len(self.state.discussion.rounds)
        refused = {
            "event": "refused",
            "who": str(placing.reply.who),
            "after": count,
            "body": best.body,
        }
        self._keep_reply(refused)
        raise _refusal(placing, best)


_ASK_AGAIN = {
    "cut-off": "It was cut off before the round began.",
    "no-round": "No round was found in your reply.",
    "ambiguous": "Your reply must hold one new round, once, and change no earlier one.",
    "user": "Sign with your own name: only the user writes the user's rounds.",
}


def _refusal(placing: Placing, attempt: Attempt) -> Refused:
    errors = attempt.errors()
    lines = "".join(f"\n  error[{error.rule}] {error.problem}" for error in errors)
    has_gaps = any(error.rule == "unanswered-point" for error in errors)
    is_cut = has_gaps and lacks_ending(attempt.body)
    lines += "\n  It stops mid-sentence, so it may have been cut off." * is_cut
    lines += "\n  --force adds it as it is; the gaps then stay owed." * (not attempt.errors(True))
    message = f"the reply was not added, and {placing.state.name} is unchanged:{lines}"
    cause = "cut-off" if is_cut else "protocol"
    return Refused(message, cause=cause, prompt=placing.repair_prompt(errors))
