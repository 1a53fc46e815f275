"""The prompts that go to a model: short, inline, and the one that asks for a repair."""

import datetime
from collections.abc import Sequence
from typing import NamedTuple

from stage_discuss.evidence import excerpts as evidence
from stage_discuss.evidence import references
from stage_discuss.markdown.escaping import as_code_block, escape_controls
from stage_discuss.markdown.text import join_lines
from stage_discuss.prompts.anonymous import anonymised, masks
from stage_discuss.protocol import turns
from stage_discuss.protocol.citations import Citation, citations_in
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.model import Round, RoundHeading
from stage_discuss.protocol.participants import Participant
from stage_discuss.rules.registry import Finding
from stage_discuss.store import resources
from stage_discuss.store.history.replay import Ticket
from stage_discuss.store.state import State

# How each bundled prompt begins, so that one pasted back by mistake is known.
OPENINGS = (
    "Follow the procedure in ",
    "You are taking part in a written design discussion.",
    "Your round needs mending ",
)
WARN_ABOVE = 40_000  # characters
_NEED_WHOLE_ROUND = ("unknown-point", "hidden-round", "signature", "round-number", "empty-round")


class Prompt(NamedTuple):
    who: Participant
    text: str
    includes: Sequence[str] = ()  # the files and lines in it
    warnings: Sequence[str] = ()
    inline: bool = False


def all_masks(
    discussion: Discussion, who: Participant | None = None
) -> dict[Participant, Participant]:
    """Letters by the header's order; an alias shares its participant's."""
    masked = masks(list(dict.fromkeys([*discussion.participants, *filter(None, [who])])))
    aliases = discussion.header.aliases
    return {alias: masked[real] for alias, real in aliases.items() if real in masked} | masked


def _task(state: State, ticket: Ticket, role: str | None) -> dict[str, object]:
    discussion, who = state.discussion, ticket.who
    owed = turns.owed_points(discussion, who, ticket.seen)
    signer = all_masks(discussion, who)[who] if ticket.anonymous else who
    people = list(dict.fromkeys([*discussion.participants, who]))
    roles = state.mode.roles
    role = role or (roles[people.index(who) % len(roles)] if roles else None)
    return {
        "who": signer,
        "number": ticket.round,
        "today": datetime.date.today(),
        "heading": RoundHeading(ticket.round, signer, datetime.date.today()),
        "owed": owed,
        "own": {number: None for number in owed if discussion.points[number].author == who},
        "next_id": ticket.next_id,
        "is_opening": ticket.blind or not discussion.points,
        "is_later": not ticket.blind and discussion.last_round_of(who) is not None,
        "sections": state.mode.sections,
        "mode": state.mode,
        "role": resources.role(state.settings, role) if role else None,
    }


def ticket_for(state: State, who: Participant) -> Ticket:
    discussion = state.discussion
    return Ticket(who, discussion.next_round, len(discussion.rounds), discussion.next_id)


def blank_round(state: State, who: Participant, date: datetime.date | None = None) -> str:
    task = _task(state, ticket_for(state, who), None)
    task["heading"] = RoundHeading(state.discussion.next_round, who, date or datetime.date.today())
    return resources.render(state.settings, "round.md", **task)


def short(state: State, ticket: Ticket, skill: str, role: str | None = None) -> Prompt:
    """For an agent that has the repository."""
    bundle = state.discussion.header.get("references") if _frozen(state) else ""
    home = state.workspace.name(state.path.parent / references.FOLDER / bundle) if bundle else ""
    values = _task(state, ticket, role) | {"skill": skill, "path": state.name, "bundle": home}
    values["has_blank"] = state.discussion.blank is not None
    return Prompt(
        ticket.who, escape_controls(resources.render(state.settings, "prompts/short.md", **values))
    )


def _frozen(state: State) -> list[references.Reference]:
    bundle = state.discussion.header.get("references")
    return references.load(state.path.parent, bundle) if bundle else []


def inline(state: State, ticket: Ticket, new_only: bool = False, role: str | None = None) -> Prompt:
    """For a chat that has nothing."""
    discussion = state.discussion
    own = discussion.last_round_of(ticket.who) if new_only and not ticket.blind else None
    text, citations = _shown(state, ticket, own)
    if ticket.anonymous:
        text = anonymised(text, all_masks(discussion, ticket.who))
    frozen = _frozen(state)
    attached = [] if own else evidence.frozen(frozen)
    excerpts, omitted = evidence.excerpts(state, citations, frozen)
    task = _task(state, ticket, role)
    prompt = resources.render(
        state.settings,
        "prompts/inline.md",
        **task,
        is_blind=ticket.blind,
        is_partial=own is not None,
        discussion=as_code_block(text, "markdown"),
        references=attached,
        excerpts=excerpts,
        omitted=omitted,
        blank=as_code_block(resources.render(state.settings, "round.md", **task), "markdown"),
    )
    parts = [evidence.Excerpt("the discussion", text), *attached, *excerpts]
    warnings = [
        f"{part.title} holds what looks like a key or token; read the prompt before you send it"
        for part in parts
        if evidence.has_secret(part.text)
    ]
    if omitted:
        warnings.append(f"cited, but too long to include: {', '.join(omitted)}")
    if ticket.blind and discussion.rounds and not (discussion.context or frozen):
        warnings.append("the discussion has no Context section, so this prompt has only its title")
    if new_only and not own and not ticket.blind:
        warnings.append(f"{ticket.who} has no round yet, so this is the whole discussion")
    return Prompt(
        ticket.who, escape_controls(prompt), [part.title for part in parts[1:]], warnings, True
    )


def _shown(state: State, ticket: Ticket, own: Round | None) -> tuple[str, list[Citation]]:
    """The text that a participant gets, and its citations, those of open points first."""
    discussion = state.discussion
    context = discussion.context
    background = citations_in(discussion, context) if context and not own else []
    if ticket.blind:
        question = discussion.source(context) if context else ""
        return join_lines([f"# {discussion.header.title}", "", question]), background
    # Their own last round is shown too when others came before it: its numbers may have moved.
    start = (own.position if own.seen == own.position - 1 else own.seen) if own else 0
    rounds = discussion.rounds[start:]
    urgent = [c for t in state.open_trails for at, c in evidence.trail_citations(t) if at > start]
    citations = urgent + background + [c for round_ in rounds for c in state.citations(round_)]
    if own:
        return "\n\n".join(map(discussion.source, rounds)) or "Nothing was added.", citations
    return join_lines(
        discussion.lines[: discussion.blank.start if discussion.blank else None]
    ), citations


def repair(
    state: State, heading: RoundHeading, faults: Sequence[Finding | str], *, in_file: bool = False
) -> str:
    """Ask the writer of a round to mend it. A plain string is a fault of the whole reply."""
    findings = [fault for fault in faults if isinstance(fault, Finding)]
    whole = len(findings) < len(faults) or any(f.rule in _NEED_WHOLE_ROUND for f in findings)
    text = resources.render(
        state.settings,
        "prompts/repair.md",
        faults=[fault.message if isinstance(fault, Finding) else fault for fault in faults],
        heading=heading,
        number=heading.number,
        path=state.name if in_file else "",
        lines_will_do=not whole,
    )
    return escape_controls(text)
