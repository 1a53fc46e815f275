"""The short and the inline prompt for a round, the blank round, and warnings about secrets.

Users may override the templates, so the names of their variables must not change.
"""

import datetime
import re
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.evidence.excerpts import (
    Excerpt,
    live_excerpts,
    whole_references,
)
from stage_discuss.evidence.facts import evidence_facts
from stage_discuss.evidence.locating import Locator, trail_citations
from stage_discuss.evidence.references import bundle_folder, references_of
from stage_discuss.markdown.escaping import as_code_block, escape_controls
from stage_discuss.markdown.text import join_lines
from stage_discuss.prompts.anonymous import anonymised, masks_for
from stage_discuss.prompts.earlier import earlier_decisions, record_before_reopening
from stage_discuss.protocol.citations import Citation, citations_in
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round, RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.questions import unanswered_message
from stage_discuss.protocol.to_decide import own_points_closed_since
from stage_discuss.protocol.turns import owed_points
from stage_discuss.store import resources
from stage_discuss.store.history.events import SentPrompt
from stage_discuss.store.history.recording import planned_prompt
from stage_discuss.store.modes import Role, load_role
from stage_discuss.store.snapshot import Snapshot

_MOST_FACTS = 20  # those about the newest points

_SECRET_PATTERNS = (
    r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY",
    r"\b(?:AKIA|ASIA)[0-9A-Z]{16}",  # AWS
    r"\bgh[pousr]_\w{20}|\bgithub_pat_\w{20}",  # GitHub
    r"\bglpat-[\w-]{16}",  # GitLab
    r"\b[sr]k[-_](?=[\w-]{0,60}\d)[\w-]{20}",  # many APIs
    r"\bxox[abprs]-[\w-]{10}",  # Slack
    r"\bAIza[\w-]{30}",  # Google
    r"\bhf_[A-Za-z]{30}",  # Hugging Face
    r"\beyJ[\w-]{10,200}\.eyJ",  # a JSON Web Token
    r"://[\w.-]{1,60}:[^\s/@]{6,100}@",  # a password in a URL
    # A long value with a digit, under a telling name.
    r"(?i:api.?key|secret|token|passw(?:or)?d|bearer)\w{0,20}[\"']?\s?[:= ]\s?[\"']?"
    r"(?=[\w/+-]{0,60}\d)[A-Za-z0-9/+_-]{20}",
)
_SHOWN_OF_A_SECRET = 6  # characters; enough to search for, and too few to give it away


class Prompt(NamedTuple):
    """A prompt's text, with what to tell the user before it is sent."""

    who: Participant
    text: str
    includes: Sequence[str] = ()  # the files and lines in it
    warnings: Sequence[str] = ()
    inline: bool = False
    includes_the_same: bool = False  # as the inline prompt before it


class _Shown(NamedTuple):
    """The part of a discussion that a prompt carries, and what that cites."""

    text: str
    citations: list[Citation]


def short_prompt(snapshot: Snapshot, sent: SentPrompt, skill: str, role: str | None) -> Prompt:
    """Build the prompt for an agent that has the repository, and so can read the file itself."""
    bundle = ""
    if references_of(snapshot):
        bundle_id = snapshot.discussion.header.get("references")
        bundle = snapshot.workspace.name(bundle_folder(snapshot.path.parent, bundle_id))
    text = resources.render(
        snapshot.settings,
        "prompts/short.md",
        **_task_values(snapshot, sent, role),
        **_background(snapshot, sent),
        skill=skill,
        path=snapshot.name,
        bundle=bundle,
        earlier_record=record_before_reopening(snapshot),
        has_blank=snapshot.discussion.blank is not None,
    )
    return Prompt(sent.who, escape_controls(text))


def inline_prompt(
    snapshot: Snapshot, sent: SentPrompt, new_only: bool, role: str | None, *, recap: bool = False
) -> Prompt:
    """Build the prompt for a chat that has nothing else, or with `recap` only its conversation.

    With `new_only`, it leaves out the rounds that the participant already knows.
    """
    discussion = snapshot.discussion
    own_round = None
    if sent.blind:
        shown = _question_only(discussion)
    elif new_only and (own_round := discussion.last_round_of(sent.who)):
        shown = _rounds_since(discussion, own_round)
    else:
        shown = _whole_discussion(discussion)
    shown_text = shown.text
    if sent.anonymous:
        shown_text = anonymised(shown_text, masks_for(discussion, sent.who))

    earlier_record = None if sent.blind else record_before_reopening(snapshot)
    if earlier_record and sent.anonymous:
        masks = masks_for(discussion, sent.who)
        earlier_record = earlier_record._replace(text=anonymised(earlier_record.text, masks))

    references = references_of(snapshot)
    to_attach = [each for each in references if not own_round or f"`{each}`" in shown.text]
    attached = whole_references(to_attach)
    excerpts = live_excerpts(Locator(snapshot), shown.citations, references)
    values = _task_values(snapshot, sent, role) | _background(snapshot, sent)
    blank = resources.render(snapshot.settings, "round.md", **values)
    text = resources.render(
        snapshot.settings,
        "prompts/recap.md" if recap else "prompts/inline.md",
        **values,
        is_blind=sent.blind,
        is_partial=own_round is not None,
        discussion=as_code_block(shown_text, "markdown"),
        earlier_record=earlier_record,
        references=attached,
        excerpts=excerpts.included,
        omitted=excerpts.too_long,
        left_out=list(dict.fromkeys(excerpts.left_out)),
        blank=as_code_block(blank, "markdown"),
    )

    included = [*filter(None, [earlier_record]), *attached, *excerpts.included]
    warnings = secret_warnings([Excerpt("the discussion", shown_text), *included])
    if excerpts.too_long:
        warnings.append(f"cited, but too long to include: {', '.join(excerpts.too_long)}")
    if sent.blind and discussion.rounds and not discussion.context and not references:
        warnings.append("the discussion has no Context section, so this prompt has only its title")
    if new_only and not sent.blind and own_round is None:
        warnings.append(f"{sent.who} has no round yet, so this is the whole discussion")
    titles = [excerpt.title for excerpt in included]
    return Prompt(sent.who, escape_controls(text), titles, warnings, inline=True)


