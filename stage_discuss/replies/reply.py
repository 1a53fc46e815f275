"""Reading a paste against a discussion: which round it holds, and who wrote that."""

import datetime
from collections.abc import Collection
from typing import NamedTuple

from stage_discuss.errors import Refused
from stage_discuss.evidence.requests import paths_of
from stage_discuss.evidence.review import is_review
from stage_discuss.protocol import filenames
from stage_discuss.protocol.model import RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import says_no_findings
from stage_discuss.protocol.turns import owed_points
from stage_discuss.replies.asking import (
    RequestsAlone,
    find_requests_alone,
    find_requests_without_heading,
    move_requests_into_round,
)
from stage_discuss.replies.choose import Choice, RoundChooser
from stage_discuss.replies.intake import (
    find_repeat,
    is_only_the_end_line,
    refuse_other_discussion,
    split_paste,
)
from stage_discuss.replies.outcomes import Duplicate
from stage_discuss.replies.removals import Removals
from stage_discuss.replies.signer import Signers, heading_of
from stage_discuss.replies.split import ParsedReply
from stage_discuss.store.history import SentPrompt
from stage_discuss.store.snapshot import Snapshot


class Reply(NamedTuple):
    """The one round of a paste that is to be added, with its writer."""

    who: Participant
    parsed: ParsedReply
    sent: SentPrompt | None  # the prompt that it answers
    remarks: list[str]
    removals: Removals
    around: str  # what stood around the round
    above: str  # the part of that which stood above it

    @property
    def heading(self) -> RoundHeading:
        return heading_of(self.parsed)


def read_reply(
    snapshot: Snapshot, text: str, signers: Signers, read_by_the_user: Collection[int] = ()
) -> Reply | Duplicate | RequestsAlone:
    """Find what a paste holds. Raises `Refused` if that is nothing usable. It stores nothing."""
    paste = split_paste(snapshot, text, read_by_the_user)
    if not paste.rounds and says_no_findings(text) and is_review(snapshot):
        paste = split_paste(snapshot, text, is_all_one_round=True)
    refuse_other_discussion(snapshot, paste)
    chooser = RoundChooser(snapshot, text, paste, signers)
    if is_only_the_end_line(snapshot, paste):
        signers.follow_repair(paste)
        return _sign(Choice(ParsedReply(None, "", False, "marked", Removals()), []), chooser)
    if requests := find_requests_without_heading(paste, paths_of(snapshot).is_tracked):
        return requests

    if repeated := find_repeat(snapshot, text, paste, signers):
        return Duplicate(snapshot, repeated)
    signers.follow_repair(paste)
    choice = chooser.choose()
    if not isinstance(choice, Choice):
        return Duplicate(snapshot, choice)
    chooser.paste, parsed = move_requests_into_round(paste, choice.parsed)
    owes_stances = any(owed_points(snapshot.discussion, who) for who in signers.expected)
    requests = find_requests_alone(snapshot.discussion, parsed, chooser.paste, owes_stances)
    return requests or _sign(choice._replace(parsed=parsed), chooser)


def _sign(choice: Choice, chooser: RoundChooser) -> Reply:
    paste, signers = chooser.paste, chooser.signers
    heading = heading_of(choice.parsed)
    who = signers.identify(heading.who)
    signed = signers.participant_for(heading.who)
    if paste.has_loose_entries and signed not in (None, who):
        raise Refused(
            f"the reply has stances without a heading, and also a round signed {signed}; "
            f"keep only what {who} wrote",
            cause="ambiguous",
        )
    removals = Removals(paste.removals, *(parsed.removals for parsed in paste.rounds))
    around = "\n\n".join(chooser.text_around(choice.parsed, removals))
    above = paste.parts[0] if paste.parts and isinstance(paste.parts[0], str) else ""
    remarks = [*choice.remarks, *signers.remarks_on(heading.who, who)]
    sent = signers.prompt_answered_by(who, heading.number)
    return Reply(who, choice.parsed, sent, remarks, removals, around, above)


def believable_date(snapshot: Snapshot, reply: Reply) -> datetime.date:
    """Take the reply's own date, unless it is missing or impossible: models rarely know the day."""
    today = datetime.date.today()
    rounds = snapshot.discussion.rounds
    began = filenames.date_of(snapshot.path.name) if reply.sent else None
    seen = rounds[: reply.sent.seen] if reply.sent else rounds
    earliest = (seen[-1].date if seen else began) or datetime.date.min
    latest = max(today + datetime.timedelta(days=1), earliest)
    date = reply.heading.date
    return date if date and earliest <= date <= latest else today
