"""The answers to a chat's requests, as a prompt of their own or as a part of the inline one."""

from collections.abc import Sequence

from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.requests import answer_requests, requests_in
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.records.shown import open_view
from stage_discuss.store.snapshot import Snapshot


def answers_prompt(
    snapshot: Snapshot, who: Participant, requests: Sequence[str], room: int
) -> Prompt:
    """Build the short prompt that answers a reply of requests alone, for the same chat."""
    view = open_view(snapshot.workspace)
    sources = Sources(snapshot.workspace, snapshot.path)
    answers = answer_requests(requests, sources, view, room)
    excerpts = answers.excerpts
    sent = snapshot.history.pending(snapshot.discussion).get(who)
    number = sent.round if sent else snapshot.discussion.next_round
    text = view.masker.render(
        "prompts/answers.md",
        answers=excerpts,
        unanswered=answers.unanswered,
        number=number,
        end_line=f"{END_LINE} {number}",
    )
    sizes = {excerpt.title: len(excerpt.text) for excerpt in excerpts}
    return Prompt(who, text, sizes, view.warnings, inline=True)


def open_requests(
    discussion: Discussion, reader: Participant, rounds: Sequence[Round]
) -> list[str]:
    """List the requests whose writers have not written since, with the reader's own first."""
    requests = []
    for round_ in sorted(rounds, key=lambda round_: round_.signer != reader):
        if round_ is discussion.last_round_of(round_.signer):
            requests += requests_in(discussion, round_)
    return list(dict.fromkeys(requests))
