"""The first look at a paste: is it a reply at all, is it for this discussion, and is it new?"""

import os
import re
from collections.abc import Collection

from stage_discuss.errors import Refused
from stage_discuss.evidence.citations import Sources
from stage_discuss.evidence.view import View
from stage_discuss.hints import command_line
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import has_words, words
from stage_discuss.prompts.prompt import OPENINGS
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.ids import ID
from stage_discuss.protocol.model import Round
from stage_discuss.replies.lines import is_requests_heading
from stage_discuss.replies.marks import Unfinished
from stage_discuss.replies.signer import Signers, heading_of
from stage_discuss.replies.split import Paste, read_paste
from stage_discuss.sealing.baseline import fingerprint
from stage_discuss.store.find import all_discussions
from stage_discuss.store.history import message_digest
from stage_discuss.store.snapshot import Snapshot

COPY_THE_ANSWER = "Copy the model's answer, and try again."


def split_paste(
    snapshot: Snapshot,
    text: str,
    read_by_the_user: Collection[int] = (),
    *,
    is_all_one_round: bool = False,
) -> Paste:
    """Find the rounds in a paste. Refuse one that is empty, our own prompt, or only reasoning."""
    if not has_words(text):
        raise Refused("the reply is empty", cause="empty", advice=COPY_THE_ANSWER)
    prompts = {sent.prompt for sent in snapshot.history.sent_prompts}
    if text.lstrip().startswith(OPENINGS) or message_digest(text) in prompts:
        raise prompt_refusal()
    sources = Sources(snapshot.workspace, snapshot.path)
    try:
        return read_paste(
            text,
            {round_.heading[:2] for round_ in snapshot.discussion.rounds},
            snapshot.required_sections,
            lambda path: bool(sources.matches(path)),
            read_by_the_user,
            is_all_one_round,
        )
    except Unfinished:
        message = "the reply was cut off inside the model's reasoning"
        raise Refused(message, cause="cut-off") from None


def prompt_refusal() -> Refused:
    advice = "Paste it into the chat, then copy the answer."
    return Refused("that is the prompt, not a reply", cause="prompt", advice=advice)


class OtherDiscussion(Refused):
    """The reply was written for another discussion, so no repair can help."""


def refuse_other_discussion(snapshot: Snapshot, paste: Paste) -> None:
    """Refuse a paste that stands under the title of another discussion here."""
    titles = {tuple(words(title)) for title in paste.titles} - {()}
    if not titles or tuple(words(snapshot.discussion.header.title)) in titles:
        return
    for other in all_discussions(snapshot.workspace):
        if other.path != snapshot.path and tuple(words(other.title)) in titles:
            name = snapshot.workspace.name(other.path)
            raise OtherDiscussion(
                f"the reply stands under the title of another discussion, {name}, so it was "
                f"not added to {snapshot.name}",
                cause="ambiguous",
                advice=f"Give it to `discuss add {shell_word(name)}`. "
                "If it does belong here, copy it without that title.",
            )


def is_only_the_end_line(snapshot: Snapshot, paste: Paste) -> bool:
    """Recognise a chat's word that its reply, which looked cut off, was whole after all."""
    was_asked = any(refused.is_cut for refused in snapshot.history.refused_replies)
    return was_asked and paste.has_end_line and not paste.rounds


def find_repeat(snapshot: Snapshot, text: str, paste: Paste, signers: Signers) -> Round | None:
    """Find the round that this very text has become already.

    Two chats may both answer just "P1 agree: yes". So an unsigned text counts as new if the user
    names another writer for it, or one who has had a prompt since.
    """
    digest = snapshot.history.round_of_reply.get(message_digest(text))
    if digest is None:
        return None
    newest_first = reversed(snapshot.discussion.rounds)
    same = next((round_ for round_ in newest_first if fingerprint(round_.text) == digest), None)
    if same is None:
        return None
    is_signed = any(signers.participant_for(heading_of(parsed).who) for parsed in paste.rounds)
    stated = signers.stated
    is_asked = stated and (stated != same.signer or stated in signers.pending)
    return same if is_signed or not is_asked else None


def attach_hint(snapshot: Snapshot, prose: str) -> str:
    """Say how to send the tracked files that some prose names; empty if it names none."""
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
    """Tell whether a paste has an ID, a round's number or reasoning.

    Without any, it may be anything that was on the clipboard, such as a password.
    """
    if re.search(rf"(?<![\w@$#!-]){ID}[\s:,.)*]|\bRound \d|(?i:{END_LINE})|<think", paste):
        return True
    return any(map(is_requests_heading, paste.splitlines()))
