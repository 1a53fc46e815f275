"""Which round of a paste is the reply, who wrote it, and what it could see."""

import datetime
import os
import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from stage_discuss.checks.engine import lint_of
from stage_discuss.checks.preconditions import OPENINGS, repair_prompt
from stage_discuss.errors import Refused
from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.requests import read_requests
from stage_discuss.evidence.secrets import mask_secrets
from stage_discuss.evidence.view import View
from stage_discuss.markdown.blocks import read_blocks
from stage_discuss.markdown.escaping import as_quote, shell_word
from stage_discuss.markdown.lists import read_marker
from stage_discuss.markdown.text import has_words, join_lines, wording, words
from stage_discuss.protocol import filenames
from stage_discuss.protocol.anonymous import masks_for
from stage_discuss.protocol.append_only import fingerprint
from stage_discuss.protocol.citations import REQUESTS, requests_section
from stage_discuss.protocol.edits import END_LINE, split_postscript
from stage_discuss.protocol.entries import read_user_questions
from stage_discuss.protocol.headings import split_seen_line
from stage_discuss.protocol.ids import ID, has_id
from stage_discuss.protocol.model import Round, RoundHeading
from stage_discuss.protocol.parse import parse_body
from stage_discuss.protocol.participants import (
    Participant,
    choose_participant,
    matching_name,
    near_duplicate,
    read_participant,
)
from stage_discuss.protocol.questions import unanswered_message
from stage_discuss.protocol.turns import owed_points
from stage_discuss.replies.lines import is_label, is_requests_heading, is_structure
from stage_discuss.replies.marks import Unfinished
from stage_discuss.replies.normalise import restate
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.split import ParsedReply, Paste, is_conversation, read_paste
from stage_discuss.store.commands import command_line
from stage_discuss.store.find import all_discussions
from stage_discuss.store.history import SentPrompt, message_digest
from stage_discuss.store.snapshot import Snapshot

_NO_HEADING = RoundHeading(None, Participant("", ""), None)
_COPY_THE_ANSWER = "Copy the model's answer, and try again."


class Reply(NamedTuple):
    """The one round of a paste that is to be added, with its writer."""

    who: Participant
    parsed: ParsedReply
    sent: SentPrompt | None  # the prompt that it answers
    remarks: list[str]
    removals: Removals
    postscript: str  # what stood around the round, as a quote

    @property
    def heading(self) -> RoundHeading:
        return self.parsed.heading or _NO_HEADING


class AlreadyThere(Exception):
    """The reply is a round that the file already has."""

    def __init__(self, round_: Round) -> None:
        self.round = round_


class RequestsAlone(Exception):
    """The reply only asks to see files. `besides` is whatever else it said."""

    def __init__(self, requests: list[str], besides: str) -> None:
        self.requests = requests
        self.besides = besides


class OtherDiscussion(Refused):
    """The reply was written for another discussion, so no repair can help."""


