"""Which round of a paste is the reply, who wrote it, and what it could see."""

import datetime
import re
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.markdown.text import digest, has_words, one_line, shorten, words
from stage_discuss.prompts import build as prompts
from stage_discuss.protocol import filenames
from stage_discuss.protocol.model import Round, RoundHeading
from stage_discuss.protocol.parse.seen import split_seen_line
from stage_discuss.protocol.participants import (
    Participant,
    choose_participant,
    matching_name,
    near_duplicate,
)
from stage_discuss.replies.paste.clean import Paste, Written, clean
from stage_discuss.store.history.replay import Ticket
from stage_discuss.store.state import State

_NO_HEADING = RoundHeading(None, Participant("", ""), None)


class Reply(NamedTuple):
    who: Participant
    written: Written
    ticket: Ticket | None  # the prompt that it answers
    remarks: list[str]

    @property
    def heading(self) -> RoundHeading:
        return self.written.heading or _NO_HEADING


class AlreadyThere(Exception):
    def __init__(self, round_: Round) -> None:
        self.round = round_


def reply_digest(text: str) -> str:
    return digest(one_line(text))


class ReplyReader:
    """Reads one paste against one discussion. `stated` is the signer that the user gave."""

    def __init__(self, state: State, raw: str, stated: Participant | None) -> None:
        self.state, self.raw, self.stated = state, raw, stated
        self.discussion = discussion = state.discussion
        self.pending = state.history.pending(discussion)
        self.handed_to = state.history.expected(discussion)
        self.expected = [stated] if stated else self.handed_to or self._mender()
        self.people = list(dict.fromkeys([*discussion.participants, *self.pending, *self.expected]))
        self.by_number = {round_.number: round_ for round_ in discussion.rounds}
        self.remarks: list[str] = []

    def _mender(self) -> list[Participant]:
        """Whoever was last asked for a repair."""
        count, draft = len(self.discussion.rounds), self.state.draft
        if draft and draft.signer.is_complete and self.state.draft_errors:
            return [draft.signer]
        refused = [event for event in self.state.history.refused if event["after"] == count]
        return [choose_participant(event["who"]) for event in refused[-1:]]

    def read(self) -> Reply:
        paste = self._paste()
        self._refuse_repeat(paste)
        written = self._own_round(paste)
        who = self._signer(written.heading or _NO_HEADING)
        if removed := paste.removed + written.removed:
            self.remarks.insert(0, f"Removed: {'; '.join(removed)}.")
        return Reply(who, written, self._ticket(who, written.heading or _NO_HEADING), self.remarks)

    def repair_prompt(self, fault: str) -> str:
        """Ask again, when nothing of the reply could be used."""
        who = self.expected[0] if len(self.expected) == 1 else Participant("Name", "host")
        ticket = self.pending.get(who)
        if ticket and ticket.anonymous:
            who = prompts.all_masks(self.discussion, who)[who]
        number = ticket.round if ticket else self.discussion.next_round
        return prompts.repair(self.state, RoundHeading(number, who, datetime.date.today()), [fault])

    def _paste(self) -> Paste:
        if not has_words(self.raw):
            raise Refused(
                "the reply is empty; copy the model's answer and try again", cause="empty"
            )
        sent = {ticket.prompt for ticket in self.state.history.tickets}
        if self.raw.lstrip().startswith(prompts.OPENINGS) or reply_digest(self.raw) in sent:
            raise _is_the_prompt()
        paste = clean(
            self.raw,
            {round_.heading[:2] for round_ in self.discussion.rounds},
            self.state.subject.sections,
            lambda path: bool(self.state.sources.matches(path)),
        )
        if paste.unfinished:
            raise Refused("the reply was cut off inside the model's reasoning", cause="cut-off")
        return paste

    def _refuse_repeat(self, paste: Paste) -> None:
        """The same text again is the same reply, unless it can answer a newer prompt."""
        became = self.state.history.added.get(reply_digest(self.raw))
        rounds = reversed(self.discussion.rounds) if became else ()
        same = next((round_ for round_ in rounds if self.state.digest_of(round_) == became), None)
        is_unsigned = not any(w.heading and self._known(w.heading.who) for w in paste.rounds)
        is_asked = (
            self.stated and same and (self.stated != same.signer or self.stated in self.pending)
        )
        if same and not (is_unsigned and is_asked):
            raise AlreadyThere(same)

    def _known(self, signed: Participant) -> Participant | None:
        """The participant that a signature surely means."""
        signed = self.discussion.header.aliases.get(signed, signed)
        for who, ticket in self.pending.items():
            if ticket.anonymous:
                masked = prompts.all_masks(self.discussion, who)
                if signed.name_key == masked[who].name_key:
                    return who
        same = [who for who in self.people if who == signed]
        matches = same if signed.host else matching_name(signed.name, self.people)
        return matches[0] if len(matches) == 1 else None

    def _echoed(self, written: Written) -> Round | None:
        heading = written.heading or _NO_HEADING
        there = self.by_number.get(heading.number or 0)
        if there is None:
            return None
        mask = prompts.all_masks(self.discussion).get(there.signer)
        signers = (there.heading.who, there.signer, mask)
        known = self._known(heading.who)
        if heading.who in signers or known == there.signer:
            return there
        return there if not known and self._says_the_same(written, there) else None

    def _says_the_same(self, written: Written, there: Round) -> bool:
        _, echoed = split_seen_line(written.body)
        _, stored = split_seen_line(self.discussion.body(there))
        return words(echoed) == words(stored)

    def _own_round(self, paste: Paste) -> Written:
        echoes = [(written, self._echoed(written)) for written in paste.rounds]
        new = [written for written, there in echoes if not there]
        if not new:
            new, echoes = [self._despite_its_number(echoes)], echoes[:-1]
        self._remark_on([(written, there) for written, there in echoes if there])
        # A round in a fence is only a sample when a real one stands outside.
        new = [w for w in new if not w.fenced and re.search(r"P\d", w.body)] or new
        signers = [self._known((written.heading or _NO_HEADING).who) for written in new]
        own = next((w for w, who in zip(new, signers, strict=True) if who in self.expected), new[0])
        versions = [
            w for w in new if (w.heading or _NO_HEADING)[:2] == (own.heading or _NO_HEADING)[:2]
        ]
        if len({tuple(words(w.body)) for w in versions}) > 1 and not paste.thought:
            message = "the reply holds two different versions of its round; keep one"
            raise Refused(message, cause="ambiguous")
        for other in new:
            if other not in versions and other.heading:
                self.remarks.append(
                    f"It also wrote Round {other.heading.number} as {other.heading.who}; "
                    "that is not its own, and was left out."
                )
        return versions[-1]

    def _despite_its_number(self, echoes: list[tuple[Written, Round | None]]) -> Written:
        """With nothing but echoes, the last may be a mended draft, or have the wrong number."""
        if any(opening in self.raw for opening in prompts.OPENINGS):
            raise _is_the_prompt()
        if not echoes:
            raise Refused(
                f"no round was found in the reply ({shorten(self.raw, 50)!r}): "
                "it has no round heading, point or response",
                cause="no-round",
            )
        written, there = echoes[-1]
        assert there
        someone_else = self.stated is not None and self.stated != there.signer
        if self._says_the_same(written, there) and not (someone_else and len(echoes) == 1):
            raise AlreadyThere(there)
        is_last = there.position == len(self.discussion.rounds)
        is_mending = is_last and there is self.state.draft and self._mender() == [there.signer]
        was_asked = someone_else or there.signer in self.pending or not is_last
        if is_mending or (was_asked and len(echoes) == 1):
            return written
        raise Refused(
            f"the reply has no new round, only another version of Round {there.number}, which is "
            f"sealed. To replace the last round, run `{self.state.command('undo')}` first.",
            cause="ambiguous",
        )

    def _remark_on(self, echoes: list[tuple[Written, Round]]) -> None:
        if echoes:
            numbers = ", ".join(str(there.number) for _, there in echoes)
            self.remarks.append(f"It echoed Round {numbers}; only the new round was taken.")
        for written, there in echoes:
            is_stub = len(written.body) < 80 and not re.search(r"P\d", written.body)
            if not is_stub and not self._says_the_same(written, there):
                self.remarks.append(
                    f"Warning: its echo of Round {there.number} differs from the file, which "
                    "stands. The model may have answered its own version."
                )

    def _signer(self, heading: RoundHeading) -> Participant:
        signed, known = heading.who, self._known(heading.who)
        if signed.is_user or (self.stated and self.stated.is_user):
            raise Refused(
                f"the reply is signed as the user, {signed if signed.is_user else self.stated}; "
                "only `discuss note` writes the user's rounds",
                cause="user",
            )
        is_asked = self.stated or self.handed_to
        # Having been refused last says who sent an unsigned mend, and no more than that.
        expected = self.expected if is_asked or not signed.is_complete else []
        sure = expected[0] if len(expected) == 1 else None
        if known and not self.stated:
            if known in self.expected or known in self.pending or not self.handed_to:
                return known
            raise _unclear(f"it is signed {known}, but the prompt went to {self.expected[0]}")
        if sure:
            if known != sure:
                was = f"signed {signed}" if signed.name else "not signed"
                self.remarks.append(f"It was {was}; it is added as {sure}.")
            return sure
        if twin := near_duplicate(signed, self.people):
            alias = f"add `- Alias: {signed} = {twin}` to the header"
            raise _unclear(
                f"it is signed {signed}, which is nearly {twin}. If they are one, {alias}"
            )
        if expected or not signed.is_complete:
            raise _unclear(f"it is signed {signed}" if signed.name else "it is not signed")
        return choose_participant(str(signed))

    def _ticket(self, who: Participant, heading: RoundHeading) -> Ticket | None:
        """The prompt that this reply answers, which says what it could see."""
        ticket = self.pending.get(who)
        if ticket and (
            ticket.blind or ticket.shared or heading.number != self.discussion.next_round
        ):
            return ticket
        if ticket and ticket.after == len(self.discussion.rounds):
            return ticket
        own = self.discussion.last_round_of(who)
        # One prompt may have been pasted into a second chat, too.
        same = [t for t in self.state.history.tickets if t.round == heading.number]
        is_late = same and (own.position if own else 0) <= same[-1].after < len(
            self.discussion.rounds
        )
        return same[-1]._replace(who=who, anonymous=False) if is_late else None


def believable_date(state: State, reply: Reply) -> datetime.date:
    """The reply's own date, unless it is missing or cannot be true: models rarely know the day."""
    today, rounds = datetime.date.today(), state.discussion.rounds
    began = filenames.date_of(state.path.name) if reply.ticket else None
    seen = rounds[: reply.ticket.seen] if reply.ticket else rounds
    earliest = (seen[-1].date if seen else began) or datetime.date.min
    latest = max(today + datetime.timedelta(days=1), earliest)
    date = reply.heading.date
    return date if date and earliest <= date <= latest else today


def _is_the_prompt() -> Refused:
    message = "that is the prompt, not a reply; paste it into the chat, then copy the answer"
    return Refused(message, cause="prompt")


def _unclear(why: str) -> Refused:
    message = f'who wrote the reply is unclear: {why}. Say who with --as "Name (host)".'
    return Refused(message, cause="signer")
