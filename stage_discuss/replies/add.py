"""`add`: take a chat's reply back, and append it as a round if it is fit to be one.

`_take` has the steps. A reply that is not added leaves the file alone, and is kept in the history.
"""

import contextlib
import datetime
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from stage_discuss import limits
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.excerpts import MOST_CHARACTERS
from stage_discuss.evidence.requests import paths_of
from stage_discuss.evidence.review import enter_review
from stage_discuss.markdown.escaping import as_quote
from stage_discuss.markdown.text import plural
from stage_discuss.prompts.answers import answers_prompt
from stage_discuss.prompts.repair import repair_prompt
from stage_discuss.prompts.schedule import schedule
from stage_discuss.protocol.anonymous import pseudonyms_for
from stage_discuss.protocol.citations import request_lines
from stage_discuss.protocol.edits import END_LINE, split_postscript
from stage_discuss.protocol.entries import read_user_questions
from stage_discuss.protocol.model import Round, RoundHeading
from stage_discuss.protocol.participants import Participant, choose_participant
from stage_discuss.protocol.questions import unknown_sections
from stage_discuss.replies.asking import RequestsAlone
from stage_discuss.replies.intake import (
    OtherDiscussion,
    attach_hint,
    has_trace_of_a_round,
)
from stage_discuss.replies.outcomes import Added, Answers, Duplicate, NeedsRepair, Outcome
from stage_discuss.replies.placement import Candidate, Placement
from stage_discuss.replies.readings import (
    LAST_NEEDS_READ,
    by_id,
    parse_readings,
    require_readable,
    reread_last_round,
)
from stage_discuss.replies.repairs import (
    repair_for_cut_off,
    repair_for_errors,
    repair_for_open_code,
)
from stage_discuss.replies.reply import read_reply
from stage_discuss.replies.signer import Signers
from stage_discuss.sealing import transaction
from stage_discuss.sealing.baseline import fingerprint
from stage_discuss.sealing.preconditions import require_intact, require_open
from stage_discuss.store import files
from stage_discuss.store.acting import require_user
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.history import Event, Usage, event, message_digest
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import Workspace

# What to tell the chat, for each cause of refusal that it can do something about.
_ASK_AGAIN = {
    "cut-off": "It was cut off before the round began.",
    "no-round": "No round was found in your reply. To see code first, ask under `### Requests`.",
    "ambiguous": "Your reply must contain exactly one new round, and change no earlier one.",
    "user": "Sign with your own name. Only the user writes the user's rounds.",
}


class AddOptions(NamedTuple):
    who: str | None = None  # the writer, whatever the reply's heading says
    force: bool = False  # accept skipped points, and a missing end line
    dry_run: bool = False
    read: Mapping[str, str] = {}  # what the user takes a stance to mean: `{"P1": "hold"}`
    is_whole: bool = False  # it is known not to be cut off, so it needs no end line
    usage: Usage | None = None  # what it cost, under `run`
    room: int = MOST_CHARACTERS  # characters, for the files that the reply asks for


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
) -> Added | Duplicate:
    """Clean, check and append a reply. If the chat must write again, raise `Refused` with a prompt.

    With `last` there is no reply, and `read` applies to the newest round.
    """
    if last and (reply or who):
        raise DiscussError(LAST_NEEDS_READ)
    if last:
        return reread_last_round(find_discussion(file), read or {}, dry_run=dry_run)
    outcome = take_reply(file, reply, AddOptions(who, force, dry_run, read or {}, is_whole, usage))
    if isinstance(outcome, Answers | NeedsRepair):
        raise outcome.refusal
    return outcome


def take_reply(file: FileArgument, text: str, options: AddOptions) -> Outcome:
    """Take a reply, and return what became of it. Raises only when no prompt could help."""
    readings = parse_readings(options.read)
    with files.errors_at("the reply"):
        limits.check_size(len(files.Text(text).encode()))
    here = Workspace()
    path = find_discussion(file, here)
    if options.force or readings:
        require_user(path, "use --force or --read")

    def take(snapshot: Snapshot) -> Outcome:
        try:
            return _take(snapshot, text, options, readings)
        except limits.TooLarge as error:
            raise DiscussError(f"the reply: {error}") from None
        except Refused as refusal:
            if not refusal.prompt:
                raise
            return NeedsRepair(refusal)

    if options.dry_run:
        return take(read_snapshot(path))
    return transaction.change(path, take, workspace=here.holding(path))