class ReplyReader:
    """Reads one paste against one discussion. `stated` is the signer that the user gave."""

    def __init__(self, snapshot: Snapshot, raw: str, stated: Participant | None) -> None:
        self.snapshot = snapshot
        self.raw = raw
        self.discussion = discussion = snapshot.discussion
        self.pending = snapshot.history.pending(discussion)
        self.handed_to = snapshot.history.expected(discussion)
        self.by_number = {round_.number: round_ for round_ in discussion.rounds}
        self.remarks: list[str] = []
        self.signature = ""  # as the paste's last round has it
        self._expect(stated)

    def read(self, read_by_the_user: Collection[int] = ()) -> Reply:
        """Find the paste's new round and its writer.

        Raises `Refused`, `AlreadyThere` or `RequestsAlone`.
        """
        paste = self._read_paste(read_by_the_user)
        self._refuse_other_discussion(paste)
        refused = self.snapshot.history.refused_replies
        ends_a_cut_reply = (
            not paste.rounds and paste.has_end_line and any(each.is_cut for each in refused)
        )
        if not ends_a_cut_reply:
            self._refuse_repeat(paste)
        self._carry_over_stated_signer(paste)
        if ends_a_cut_reply:
            parsed = ParsedReply(None, "", False, "marked", Removals())
        else:
            parsed = self._own_round(paste)
            self._stop_at_requests_alone(parsed, paste)
        who = self._signer(_heading(parsed))
        signed = self._participant_for(_heading(parsed).who)
        if paste.has_loose_entries and signed not in (None, who):
            raise Refused(
                f"the reply has stances without a heading, and also a round signed {signed}; "
                f"keep only what {who} wrote",
                cause="ambiguous",
            )
        removals = Removals(paste.removals, *(each.removals for each in paste.rounds))
        postscript = as_quote("\n\n".join(self._text_around(parsed, paste, removals)))
        sent = self._sent_prompt(who, _heading(parsed))
        return Reply(who, parsed, sent, self.remarks, removals, postscript)

    def _stop_at_requests_alone(self, parsed: ParsedReply, paste: Paste) -> None:
        """Raise `RequestsAlone` for a reply that has requests, and is no round without them."""
        if REQUESTS not in parsed.body:
            return
        body = restate(parsed.body, self.discussion.points, "").text
        content = parse_body(body, self.discussion.points)
        section = requests_section(content.sections)
        if section is None or content.entries:
            return
        lines = body.split("\n")
        below = lines[section.start + 1 : section.end]
        last_item = max(
            (at for at, line in enumerate(below) if read_marker(line)), default=len(below)
        )
        others = [*lines[: section.start], *below[last_item + 1 :], *lines[section.end :]]
        said = join_lines(line for line in others if not is_label(line))
        asks = bool(read_user_questions(body))
        owes = any(owed_points(self.discussion, who) for who in self.expected)
        answers_user = parsed.heading and has_words(said) and unanswered_message(self.discussion)
        requests = read_requests(below[: last_item + 1])
        if requests and (owes or not (asks or answers_user)):
            around = [part for part in paste.parts if isinstance(part, str)]
            raise RequestsAlone(requests, "\n\n".join(filter(str.strip, [*around, said])))

    def repair_prompt(self, fault: str) -> str:
        """The prompt that asks again, when nothing of the reply could be used."""
        who = self.expected[0] if len(self.expected) == 1 else Participant("Name", "host")
        sent = self.pending.get(who)
        signer = masks_for(self.discussion, who)[who] if sent and sent.anonymous else who
        number = sent.round if sent else self.discussion.next_round
        return repair_prompt(
            self.snapshot, RoundHeading(number, signer, datetime.date.today()), [fault], writer=who
        )

    def _text_around(self, own: ParsedReply, paste: Paste, removals: Removals) -> Iterator[str]:
        """All that a paste holds besides its round, but for echoes and others' rounds."""
        echoes_the_head = wording(self.discussion.header.title) in map(wording, paste.titles)
        for part in paste.parts:
            if isinstance(part, str):
                text = self._drop_echoed_head(part, removals) if echoes_the_head else part
            elif part is own:
                continue
            elif self._echoed_round(part) or self._is_someone_elses(part, own):
                text = self._closing_words(part, removals)
            elif words(part.body) == words(own.body):
                removals.add(part.body, "a repetition of the round")
                continue
            else:  # a sample, or a version that was tried out
                text = part.body
            if text.strip():
                yield text

    def _drop_echoed_head(self, text: str, removals: Removals) -> str:
        """Take out the lines that repeat what stands above the discussion's rounds."""
        head = set(map(wording, _masked(self.discussion.head).split("\n"))) - {""}
        kept = []
        for line in text.split("\n"):
            if wording(_masked(line)) in head:
                removals.add(line, "an echo of the header")
            else:
                kept.append(line)
        return join_lines(kept)

    def _is_someone_elses(self, other: ParsedReply, own: ParsedReply) -> bool:
        return _heading(other).who.name != "" and _heading(other).who != _heading(own).who

    def _closing_words(self, other: ParsedReply, removals: Removals) -> str:
        """The new paragraphs that end a round which is left out. They may be about the reply."""
        lines = other.body.split("\n")
        known = wording(_masked(self.discussion.text))
        start = len(lines)
        for block in reversed(read_blocks(lines).blocks):
            text = lines[block.start : block.end]
            if block.kind not in ("paragraph", "rule") or any(map(is_structure, text)):
                break
            if block.kind == "paragraph" and wording(_masked(" ".join(text))) in known:
                break
            start = block.start
        removals.add("\n".join(lines[:start]), "another round")
        return join_lines(lines[start:])

    def _expect(self, stated: Participant | None) -> None:
        """Work out whose reply is expected, and whom a signature may mean."""
        self.stated = stated
        self.expected = [stated] if stated else self.handed_to or self._asked_for_repair()
        listed = self.discussion.participants
        self.people = list(dict.fromkeys([*listed, *self.pending, *self.expected]))

    def _asked_for_repair(self) -> list[Participant]:
        """Whoever was last asked for a repair."""
        count = len(self.discussion.rounds)
        unsealed = self.snapshot.unsealed
        if unsealed and unsealed.signer.is_complete and lint_of(self.snapshot).unsealed_errors:
            return [unsealed.signer]
        refused = [event for event in self.snapshot.history.refused_replies if event.after == count]
        return [event.who for event in refused[-1:]]

    def _read_paste(self, read_by_the_user: Collection[int]) -> Paste:
        """Find the rounds in the paste. Refuse it if empty, our prompt, or only reasoning."""
        if not has_words(self.raw):
            raise Refused("the reply is empty", cause="empty", advice=_COPY_THE_ANSWER)
        digests = {sent.prompt for sent in self.snapshot.history.sent_prompts}
        if self.raw.lstrip().startswith(OPENINGS) or message_digest(self.raw) in digests:
            raise _prompt_refusal()
        sources = Sources(self.snapshot.workspace, self.snapshot.path)
        try:
            return read_paste(
                self.raw,
                {round_.heading[:2] for round_ in self.discussion.rounds},
                self.snapshot.required_sections,
                lambda path: bool(sources.matches(path)),
                read_by_the_user,
            )
        except Unfinished:
            message = "the reply was cut off inside the model's reasoning"
            raise Refused(message, cause="cut-off") from None

    def _refuse_other_discussion(self, paste: Paste) -> None:
        """Refuse a paste that stands under the title of another discussion here."""
        titles = {tuple(words(title)) for title in paste.titles} - {()}
        if not titles or tuple(words(self.discussion.header.title)) in titles:
            return
        workspace = self.snapshot.workspace
        for other in all_discussions(workspace):
            if other.path != self.snapshot.path and tuple(words(other.title)) in titles:
                name = workspace.name(other.path)
                raise OtherDiscussion(
                    f"the reply stands under the title of another discussion, {name}, so it was "
                    f"not added to {self.snapshot.name}",
                    cause="ambiguous",
                    advice=f"Give it to `discuss add {shell_word(name)}`. "
                    "If it does belong here, copy it without that title.",
                )

    def _refuse_repeat(self, paste: Paste) -> None:
        """Raise `AlreadyThere` for a text that was added, unless it can answer a newer prompt."""
        round_digest = self.snapshot.history.round_of_reply.get(message_digest(self.raw))
        if round_digest is None:
            return
        rounds = reversed(self.discussion.rounds)
        same = next((round_ for round_ in rounds if fingerprint(round_.text) == round_digest), None)
        if same is None:
            return
        is_signed = any(
            each.heading and self._participant_for(each.heading.who) for each in paste.rounds
        )
        is_asked = self.stated and (self.stated != same.signer or self.stated in self.pending)
        if is_signed or not is_asked:
            raise AlreadyThere(same)

    def _carry_over_stated_signer(self, paste: Paste) -> None:
        """Apply the `--as` of a refused reply to its repair, unless that has a new signature."""
        signed = _heading(paste.rounds[-1]).who if paste.rounds else _NO_HEADING.who
        self.signature = str(signed)
        earlier = self.snapshot.history.stated_signer
        if self.stated or earlier.get("after") != len(self.discussion.rounds):
            return
        if not signed.name or self.signature == earlier["signature"]:
            self._expect(read_participant(earlier["who"]))

    def _own_round(self, paste: Paste) -> ParsedReply:
        """Choose the reply among the paste's rounds, leaving out echoes and others' rounds."""
        echoes = [(parsed, self._echoed_round(parsed)) for parsed in paste.rounds]
        new = [parsed for parsed, existing in echoes if not existing]
        if not new:
            new = [self._last_echo_as_reply(echoes)]
            echoes.pop()
        self._remark_on_echoes([(parsed, existing) for parsed, existing in echoes if existing])
        # A round in a fence is only a sample when a real one stands outside.
        new = [each for each in new if not each.fenced and has_id(each.body)] or new
        expected = (
            each for each in new if self._participant_for(_heading(each).who) in self.expected
        )
        own = _heading(next(expected, new[0]))
        versions = [each for each in new if _heading(each)[:2] == own[:2]]
        wordings = {tuple(words(each.body)) for each in versions}
        if len(wordings) > 1 and not paste.has_unmarked_reasoning:
            message = "the reply holds two different versions of its round; keep one"
            raise Refused(message, cause="ambiguous")
        for other in new:
            if other.heading and self._is_someone_elses(other, versions[-1]):
                self.remarks.append(
                    f"It also wrote Round {other.heading.number} as {other.heading.who}; "
                    "that round belongs to someone else, so it was left out."
                )
        return versions[-1]

    def _echoed_round(self, parsed: ParsedReply) -> Round | None:
        """The round in the file that a round of the paste repeats, if any."""
        heading = _heading(parsed)
        existing = self.by_number.get(heading.number or 0)
        if existing is None:
            return None
        mask = masks_for(self.discussion).get(existing.signer)
        signers = (existing.heading.who, existing.signer, mask)
        known = self._participant_for(heading.who)
        if heading.who in signers or known == existing.signer:
            return existing
        return existing if not known and self._says_the_same(parsed, existing) else None

    def _says_the_same(self, parsed: ParsedReply, existing: Round) -> bool:
        _, echoed = split_seen_line(parsed.body)
        _, stored = split_seen_line(self.discussion.body(existing))
        # A prompt shows the round masked, and an anonymous one without its postscript.
        versions = (stored, split_postscript(stored)[0])
        return words(_masked(echoed)) in [words(_masked(each)) for each in versions]

    def _last_echo_as_reply(self, echoes: list[tuple[ParsedReply, Round | None]]) -> ParsedReply:
        """With nothing but echoes, take the last if it may be a repair or misnumbered."""
        if any(opening in self.raw for opening in OPENINGS):
            raise _prompt_refusal()
        if not echoes:
            raise Refused(
                "no round was found in the reply: it has no round heading, point or response",
                cause="no-round",
                advice=self._advice_without_a_round(),
            )
        parsed, existing = echoes[-1]
        assert existing
        someone_else = self.stated is not None and self.stated != existing.signer
        if self._says_the_same(parsed, existing) and not (someone_else and len(echoes) == 1):
            raise AlreadyThere(existing)
        is_last = existing.position == len(self.discussion.rounds)
        is_repair = (
            is_last
            and existing is self.snapshot.unsealed
            and self._asked_for_repair() == [existing.signer]
        )
        was_asked = someone_else or existing.signer in self.pending or not is_last
        if is_repair or (was_asked and len(echoes) == 1):
            return parsed
        raise Refused(
            f"the reply has no new round, only another version of Round {existing.number}, "
            "which is sealed. To replace the last round, "
            f"run `{command_line(self.snapshot, 'undo')}` first.",
            cause="ambiguous",
        )

    def _advice_without_a_round(self) -> str:
        if hint := attach_hint(self.snapshot, self.raw):
            return hint
        if not is_conversation(self.raw):
            return _COPY_THE_ANSWER
        recap = command_line(self.snapshot, "handoff", "--recap")
        return f"If that is a chat under way, `{recap}` asks it to put its conclusions as a round."

    def _remark_on_echoes(self, echoes: list[tuple[ParsedReply, Round]]) -> None:
        if echoes:
            numbers = ", ".join(str(existing.number) for _, existing in echoes)
            self.remarks.append(f"It echoed Round {numbers}; only the new round was taken.")
        for parsed, existing in echoes:
            is_stub = len(parsed.body) < 80 and not has_id(parsed.body)
            if not is_stub and not self._says_the_same(parsed, existing):
                self.remarks.append(
                    f"Warning: its echo of Round {existing.number} differs from the file, which "
                    "is unchanged. The model may have answered its own version."
                )

    def _signer(self, heading: RoundHeading) -> Participant:
        """Decide who wrote the round, or refuse it when that is not clear."""
        signed = heading.who
        known = self._participant_for(signed)
        if signed.is_user or (self.stated and self.stated.is_user):
            raise Refused(
                f"the reply is signed as the user, {signed if signed.is_user else self.stated}; "
                "only `discuss note` writes the user's rounds",
                cause="user",
            )
        is_asked = self.stated or self.handed_to
        # An unsigned repair is attributed to whoever was refused last.
        expected = self.expected if is_asked or not signed.is_complete else []
        sure = expected[0] if len(expected) == 1 else None
        if known and not self.stated:
            if known in self.expected or known in self.pending or not self.handed_to:
                return known
            raise _signer_refusal(
                f"it is signed {known}, but the prompt went to {self.expected[0]}"
            )
        if sure:
            if known != sure and signed.name:
                self.remarks.append(f"It was signed {signed}; it is added as {sure}.")
            return sure
        if twin := near_duplicate(signed, self.people):
            alias = f"add `- Alias: {signed} = {twin}` to the header"
            raise _signer_refusal(
                f"it is signed {signed}, which is nearly {twin}. If they are one, {alias}"
            )
        if expected or not signed.is_complete:
            raise _signer_refusal(f"it is signed {signed}" if signed.name else "it is not signed")
        return choose_participant(str(signed))

    def _participant_for(self, signed: Participant) -> Participant | None:
        """The participant that a signature surely means."""
        signed = self.discussion.header.aliases.get(signed, signed)
        for who, sent in self.pending.items():
            if sent.anonymous:
                masked = masks_for(self.discussion, who)
                if signed.name_key == masked[who].name_key:
                    return who
        same = [who for who in self.people if who == signed]
        matches = same if signed.host else matching_name(signed.name, self.people)
        return matches[0] if len(matches) == 1 else None

    def _sent_prompt(self, who: Participant, heading: RoundHeading) -> SentPrompt | None:
        """The prompt that this reply answers, which says what it could see."""
        sent = self.pending.get(who)
        if sent and (sent.blind or sent.shared or heading.number != self.discussion.next_round):
            return sent
        if sent and sent.after == len(self.discussion.rounds):
            return sent
        own = self.discussion.last_round_of(who)
        # One prompt may have been pasted into a second chat, too.
        same = [each for each in self.snapshot.history.sent_prompts if each.round == heading.number]
        spoke_in = own.position if own else 0
        if same and spoke_in <= same[-1].after < len(self.discussion.rounds):
            return same[-1]._replace(who=who, anonymous=False)
        return None


