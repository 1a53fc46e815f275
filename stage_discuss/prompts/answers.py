"""The prompt that gives a chat the code, when its reply only asked for some."""

from collections.abc import Sequence

from stage_discuss.errors import Refused
from stage_discuss.evidence.request_lines import WholeDiscussion
from stage_discuss.evidence.requests import answer_requests, paths_of
from stage_discuss.evidence.review import enter_review
from stage_discuss.evidence.shown_change import view_for
from stage_discuss.prompts.handoff import renew_whole_prompt
from stage_discuss.prompts.prompt import Prompt, answers_as_prompt
from stage_discuss.protocol.participants import Participant
from stage_discuss.records.shown import open_view
from stage_discuss.store.snapshot import Snapshot


def answers_prompt(
    snapshot: Snapshot, who: Participant | None, lines: Sequence[str], room: int, dry_run: bool
) -> Prompt:
    """Answer the lines of a Requests section. `who` is None if several chats may have asked."""
    change = enter_review(snapshot)
    view = view_for(snapshot, open_view(snapshot.workspace))
    paths = paths_of(snapshot, view)
    requests = paths.read(lines)
    if WholeDiscussion() in requests:
        if who is None:
            message = (
                'it is not clear who asks for the discussion. Say who with --as "Name (host)".'
            )
            raise Refused(message, cause="signer")
        return renew_whole_prompt(snapshot, who, dry_run=dry_run)

    sent = snapshot.history.pending(snapshot.discussion).get(who) if who else None
    number = sent.round if sent else snapshot.discussion.next_round
    if who and sent and change and sent.diff != change.digest:
        return renew_whole_prompt(snapshot, who, dry_run=dry_run)  # with the answers too
    answers = answer_requests(requests, paths, room)
    return answers_as_prompt(answers, who or Participant("", ""), number)
