"""Telling the awaited reply from anything else that the user copies, for `relay --watch`."""

from stage_discuss import limits
from stage_discuss.checks.engine import lint_of
from stage_discuss.errors import DiscussError
from stage_discuss.evidence.request_lines import is_clearly_a_request
from stage_discuss.evidence.requests import paths_of
from stage_discuss.protocol.anonymous import pseudonyms_for
from stage_discuss.protocol.participants import Participant
from stage_discuss.replies.add import AddOptions, take_reply
from stage_discuss.replies.asking import RequestsAlone
from stage_discuss.replies.intake import has_trace_of_a_round
from stage_discuss.replies.outcomes import Added, Duplicate
from stage_discuss.replies.reply import read_reply
from stage_discuss.replies.signer import Signers
from stage_discuss.store.snapshot import Snapshot


def is_awaited(snapshot: Snapshot, text: str, who: Participant, number: int) -> bool:
    """Tell whether a text is plainly that round, its requests or its repair. It stores nothing."""
    if len(text) > limits.BYTES or not has_trace_of_a_round(text):
        return False
    try:
        reply = read_reply(snapshot, text, Signers(snapshot, who))
        if isinstance(reply, Duplicate):
            return False
        if isinstance(reply, RequestsAlone):
            paths = paths_of(snapshot)
            is_request = (is_clearly_a_request(line, paths.is_tracked) for line in reply.lines)
            return reply.has_heading and any(is_request)
        if reply.parsed.heading is None:
            return _is_repair(snapshot, text, who)
    except (DiscussError, limits.TooLarge):
        return False
    names = (who.name_key, pseudonyms_for(snapshot.discussion, who)[who].name_key)
    return reply.heading.number == number and reply.heading.who.name_key in names


def _is_repair(snapshot: Snapshot, text: str, who: Participant) -> bool:
    """Take a text without a heading only if it completes a round. It may be a note about one."""
    was_refused = any(refused.who == who for refused in snapshot.history.refused_replies)
    if not was_refused and not lint_of(snapshot).unsealed_errors:
        return False
    return isinstance(take_reply(snapshot.path, text, AddOptions(str(who), dry_run=True)), Added)
