"""Taking a reply back: append it as a round, or leave the file alone and ask for a repair."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple, NoReturn

from stage_discuss import limits
from stage_discuss.checks import transaction
from stage_discuss.checks.engine import RULES
from stage_discuss.checks.findings import Finding
from stage_discuss.checks.preconditions import require_intact, require_open
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.excerpts import MOST_CHARACTERS
from stage_discuss.markdown.escaping import as_quote
from stage_discuss.prompts.answers import answers_prompt
from stage_discuss.protocol import edits
from stage_discuss.protocol.append_only import fingerprint
from stage_discuss.protocol.edits import END_LINE, split_postscript
from stage_discuss.protocol.entries import read_user_questions
from stage_discuss.protocol.ids import read_leading_ids
from stage_discuss.protocol.model import Point, Prompt, Response, Round, id_list
from stage_discuss.protocol.participants import Participant, choose_participant, name_list
from stage_discuss.protocol.questions import unknown_sections
from stage_discuss.protocol.vocabulary import ANYONES_VERBS, AUTHORS_VERBS
from stage_discuss.replies.amend import write_readings
from stage_discuss.replies.placement import Candidate, Placement, findings_in_last_round
from stage_discuss.replies.signer import (
    AlreadyThere,
    OtherDiscussion,
    Reply,
    ReplyReader,
    RequestsAlone,
    attach_hint,
    has_trace_of_a_round,
)
from stage_discuss.store import files
from stage_discuss.store.acting import require_user
from stage_discuss.store.commands import command_line
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.history import Event, Usage, event, message_digest
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import Workspace

# What to tell the model, for each cause of refusal that it can do something about.
_ASK_AGAIN = {
    "cut-off": "It was cut off before the round began.",
    "no-round": "No round was found in your reply.",
    "ambiguous": "Your reply must contain exactly one new round, and change no earlier one.",
    "user": "Sign with your own name. Only the user writes the user's rounds.",
}
_NOT_A_REPLY = ("empty", "prompt")  # causes of refusal that leave nothing to record or repair

Outcome = Literal["added", "would-add", "duplicate"]


class UnreadStances(Refused):
    """Nothing is wrong with a reply but some stances that a person could read."""

    responses: Sequence[Response] = ()
    own_points: Sequence[int] = ()  # those that the reply's writer raised


class PerhapsCutOff(Refused):
    """A reply lacks its end line. A person who sees its last line may know that it is whole."""

    last_line = ""


class Answered(Refused):
    """A reply of requests alone adds no round, and is no error. Its `prompt` has the answers."""

    def __init__(self, state: Snapshot, answers: Prompt, besides: str) -> None:
        message = "The chat asks to see more before it writes its round, so nothing was added."
        advice = f"It also said:\n{as_quote(besides)}" if besides else ""
        super().__init__(message, cause="requests", prompt=answers.text, advice=advice)
        self.state = state
        self.answers = answers


class Added(NamedTuple):
    """What became of a reply: its round, and the discussion before and after."""

    outcome: Outcome
    before: Snapshot
    state: Snapshot
    round: Round
    remarks: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    is_reread: bool = False  # it was the last round already, and now has the user's readings

    @property
    def reading(self) -> str:
        return reading_of(self.round)


def add(
    file: FileArgument,
    reply: str = "",
    *,
    who: str | None = None,
    force: bool = False,
    dry_run: bool = False,
    usage: Usage | None = None,
    read: Mapping[str, str] | None = None,
    last: bool = False,
    is_whole: bool = False,
    room: int = MOST_CHARACTERS,
) -> Added:
    """Clean, check and append a reply. A refusal carries the repair prompt, when one can help.

    `read` is what the user takes a stance to mean, as in `{"P1": "hold"}`. With `last` there is
    no reply, and `read` applies to the newest round. A reply that `is_whole` needs no end line.
    `room` is how many characters the answers to its requests may take.
    """
    readings = parse_readings(read or {})
    if last and (reply or who or not readings):
        raise DiscussError(
            "--last takes no reply and no --as, and needs --read, as in --read P1=hold"
        )
    with files.errors_at("the reply"):
        limits.check_size(len(files.Text(reply).encode()))

    def act(snapshot: Snapshot) -> Added:
        if last:
            saved, remarks = reread_last_round(snapshot, readings, dry_run=dry_run)
            outcome: Outcome = "would-add" if dry_run else "added"
            return Added(
                outcome, snapshot, saved, saved.discussion.rounds[-1], remarks, is_reread=True
            )
        try:
            return _Addition(snapshot, reply, readings, force, dry_run, room).run(
                who, usage, is_whole
            )
        except AlreadyThere as repeat:
            advice = []
            if readings and repeat.round is snapshot.discussion.rounds[-1]:
                advice.append("To change how it was read, use --last with --read.")
            return Added("duplicate", snapshot, snapshot, repeat.round, advice)
        except limits.TooLarge as error:
            raise DiscussError(f"the reply: {error}") from None

    here = Workspace()
    path = find_discussion(file, here)
    if force or readings:
        require_user(path, "use --force or --read")
    if dry_run:
        return act(read_snapshot(path))
    return transaction.change(path, act, workspace=here.holding(path))


def reading_of(round_: Round) -> str:
    """Say how a round was read: `3 agree, 1 refute, P9 new`."""
    stances = Counter(response.stance for response in round_.responses if response.stance)
    parts = [f"{count} {stance}" for stance, count in stances.items()]
    if round_.points:
        parts.append(f"{id_list(point.number for point in round_.points)} new")
    return ", ".join(parts) or "no stance or new point"


class _Addition:
    """One attempt to add a paste to a discussion. A refused reply is kept in the history."""

    def __init__(
        self,
        snapshot: Snapshot,
        paste: str,
        readings: Mapping[int, str],
        force: bool,
        dry_run: bool,
        room: int,
    ) -> None:
        self.room = room
        self.readings = readings
        self.snapshot = snapshot
        self.paste = paste
        self.force = force
        self.dry_run = dry_run
        self.signer_events: list[Event] = []  # who the user said wrote it, to keep for a repair

    def run(self, who: str | None, usage: Usage | None, is_whole: bool) -> Added:
        """Read the reply, check it, and append it as a round unless this is a dry run."""
        before = self.snapshot
        require_open(before)
        require_intact(before)
        reply = self._read_reply(self._stated_signer(who))
        placement = Placement(before, reply)
        require_readable(self.readings, placement.seen_points, reply.who)
        if reply.parsed.ending == "open-code":
            self._record_refusal()
            raise Refused(
                "the reply was cut off: it ends inside a code block",
                cause="cut-off",
                prompt=placement.repair_prompt(["It was cut off inside a code block."]),
            )
        candidate = self._choose_candidate(placement)
        if not is_whole and self._may_be_cut_off(placement):
            self._refuse(placement, candidate, _cut_off_refusal(placement, candidate))
        if candidate.errors(force=self.force):
            self._refuse(placement, candidate, _refusal(placement, candidate))

        round_ = candidate.snapshot.discussion.rounds[-1]
        self._require_every_word(candidate)
        remarks = [*candidate.removals.remarks(), *reply.remarks, *placement.remarks()]
        remarks += candidate.remarks
        remarks += _what_a_person_should_read(candidate.snapshot, round_)
        _, postscript = split_postscript(candidate.snapshot.discussion.body(round_))
        if postscript:
            remarks.append(
                f"This stood around the round, and is kept as its Postscript:\n{postscript}"
            )
        if self.dry_run:
            return Added(
                "would-add", before, candidate.snapshot, round_, remarks, candidate.findings
            )

        before.history.record(event("reply", text=self.paste))
        read = {f"P{number}": verb for number, verb in self.readings.items()}
        added = event(
            "added",
            who=reply.who,
            reply=message_digest(self.paste),
            round=fingerprint(round_.text),
            listed=reply.who not in before.discussion.participants,
            usage=usage or None,
            read=read or None,
        )
        replaced = placement.repaired_round.text if placement.repaired_round else ""
        saved = transaction.save(before, candidate.snapshot, added, seal=True, replaces=replaced)
        return Added("added", before, saved, round_, remarks, candidate.findings)

    def _stated_signer(self, who: str | None) -> Participant | None:
        if not who:
            return None
        discussion = self.snapshot.discussion
        stated = choose_participant(who, discussion.participants)
        return discussion.header.aliases.get(stated, stated)

    def _read_reply(self, stated: Participant | None) -> Reply:
        """Find the paste's round and signer. A refusal is recorded, and may ask for a repair."""
        reader = ReplyReader(self.snapshot, self.paste, stated)
        try:
            reply = reader.read(self.readings)
        except RequestsAlone as alone:
            self._remember_stated_signer(reader)
            self._record_refusal()
            who = reader.expected[0] if len(reader.expected) == 1 else Participant("", "")
            answers = answers_prompt(self.snapshot, who, alone.requests, self.room)
            raise Answered(self.snapshot, answers, alone.besides) from None
        except Refused as refusal:
            is_stray = refusal.cause == "no-round" and not has_trace_of_a_round(self.paste)
            if is_stray or refusal.cause in _NOT_A_REPLY or isinstance(refusal, OtherDiscussion):
                raise
            self._remember_stated_signer(reader)
            self._record_refusal()
            is_users_mistake = stated is not None and stated.is_user
            if refusal.cause in _ASK_AGAIN and not is_users_mistake:
                refusal.prompt = reader.repair_prompt(_ASK_AGAIN[refusal.cause])
            raise
        self._remember_stated_signer(reader)
        return reply

    def _remember_stated_signer(self, reader: ReplyReader) -> None:
        if reader.stated and not reader.stated.is_user:
            after = len(self.snapshot.discussion.rounds)
            self.signer_events = [
                event("stated", who=reader.stated, after=after, signature=reader.signature)
            ]

    def _may_be_cut_off(self, placement: Placement) -> bool:
        """Whether nothing shows that a reply is whole, although something should."""
        ending = placement.reply.parsed.ending
        is_users_retry = placement.is_resent or bool(self.readings)
        if placement.has_headings and placement.was_asked_for_end_line(not is_users_retry):
            return ending != "marked" and not self.force
        return ending == "open-fence"

    def _choose_candidate(self, placement: Placement) -> Candidate:
        """Take the first candidate without errors, or else the one with the fewest."""
        faulty = []
        for candidate in placement.candidates():
            if self.readings:
                candidate = placement.apply_readings(candidate, self.readings)
            if not candidate.errors():
                return candidate
            faulty.append(candidate)
        return min(faulty, key=lambda candidate: len(candidate.errors(force=self.force)))

    def _refuse(self, placement: Placement, candidate: Candidate, refusal: Refused) -> NoReturn:
        """Keep a candidate in the history for its repair, and raise the refusal."""
        refused = event(
            "refused",
            who=placement.reply.who,
            after=len(self.snapshot.discussion.rounds),
            body=candidate.body,
            is_cut=isinstance(refusal, PerhapsCutOff),
            asks_end_line=END_LINE in refusal.prompt,
        )
        self._record_refusal(refused)
        raise refusal

    def _require_every_word(self, candidate: Candidate) -> None:
        if lost := candidate.removals.lost_words(self.paste, candidate.body):
            self._record_refusal()
            raise Refused(
                f"reading the reply would lose these words: {', '.join(lost[:10])}. Nothing was "
                "added. Paste the round into the file yourself, then run `discuss lint`.",
                cause="ambiguous",
            )

    def _record_refusal(self, *events: Event) -> None:
        if not self.dry_run:
            self.snapshot.history.record(
                event("reply", text=self.paste), *events, *self.signer_events
            )


