"""The short and the inline prompt for a round, and the blank round.

Users may override the templates, so the names of their variables must not change.
"""

import datetime
import re
from collections.abc import Sequence

from stage_discuss.evidence.citations import Locator, all_citations, trail_citations
from stage_discuss.evidence.diffs import is_diff
from stage_discuss.evidence.excerpts import (
    MOST_CHARACTERS,
    Excerpt,
    live_excerpts,
    whole_references,
)
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.evidence.references import bundle_folder, references_of
from stage_discuss.evidence.requests import answer_requests
from stage_discuss.evidence.view import View
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.text import join_lines
from stage_discuss.prompts.answers import open_requests
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.protocol.anonymous import anonymised, anonymous_discussion, pseudonyms_for
from stage_discuss.protocol.citations import Citation, citations_in
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.edits import END_LINE
from stage_discuss.protocol.model import Round, RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import unanswered_message
from stage_discuss.protocol.to_decide import own_points_closed_since
from stage_discuss.protocol.turns import owed_points
from stage_discuss.records.earlier import (
    MOST_DECISIONS,
    EarlierDecision,
    carry_whole,
    earlier_decisions,
    record_before_reopening,
)
from stage_discuss.records.shown import open_view
from stage_discuss.store import resources
from stage_discuss.store.history import SentPrompt
from stage_discuss.store.resources import Role, load_role
from stage_discuss.store.snapshot import Snapshot

_MOST_FACTS = 20  # those about the newest points


def short_prompt(snapshot: Snapshot, sent: SentPrompt, skill: str, role: str | None) -> Prompt:
    """Build the prompt for an agent that has the repository, and so can read the file itself."""
    bundle = ""
    if references_of(snapshot):
        bundle_id = snapshot.discussion.header.get("references")
        bundle = snapshot.workspace.name(bundle_folder(snapshot.path.parent, bundle_id))
    view = open_view(snapshot.workspace)
    text = view.masker.render(
        "prompts/short.md",
        **_task_values(snapshot, sent, role),
        **_background(view.masker.mask_discussion(snapshot, shown=()), sent, view),
        records=[],
        decisions=list(map(str, _decisions(snapshot, sent, view)[:MOST_DECISIONS])),
        skill=skill,
        path=snapshot.name,
        bundle=bundle,
        earlier_record=record_before_reopening(snapshot, open_view(snapshot.workspace)),  # its name
        has_blank=snapshot.discussion.blank is not None,
    )
    return Prompt(sent.who, text, warnings=view.warnings)


def inline_prompt(
    snapshot: Snapshot,
    sent: SentPrompt,
    new_only: bool,
    role: str | None,
    *,
    recap: bool = False,
    lists_top_folder: bool = False,
) -> Prompt:
    """Build the prompt for a chat that has nothing else, or with `recap` only its conversation.

    With `new_only`, it leaves out the rounds that the participant already knows.
    """
    discussion = snapshot.discussion
    own_round = discussion.last_round_of(sent.who) if new_only and not sent.blind else None
    rounds = () if sent.blind else _rounds_new_to(discussion, own_round)

    view = open_view(snapshot.workspace)
    lines_shown = {line + 1 for round_ in rounds for line in range(round_.start, round_.end)}
    if own_round is None:
        lines_shown.update(range(1, discussion.head_end + 1))
    masked = view.masker.mask_discussion(snapshot, lines_shown)
    visible = masked.discussion
    earlier_record = None if sent.blind else record_before_reopening(snapshot, view)
    if sent.anonymous:
        pseudonyms = pseudonyms_for(discussion, sent.who)
        visible = anonymous_discussion(visible, pseudonyms)
        if earlier_record:
            earlier_record = earlier_record._replace(
                text=anonymised(earlier_record.text, pseudonyms)
            )
    if sent.blind:
        context = visible.source(visible.context) if visible.context else ""
        shown = join_lines([f"# {visible.header.title}", "", context])
    elif own_round:
        texts = [visible.rounds[round_.position - 1].text for round_ in rounds]
        shown = "\n\n".join(texts) or "Nothing was added."
    else:
        shown = join_lines(visible.lines[: visible.blank.start if visible.blank else None])

    references = references_of(snapshot)
    to_attach = [
        reference for reference in references if not own_round or f"`{reference}`" in shown
    ]
    attached = whole_references(to_attach, view)
    citations = _citations_to_show(discussion, rounds, with_context=own_round is None)
    locator = Locator(snapshot)
    asking = [
        masked.discussion.rounds[round_.position - 1] for round_ in (*rounds, own_round) if round_
    ]
    requests = open_requests(masked.discussion, sent.who, asking)
    if lists_top_folder and view.names:
        requests = list(dict.fromkeys(["./", *requests]))
    room = MOST_CHARACTERS * 2 // 3 if citations else MOST_CHARACTERS
    answers = answer_requests(requests, locator.sources, view, room)
    room = MOST_CHARACTERS - room + answers.room
    excerpts = live_excerpts(locator, citations, references, view, room, answers.shown)

    decisions = _decisions(snapshot, sent, view, answers.named)
    known: set[str] = set()  # what this chat was sent before its last round
    if own_round:
        earlier = (
            earlier_prompt
            for earlier_prompt in snapshot.history.sent_prompts
            if earlier_prompt.after < own_round.position
        )
        known.update(
            name
            for earlier_prompt in earlier
            if earlier_prompt.who == sent.who
            for name in earlier_prompt.includes or ()
        )
    records = carry_whole(decisions, known)
    answered = answers.excerpts
    values = _task_values(snapshot, sent, role) | _background(masked, sent, view)
    blank = resources.render(snapshot.settings, "round.md", **values)
    text = view.masker.render(
        "prompts/recap.md" if recap else "prompts/inline.md",
        **values,
        is_blind=sent.blind,
        is_partial=own_round is not None,
        discussion=as_code_block(shown, "markdown"),
        earlier_record=earlier_record,
        references=attached,
        records=[Excerpt(decision.title, text) for decision, text in records.items()],
        decisions=[decision.title for decision in decisions if decision not in records],
        answers=answered,
        unanswered=answers.unanswered,
        excerpts=excerpts.included,
        omitted=excerpts.too_long,
        left_out=list(dict.fromkeys(excerpts.left_out)),
        blank=as_code_block(f"{blank}\n\n{END_LINE} {sent.round}", "markdown"),
    )

    warnings = view.warnings
    if excerpts.too_long:
        warnings.append(f"cited, but too long to include: {', '.join(excerpts.too_long)}")
    if sent.blind and discussion.rounds and not discussion.context and not references:
        warnings.append("the discussion has no Context section, so this prompt has only its title")
    if new_only and not sent.blind and own_round is None:
        warnings.append(f"{sent.who} has no round yet, so this is the whole discussion")
    included = [*filter(None, [earlier_record]), *attached, *answered, *excerpts.included]
    sizes = {decision.record.location: len(whole) for decision, whole in records.items()}
    sizes |= {excerpt.title: len(excerpt.text) for excerpt in included}
    return Prompt(sent.who, text, sizes, warnings, inline=True)


