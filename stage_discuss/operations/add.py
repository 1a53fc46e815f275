"""Taking a reply back: append it as a round, or leave the file alone and ask for a repair."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from stage_discuss import limits
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.placement import Candidate, Placement
from stage_discuss.operations.preconditions import require_intact, require_open
from stage_discuss.protocol.model import Round, id_list
from stage_discuss.protocol.participants import Participant, choose_participant
from stage_discuss.replies.paste.ending import lacks_ending
from stage_discuss.replies.reply import AlreadyThere, Reply, ReplyReader
from stage_discuss.rules.responses import UnansweredPoint
from stage_discuss.rules.rule import Finding
from stage_discuss.store import files, transaction
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.history import recording
from stage_discuss.store.history.events import Event, Usage
from stage_discuss.store.snapshot import Snapshot

# What to tell the model, for each cause of refusal that it can do something about.
_ASK_AGAIN = {
    "cut-off": "It was cut off before the round began.",
    "no-round": "No round was found in your reply.",
    "ambiguous": "Your reply must contain exactly one new round, and change no earlier one.",
    "user": "Sign with your own name. Only the user writes the user's rounds.",
}
_NOT_A_REPLY = ("empty", "prompt")


class Added(NamedTuple):
    outcome: Literal["added", "would-add", "duplicate"]
    before: Snapshot
    state: Snapshot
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
    file: FileArgument,
    reply: str,
    *,
    who: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    usage: Usage | None = None,
) -> Added:
    """Clean, check and append a reply. A refusal carries the repair prompt, when one can help."""
    with files.errors_at("the reply"):
        limits.check_size(len(files.Text(reply).encode()))

    def act(snapshot: Snapshot) -> Added:
        try:
            return _Addition(snapshot, reply, force, dry_run).run(who, usage)
        except AlreadyThere as repeat:
            return Added("duplicate", snapshot, snapshot, repeat.round)
        except limits.TooLarge as error:
            raise DiscussError(f"the reply: {error}") from None

    path = find_discussion(file)
    if dry_run:
        return act(transaction.read(path))
    return transaction.change(path, act)


class _Addition:
    def __init__(self, snapshot: Snapshot, paste: str, force: bool, dry_run: bool) -> None:
        self.snapshot = snapshot
        self.paste = paste
        self.force = force
        self.dry_run = dry_run

    def run(self, who: str | None, usage: Usage | None) -> Added:
        before = self.snapshot
        require_open(before)
        require_intact(before)
        reply = self._read_reply(self._stated_signer(who))
        placement = Placement(before, reply)
        self._refuse_if_cut_off(placement)
        candidate = self._choose_candidate(placement)

        round_ = candidate.snapshot.discussion.rounds[-1]
        remarks = [*reply.remarks, *placement.remarks(), *candidate.remarks]
        if self.dry_run:
            return Added(
                "would-add", before, candidate.snapshot, round_, remarks, candidate.findings
            )

        self._record_paste()
        event = recording.reply_added(before.discussion, reply.who, self.paste, round_, usage)
        replaced = placement.repaired_draft.text if placement.repaired_draft else ""
        saved = transaction.save(before, candidate.snapshot, event, seal=True, replaces=replaced)
        return Added("added", before, saved, round_, remarks, candidate.findings)

    def _stated_signer(self, who: str | None) -> Participant | None:
        if not who:
            return None
        discussion = self.snapshot.discussion
        stated = choose_participant(who, discussion.participants)
        return discussion.header.aliases.get(stated, stated)

    def _read_reply(self, stated: Participant | None) -> Reply:
        reader = ReplyReader(self.snapshot, self.paste, stated)
        try:
            return reader.read()
        except Refused as refusal:
            if refusal.cause not in _NOT_A_REPLY:
                self._record_paste()
            is_users_mistake = stated is not None and stated.is_user
            if refusal.cause in _ASK_AGAIN and not is_users_mistake:
                refusal.prompt = reader.repair_prompt(_ASK_AGAIN[refusal.cause])
            raise

    def _refuse_if_cut_off(self, placement: Placement) -> None:
        cut_off = placement.reply.parsed.cut_off
        if cut_off is None or (self.force and not cut_off.is_certain):
            return
        self._record_paste()
        raise Refused(
            f"the reply was cut off: {cut_off.reason}",
            cause="cut-off",
            prompt=placement.repair_prompt([f"It was cut off: {cut_off.reason}."]),
        )

    def _choose_candidate(self, placement: Placement) -> Candidate:
        faulty = []
        for candidate in placement.candidates():
            if not candidate.errors():
                return candidate
            faulty.append(candidate)
        best = min(faulty, key=lambda candidate: len(candidate.errors(force=self.force)))
        if not best.errors(force=self.force):
            return best
        discussion = self.snapshot.discussion
        self._record_paste(recording.reply_refused(discussion, placement.reply.who, best.body))
        raise _refusal(placement, best)

    def _record_paste(self, *events: Event) -> None:
        if not self.dry_run:
            self.snapshot.history.record(recording.reply_received(self.paste), *events)


def _refusal(placement: Placement, candidate: Candidate) -> Refused:
    errors = candidate.errors()
    details = [f"error[{error.rule}] {error.problem}" for error in errors]
    cause = "protocol"
    has_gaps = any(error.rule == UnansweredPoint.name for error in errors)
    if has_gaps and lacks_ending(candidate.body):
        cause = "cut-off"
        details.append("It stops in the middle of a sentence, so it may have been cut off.")
    return Refused(
        f"the reply was not added, and {placement.snapshot.name} is unchanged:",
        cause=cause,
        prompt=placement.repair_prompt(errors),
        details=tuple(details),
        can_force=not candidate.errors(force=True),
    )