def _what_a_person_should_read(snapshot: Snapshot, round_: Round) -> Iterator[str]:
    """Each section that the tool does not know, and how to send a file that a question names."""
    for section in unknown_sections(round_, snapshot.required_sections):
        text = as_quote(snapshot.discussion.body(section))
        yield f"It has a section “{section.title}”, which the tool does not read:\n{text}"
    if hint := attach_hint(snapshot, "\n".join(read_user_questions(round_.text))):
        yield hint


def _cut_off_refusal(placement: Placement, candidate: Candidate) -> PerhapsCutOff:
    last_line = placement.body.rpartition("\n")[2].strip()
    errors = candidate.errors()
    why = f"it has no line {END_LINE}"
    if placement.reply.parsed.ending == "open-fence":
        why = "the fence around it never closes"
    refusal = PerhapsCutOff(
        f"the reply may have been cut off, since {why}. Nothing was added. Its last line is:",
        cause="cut-off",
        prompt=placement.repair_prompt(errors, last_line),
        details=(last_line, *(f"error[{error.rule}] {error.problem}" for error in errors)),
    )
    refusal.last_line = last_line
    return refusal


def _refusal(placement: Placement, candidate: Candidate) -> Refused:
    """Build the refusal of a candidate with errors, with its cause and its repair prompt."""
    errors = candidate.errors()
    details = [f"error[{error.rule}] {error.problem}" for error in errors]
    discussion = candidate.snapshot.discussion
    unread = _unread_responses(discussion.rounds[-1].responses)
    unread_lines = {response.line + 1 for response in unread}
    is_only_unread = all(each.rule == "stance" and each.line in unread_lines for each in errors)
    refusal_type = UnreadStances if is_only_unread else Refused
    refusal = refusal_type(
        f"the reply was not added, and {placement.snapshot.name} is unchanged:",
        prompt=placement.repair_prompt(errors),
        details=tuple(details),
        can_force=not candidate.errors(force=True),
    )
    if isinstance(refusal, UnreadStances):
        refusal.responses = unread
        points = (discussion.points[response.point] for response in unread)
        refusal.own_points = [each.number for each in points if each.author == placement.reply.who]
    return refusal


def _unread_responses(responses: Sequence[Response]) -> list[Response]:
    return [each for each in responses if each.fault in ("no-verb", "not-author") and each.text]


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
    body = write_readings(discussion.body(last), seen_points, readings)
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