def _take(before: Snapshot, text: str, options: AddOptions, readings: Mapping[int, str]) -> Outcome:
    require_open(before)
    with contextlib.suppress(DiscussError):  # a round is taken on any branch
        enter_review(before)
    require_intact(before)
    signers = Signers(before, _stated_signer(before, options.who))

    def keep_in_history(*events: Event) -> None:
        if not options.dry_run:
            before.history.record(event("reply", text=text), *events, *signers.events_for_repair())

    # 1. Find the round in the paste, and its writer.
    try:
        reply = read_reply(before, text, signers, readings)
    except Refused as refusal:
        if _is_meant_as_a_reply(text, refusal):
            keep_in_history()
            refusal.prompt = _ask_again(before, signers, refusal.cause)
        raise
    if isinstance(reply, Duplicate):
        if readings and reply.round is before.discussion.rounds[-1]:
            return reply._replace(remarks=["To change how it was read, use --last with --read."])
        return reply
    if isinstance(reply, RequestsAlone):
        asker = signers.only_expected or _only_writer(before)
        asked = event("asked", who=asker, after=len(before.discussion.rounds), lines=reply.lines)
        keep_in_history(*([asked] if asker else []))
        prompt = answers_prompt(before, asker, reply.lines, options.room, options.dry_run)
        return Answers(before, prompt, reply.other_words)

    # 2. Fit it into the discussion, and check it there.
    placement = Placement(before, reply)
    require_readable(readings, placement.seen_points, reply.who)
    if reply.parsed.ending == "open-code":
        keep_in_history()
        return repair_for_open_code(placement)
    candidate = _best_candidate(placement, readings, options.force)
    repair = None
    if _may_be_cut_off(placement, options):
        repair = repair_for_cut_off(placement, candidate)
    elif candidate.errors(force=options.force):
        repair = repair_for_errors(placement, candidate)
    if repair:
        keep_in_history(_refused_event(placement, candidate, repair))
        return repair
    if lost := candidate.removals.lost_words(text, candidate.body):
        keep_in_history()
        raise Refused(
            f"reading the reply would lose these words: {', '.join(lost[:10])}. Nothing was "
            "added. Paste the round into the file yourself, then run `discuss lint`.",
            cause="ambiguous",
        )

    # 3. Append it.
    round_ = candidate.snapshot.discussion.rounds[-1]
    remarks = [*candidate.removals.remarks(), *reply.remarks, *placement.remarks()]
    remarks += [*candidate.remarks, *_what_a_person_should_read(candidate.snapshot, round_)]
    if options.dry_run:
        return Added("would-add", before, candidate.snapshot, round_, remarks, candidate.findings)
    before.history.record(event("reply", text=text))
    added = event(
        "added",
        who=reply.who,
        reply=message_digest(text),
        round=fingerprint(round_.text),
        listed=reply.who not in before.discussion.participants,
        usage=options.usage or None,
        read=by_id(readings) or None,
        diff=placement.diff,
    )
    replaced = placement.repaired_round.text if placement.repaired_round else ""
    saved = transaction.save(before, candidate.snapshot, added, seal=True, replaces=replaced)
    return Added("added", before, saved, round_, remarks, candidate.findings)


def _stated_signer(snapshot: Snapshot, who: str | None) -> Participant | None:
    if not who:
        return None
    stated = choose_participant(who, snapshot.discussion.participants)
    return snapshot.discussion.header.aliases.get(stated, stated)


def _only_writer(snapshot: Snapshot) -> Participant | None:
    writers = schedule(snapshot).writers
    return writers[0] if len(writers) == 1 else None


def _is_meant_as_a_reply(text: str, refusal: Refused) -> bool:
    """Tell a faulty reply from whatever else was on the clipboard, which must not be stored."""
    if refusal.cause in ("empty", "prompt") or isinstance(refusal, OtherDiscussion):
        return False
    return refusal.cause != "no-round" or has_trace_of_a_round(text)


def _ask_again(snapshot: Snapshot, signers: Signers, cause: str) -> str:
    """Write the prompt for a reply of which nothing could be used; empty if the user must act."""
    if cause not in _ASK_AGAIN or (signers.stated and signers.stated.is_user):
        return ""
    who = signers.only_expected or Participant("Name", "host")
    sent = signers.pending.get(who)
    signer = pseudonyms_for(snapshot.discussion, who)[who] if sent and sent.anonymous else who
    number = sent.round if sent else snapshot.discussion.next_round
    heading = RoundHeading(number, signer, datetime.date.today())
    return repair_prompt(snapshot, heading, [_ASK_AGAIN[cause]], writer=who)


def _best_candidate(placement: Placement, readings: Mapping[int, str], force: bool) -> Candidate:
    """Take the first candidate without errors, or else the one with the fewest."""
    faulty = []
    for candidate in placement.candidates():
        if readings:
            candidate = placement.apply_readings(candidate, readings)
        if not candidate.errors():
            return candidate
        faulty.append(candidate)
    return min(faulty, key=lambda candidate: len(candidate.errors(force=force)))


def _may_be_cut_off(placement: Placement, options: AddOptions) -> bool:
    """Check for the end line if the prompt asked for one, and else for an unclosed fence."""
    if options.is_whole:
        return False
    ending = placement.reply.parsed.ending
    # A reply that is pasted again, or with --read, was written for the original prompt.
    replies_to_repair_prompt = not placement.is_resent and not options.read
    if placement.has_headings and placement.was_asked_for_end_line(replies_to_repair_prompt):
        return ending != "marked" and not options.force
    return ending == "open-fence"


def _refused_event(placement: Placement, candidate: Candidate, repair: NeedsRepair) -> Event:
    """Keep the cleaned round, so that a repair need only send what was missing."""
    return event(
        "refused",
        who=placement.reply.who,
        after=len(placement.snapshot.discussion.rounds),
        body=candidate.body,
        is_cut=repair.last_line is not None,
        asks_end_line=END_LINE in repair.refusal.prompt,  # a user's own template may not ask
    )


def _what_a_person_should_read(snapshot: Snapshot, round_: Round) -> Iterator[str]:
    """Show the parts of a round that the tool does not act on, so that none goes unseen."""
    for section in unknown_sections(round_, snapshot.required_sections):
        text = as_quote(snapshot.discussion.body(section))
        yield f"It has a section “{section.title}”, which the tool does not read:\n{text}"
    paths = paths_of(snapshot)
    if requests := paths.read(request_lines(snapshot.discussion, round_)):
        yield f"It has {plural(len(requests), 'request')} for code, which the next prompt answers."
    if hint := attach_hint(snapshot, "\n".join(read_user_questions(round_.text))):
        yield hint
    _, postscript = split_postscript(snapshot.discussion.body(round_))
    if postscript:
        yield f"The text around the round is kept as its Postscript:\n{postscript}"