def blank_round(snapshot: Snapshot, who: Participant, date: datetime.date | None = None) -> str:
    """Write the next round as a form, which someone fills in inside the file."""
    values = _task_values(snapshot, SentPrompt.for_next_round(snapshot.discussion, who), role=None)
    if date:
        values["heading"] = RoundHeading(snapshot.discussion.next_round, who, date)
    text = resources.render(snapshot.settings, "round.md", **values)
    text = re.sub(r"(?m)^(#+ .*\n)(?=.)", r"\1\n", text)  # as every formatter wants it
    # In a file, a linter would take a placeholder for HTML, and a formatter would escape it.
    return re.sub(r"(?<![\\`])<(?=[a-z][^<>]*[ ,:][^<>]*>)", r"\\<", text)


def _task_values(snapshot: Snapshot, sent: SentPrompt, role: str | None) -> dict[str, object]:
    """Gather what the templates say about the round that is asked for."""
    discussion = snapshot.discussion
    signer = sent.who
    if sent.anonymous:
        signer = pseudonyms_for(discussion, sent.who)[sent.who]
    owed = owed_points(discussion, sent.who, sent.seen)
    own = [number for number in owed if discussion.points[number].author == sent.who]
    message = unanswered_message(discussion, sent.seen)
    today = datetime.date.today()
    mode = snapshot.mode
    return {
        "who": signer,
        "number": sent.round,
        "today": today,
        "heading": RoundHeading(sent.round, signer, today),
        "owed": owed,
        "own": dict.fromkeys(own),  # in order, and quick to look up
        "own_closed": [] if sent.blind else own_points_closed_since(discussion, sent.who),
        "message_round": message.number if message else None,
        "next_id": sent.next_id,
        "is_opening": sent.blind or not discussion.points,
        "is_later": not sent.blind and discussion.last_round_of(sent.who) is not None,
        "sections": mode.sections,
        "mode": mode,
        "role": _role_for(snapshot, sent.who, role),
    }


def _role_for(snapshot: Snapshot, who: Participant, chosen: str | None) -> Role | None:
    name = chosen or snapshot.dealt_role(who)
    return load_role(snapshot.settings, name) if name else None


def _background(snapshot: Snapshot, sent: SentPrompt, view: View) -> dict[str, object]:
    """Gather what the tool knows beyond the discussion. A blind prompt reveals no round."""
    facts = (
        []
        if sent.blind
        else [fact for of_point in evidence_facts(snapshot, view).values() for fact in of_point]
    )
    has_diff = any(is_diff(reference.text_lines) for reference in references_of(snapshot))
    return {
        "facts": facts[-_MOST_FACTS:],
        "is_review": has_diff or snapshot.mode.name == "code-review",
    }


def _decisions(
    snapshot: Snapshot, sent: SentPrompt, view: View, requested: Sequence[str] = ()
) -> list[EarlierDecision]:
    citations = [] if sent.blind else all_citations(snapshot.discussion)
    return earlier_decisions(snapshot, view, citations, requested)


def _rounds_new_to(discussion: Discussion, own_round: Round | None) -> Sequence[Round]:
    """List the rounds that the writer of `own_round` has not seen; without one, all of them."""
    if own_round is None:
        return discussion.rounds
    # When unseen rounds came before it, their own round is shown too, as its IDs may have moved.
    saw_all_above = own_round.seen == own_round.position - 1
    return discussion.rounds[own_round.position if saw_all_above else own_round.seen :]


def _citations_to_show(
    discussion: Discussion, rounds: Sequence[Round], with_context: bool
) -> list[Citation]:
    """List what the shown rounds cite. Open points go first, in case there is no room for all."""
    citations = []
    if rounds:
        for trail in discussion.open_trails:
            citations += trail_citations(trail, after_round=rounds[0].position - 1)
    if with_context and discussion.context:
        citations += citations_in(discussion, discussion.context)
    for round_ in rounds:
        citations += citations_in(discussion, round_)
    return citations
