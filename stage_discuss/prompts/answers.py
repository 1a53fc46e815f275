"""The answers to a chat's requests, as a prompt of their own or as a part of the inline one."""

from collections.abc import Iterable, Iterator, Sequence

from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.excerpts import (
    MOST_CHARACTERS,
)
from stage_discuss.evidence.requests import answer_requests, requests_in
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.model import Prompt, Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.store.commands import command_line
from stage_discuss.store.history import SentPrompt
from stage_discuss.store.snapshot import Snapshot


def answers_prompt(snapshot: Snapshot, who: Participant, requests: Sequence[str]) -> Prompt:
    """Build the short prompt that answers a reply of requests alone, for the same chat."""
    masker = Masker(snapshot.settings)
    sources = Sources(snapshot.workspace, snapshot.path)
    answers = answer_requests(requests, sources, masker, MOST_CHARACTERS)
    excerpts = answers.excerpts
    sent = snapshot.history.pending(snapshot.discussion).get(who)
    number = sent.round if sent else snapshot.discussion.next_round
    text = masker.render(
        "prompts/answers.md",
        answers=excerpts,
        unanswered=answers.unanswered,
        number=number,
        end_line=f"{END_LINE} {number}",
    )
    warnings = [*masker.warnings, *untracked_warnings(snapshot, answers.untracked)]
    return Prompt(
        who, text, {each.title: len(each.text) for each in excerpts}, warnings, inline=True
    )


def open_requests(snapshot: Snapshot, sent: SentPrompt, rounds: Sequence[Round]) -> list[str]:
    """The requests in some rounds whose writers have not written since; the reader's own first."""
    discussion = snapshot.discussion
    requests = []
    for round_ in sorted(rounds, key=lambda round_: round_.signer != sent.who):
        asked = snapshot.history.last_prompt_to(round_.signer)
        has_file_tools = sent.reads_files or (asked is not None and asked.reads_files)
        if round_ is discussion.last_round_of(round_.signer) and not has_file_tools:
            requests += requests_in(discussion, round_)
    return list(dict.fromkeys(requests))


def untracked_warnings(snapshot: Snapshot, names: Iterable[str]) -> Iterator[str]:
    for name in dict.fromkeys(names):
        attach = command_line(snapshot, "note", "--attach", shell_word(name))
        yield (
            f"git does not track {name}, so its lines are left out. "
            f"To share them, run `git add {shell_word(name)}` or `{attach}`"
        )