def blank_round(snapshot: Snapshot, who: Participant, date: datetime.date | None = None) -> str:
    """The next round as a form for someone to fill in, to be written into the file."""
    values = _task_values(snapshot, planned_prompt(snapshot.discussion, who), role=None)
    if date:
        values["heading"] = RoundHeading(snapshot.discussion.next_round, who, date)
    text = resources.render(snapshot.settings, "round.md", **values)
    text = re.sub(r"(?m)^(#+ .*\n)(?=.)", r"\1\n", text)  # as every formatter wants it
    # In a file, a linter would take a placeholder for HTML, and a formatter would escape it.
    return re.sub(r"(?<![\\`])<(?=[a-z][^<>]*[ ,:][^<>]*>)", r"\\<", text)


def _task_values(snapshot: Snapshot, sent: SentPrompt, role: str | None) -> dict[str, object]:
    """What the templates say about the round that is asked for."""
    discussion = snapshot.discussion
    signer = sent.who
    if sent.anonymous:
        signer = masks_for(discussion, sent.who)[sent.who]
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


def _background(snapshot: Snapshot, sent: SentPrompt) -> dict[str, object]:
    """What the tool knows that the discussion does not say. A blind prompt reveals no round."""
    if sent.blind:
        return {"facts": [], "decisions": earlier_decisions(snapshot)}
    facts = [fact for each in evidence_facts(snapshot).values() for fact in each]
    return {
        "facts": facts[-_MOST_FACTS:],
        "decisions": earlier_decisions(snapshot, all_citations(snapshot.discussion)),
    }


def all_citations(discussion: Discussion) -> list[Citation]:
    """What all the points and their responses cite."""
    return [citation for trail in discussion.trails.values() for citation in trail_citations(trail)]


def _question_only(discussion: Discussion) -> _Shown:
    lines = [f"# {discussion.header.title}"]
    if discussion.context:
        lines += ["", discussion.source(discussion.context)]
    return _Shown(join_lines(lines), _context_citations(discussion))


def _whole_discussion(discussion: Discussion) -> _Shown:
    end = discussion.blank.start if discussion.blank else len(discussion.lines)
    citations = _open_point_citations(discussion, after_round=0)
    citations += _context_citations(discussion)
    for round_ in discussion.rounds:
        citations += citations_in(discussion, round_)
    return _Shown(join_lines(discussion.lines[:end]), citations)


def _rounds_since(discussion: Discussion, own_round: Round) -> _Shown:
    """The rounds that are new to the writer of `own_round`."""
    # When unseen rounds came before it, their own round is shown too, as its IDs may have moved.
    saw_all_above = own_round.seen == own_round.position - 1
    known_count = own_round.position if saw_all_above else own_round.seen
    rounds = discussion.rounds[known_count:]
    citations = _open_point_citations(discussion, after_round=known_count)
    for round_ in rounds:
        citations += citations_in(discussion, round_)
    text = "\n\n".join(round_.text for round_ in rounds)
    return _Shown(text or "Nothing was added.", citations)


def _open_point_citations(discussion: Discussion, after_round: int) -> list[Citation]:
    """What the open points cite. These go first, in case there is no room for every citation."""
    trails = discussion.open_trails
    return [citation for trail in trails for citation in trail_citations(trail, after_round)]


def _context_citations(discussion: Discussion) -> list[Citation]:
    return citations_in(discussion, discussion.context) if discussion.context else []


def secret_warnings(parts: Sequence[Excerpt]) -> list[str]:
    """A warning for each part of a prompt that seems to hold a key or a token."""
    return [
        f"{part.title} holds what looks like a key or token, at “{start}…”; "
        "read the prompt before you send it"
        for part in parts
        if (start := _start_of_secret(part.text))
    ]


def _start_of_secret(text: str) -> str:
    """How the first likely secret begins; empty when there is none."""
    matches = filter(None, (re.search(pattern, text) for pattern in _SECRET_PATTERNS))
    first = min(matches, key=re.Match.start, default=None)
    return first[0][:_SHOWN_OF_A_SECRET] if first else ""