def attach_hint(snapshot: Snapshot, prose: str) -> str:
    """How to send the tracked files that some prose names; empty if it names none."""
    workspace = snapshot.workspace
    sources = Sources(workspace, snapshot.path)
    named = filter(
        None, map(sources.resolve, re.findall(r"(?<![\w./$@-])[\w./$@-]{1,200}\.\w+", prose))
    )
    view = View(workspace)
    names = [name for name in dict.fromkeys(named) if not view.why_withheld(name)]
    if not names:
        return ""
    options = (
        f"--attach {shell_word(os.path.relpath(workspace.root / name))}" for name in names[:10]
    )
    return f"It names files. To send them, run `{command_line(snapshot, 'note', *options)}`."


def has_trace_of_a_round(paste: str) -> bool:
    """Whether a paste has an ID, a round's number or reasoning.

    Without any, it may be anything that was on the clipboard, such as a password.
    """
    if re.search(rf"(?<![\w@$#!-]){ID}[\s:,.)*]|\bRound \d|(?i:{END_LINE})|<think", paste):
        return True
    return any(map(is_requests_heading, paste.splitlines()))


def believable_date(snapshot: Snapshot, reply: Reply) -> datetime.date:
    """The reply's own date, unless it is missing or cannot be true: models rarely know the day."""
    today = datetime.date.today()
    rounds = snapshot.discussion.rounds
    began = filenames.date_of(snapshot.path.name) if reply.sent else None
    seen = rounds[: reply.sent.seen] if reply.sent else rounds
    earliest = (seen[-1].date if seen else began) or datetime.date.min
    latest = max(today + datetime.timedelta(days=1), earliest)
    date = reply.heading.date
    return date if date and earliest <= date <= latest else today


def _masked(text: str) -> str:
    return mask_secrets(text).text


def _heading(parsed: ParsedReply) -> RoundHeading:
    return parsed.heading or _NO_HEADING


def _prompt_refusal() -> Refused:
    advice = "Paste it into the chat, then copy the answer."
    return Refused("that is the prompt, not a reply", cause="prompt", advice=advice)


def _signer_refusal(why: str) -> Refused:
    message = f'it is not clear who wrote the reply: {why}. Say who with --as "Name (host)".'
    return Refused(message, cause="signer")
