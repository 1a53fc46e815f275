"""Who wrote a reply, and which prompt it answers."""

from stage_discuss.checks.engine import lint_of
from stage_discuss.errors import Refused
from stage_discuss.protocol.anonymous import pseudonyms_for
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import (
    Participant,
    choose_participant,
    matching_name,
    near_duplicate,
    read_participant,
)
from stage_discuss.replies.split import ParsedReply, Paste
from stage_discuss.store.history import Event, SentPrompt, event
from stage_discuss.store.snapshot import Snapshot

NO_HEADING = RoundHeading(None, Participant("", ""), None)


def heading_of(parsed: ParsedReply) -> RoundHeading:
    return parsed.heading or NO_HEADING


class Signers:
    """Knows whose reply is expected, and whom a signature means. `stated` is from `--as`."""

    def __init__(self, snapshot: Snapshot, stated: Participant | None) -> None:
        self.snapshot = snapshot
        self.discussion = snapshot.discussion
        self.stated = stated
        self.pending = snapshot.history.pending(self.discussion)
        self.handed_to = snapshot.history.expected(self.discussion)
        self.signature = ""  # that of the paste's last round, once `follow_repair` has seen it

    @property
    def expected(self) -> list[Participant]:
        if self.stated:
            return [self.stated]
        return self.handed_to or self.asked_for_repair()

    @property
    def only_expected(self) -> Participant | None:
        return self.expected[0] if len(self.expected) == 1 else None

    @property
    def people(self) -> list[Participant]:
        """Everyone whom a signature may mean."""
        return list(dict.fromkeys([*self.discussion.participants, *self.pending, *self.expected]))

    def is_expected(self, signed: Participant) -> bool:
        return self.participant_for(signed) in self.expected

    def asked_for_repair(self) -> list[Participant]:
        """List whoever was last asked for a repair: one participant, or none."""
        unsealed = self.snapshot.unsealed
        if unsealed and unsealed.signer.is_complete and lint_of(self.snapshot).unsealed_errors:
            return [unsealed.signer]
        round_count = len(self.discussion.rounds)
        refused = self.snapshot.history.refused_replies
        return [reply.who for reply in refused if reply.after == round_count][-1:]

    def follow_repair(self, paste: Paste) -> None:
        """Apply the `--as` of a refused reply to its repair, unless that has a new signature."""
        signed = heading_of(paste.rounds[-1]).who if paste.rounds else NO_HEADING.who
        self.signature = str(signed)
        earlier = self.snapshot.history.stated_signer
        if self.stated or earlier.get("after") != len(self.discussion.rounds):
            return
        if not signed.name or self.signature == earlier["signature"]:
            self.stated = read_participant(earlier["who"])

    def events_for_repair(self) -> list[Event]:
        """Make the event by which `follow_repair` will know this reply's `--as`, if it has one."""
        if self.stated is None or self.stated.is_user:
            return []
        after = len(self.discussion.rounds)
        return [event("stated", who=self.stated, after=after, signature=self.signature)]

    def identify(self, signed: Participant) -> Participant:
        """Decide who wrote a round with this signature, or refuse it when that is not clear."""
        self._refuse_the_user(signed)
        known = self.participant_for(signed)
        if known and not self.stated:
            if known in self.expected or known in self.pending or not self.handed_to:
                return known
            raise _unclear(f"it is signed {known}, but the prompt went to {self.expected[0]}")

        # Without a handoff, only an unsigned repair is put down to whoever was refused last.
        must_be_expected = self.stated or self.handed_to or not signed.is_complete
        if must_be_expected and self.only_expected:
            return self.only_expected
        if twin := near_duplicate(signed, self.people):
            alias = f"add `- Alias: {signed} = {twin}` to the header"
            raise _unclear(
                f"it is signed {signed}, which is nearly {twin}. If they are one, {alias}"
            )
        if must_be_expected:
            raise _unclear(f"it is signed {signed}" if signed.name else "it is not signed")
        return choose_participant(str(signed))  # a newcomer

    def _refuse_the_user(self, signed: Participant) -> None:
        for who in (signed, self.stated):
            if who and who.is_user:
                raise Refused(
                    f"the reply is signed as the user, {who}; "
                    "only `discuss note` writes the user's rounds",
                    cause="user",
                )

    def remarks_on(self, signed: Participant, who: Participant) -> list[str]:
        """Tell the user if a round is added under another name than the one that it bears."""
        was_put_down_to_expected = self.stated or self.handed_to or not signed.is_complete
        if signed.name and was_put_down_to_expected and self.participant_for(signed) != who:
            return [f"It was signed {signed}; it is added as {who}."]
        return []

    def participant_for(self, signed: Participant) -> Participant | None:
        """Find the participant whom a signature surely means."""
        signed = self.discussion.header.aliases.get(signed, signed)
        for who, sent in self.pending.items():
            if (
                sent.anonymous
                and signed.name_key == pseudonyms_for(self.discussion, who)[who].name_key
            ):
                return who
        if signed.host:
            matches = [who for who in self.people if who == signed]
        else:
            matches = matching_name(signed.name, self.people)
        return matches[0] if len(matches) == 1 else None

    def prompt_answered_by(self, who: Participant, number: int | None) -> SentPrompt | None:
        """Find the prompt that a round with this number answers, which says what it could see."""
        round_count = len(self.discussion.rounds)
        own_round = self.discussion.last_round_of(who)
        last_spoke_at = own_round.position if own_round else 0
        with_that_number = [
            sent
            for sent in self.snapshot.history.sent_prompts
            if sent.round == number and last_spoke_at <= sent.after < round_count
        ]
        sent = self.pending.get(who)
        # After a note, `relay` hands out a new prompt, but the chat may have answered the old one.
        own = [earlier for earlier in with_that_number if earlier.who == who]
        if own and sent and sent.round != number and not (sent.blind or sent.shared):
            return own[-1]
        if sent and (sent.blind or sent.shared or sent.after == round_count):
            return sent
        if sent and number != self.discussion.next_round:
            return sent
        # The user may have pasted someone else's prompt into this chat as well.
        if with_that_number:
            return with_that_number[-1]._replace(who=who, anonymous=False)
        return None


def _unclear(why: str) -> Refused:
    message = f'it is not clear who wrote the reply: {why}. Say who with --as "Name (host)".'
    return Refused(message, cause="signer")
