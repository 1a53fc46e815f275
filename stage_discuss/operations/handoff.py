"""Handing a discussion on: seal what is there, write the prompts, note what each one showed."""

import os
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.preconditions import require_open, require_sound
from stage_discuss.prompts import build as prompts
from stage_discuss.protocol import edits
from stage_discuss.protocol.participants import Participant, choose_model, near_duplicate
from stage_discuss.replies.reply import reply_digest
from stage_discuss.store import files, find, resources, transaction
from stage_discuss.store.state import State
from stage_discuss.store.workspace import FOLDER, is_managed, locate

SKILL_FOLDERS = ("skills", ".agents/skills", ".claude/skills")


class Handoff(NamedTuple):
    state: State
    prompts: Sequence[prompts.Prompt]
    remarks: Sequence[str]


def handoff(
    file: find.FileArgument = None,
    *,
    to: Sequence[str] = (),
    inline: bool = False,
    new_only: bool = False,
    blind: bool = False,
    anonymous: bool = False,
    role: str | Mapping[Participant, str] | None = None,
    mode: str | None = None,
    dry_run: bool = False,
) -> Handoff:
    """The prompt for each of `to`, or else for whoever's turn it is."""

    def act(state: State) -> Handoff:
        require_open(state)
        require_sound(state)
        moded = with_mode(state, mode)
        people = _recipients(moded, to)
        made, tickets = [], []
        for who in people:
            is_blind = blind or is_blind_opening(moded, who)
            ticket = prompts.ticket_for(moded, who)._replace(
                blind=is_blind, anonymous=anonymous, shared=len(people) > 1
            )
            own_role = role.get(who) if isinstance(role, Mapping) else role
            # The short prompt names the file, which shows everything and takes one writer.
            if inline or new_only or is_blind or anonymous or ticket.shared:
                made.append(prompts.inline(moded, ticket, new_only, own_role))
            else:
                made.append(prompts.short(moded, ticket, _skill(state), own_role))
            tickets.append(ticket._replace(prompt=reply_digest(made[-1].text)))
        if not dry_run:
            moded = transaction.save(state, moded, *(t.event() for t in tickets), seal=True)
        return Handoff(moded, made, _remarks(moded, people))

    path = find.find(file)
    return act(transaction.read(path)) if dry_run else transaction.change(path, act)


def with_mode(state: State, name: str | None) -> State:
    """Set the mode from the next round on: sealed rounds cannot gain its sections."""
    discussion = state.discussion
    if name and name != discussion.header.mode[0]:
        resources.mode(state.settings, name)
        since = f" (from Round {discussion.next_round})" if discussion.rounds else ""
        state = state.edited(edits.set_field(discussion, "mode", name + since))
    if state.mode.needs_references and not discussion.header.get("references"):
        raise Refused(
            f"{state.mode.name} mode judges frozen files, and {state.name} has none; "
            "start one with `discuss new TOPIC --attach PATH`"
        )
    return state


def is_blind_opening(state: State, who: Participant) -> bool:
    """Whether the mode opens blind, and nobody has begun to answer the others."""
    rounds = [round_ for round_ in state.discussion.rounds if not round_.signer.is_user]
    has_begun = any(round_.responses or round_.signer == who for round_ in rounds)
    return state.mode.blind and not has_begun


def _recipients(state: State, to: Sequence[str]) -> list[Participant]:
    discussion, turn = state.discussion, state.turn
    if to:
        people = (choose_model(name, discussion.participants) for name in to)
        return list(dict.fromkeys(discussion.header.aliases.get(who, who) for who in people))
    if turn is None:
        raise Refused(
            f"nobody owes an answer, so it is your turn: `{state.command('promote')}`, "
            f"`{state.command('close')}`, or hand off again by name with --to"
        )
    if turn.who is None or not turn.who.is_complete:
        name = turn.who.name if turn.who else "Name"
        raise DiscussError(f'nobody is listed to go next; say who with --to "{name} (host)"')
    return [turn.who]


def _remarks(state: State, people: Sequence[Participant]) -> list[str]:
    listed = state.discussion.participants
    return [
        f"Warning: {who} is new here, and nearly {twin}. If you meant them, hand off again."
        for who in people
        if who not in listed and (twin := near_duplicate(who, listed))
    ]


def _skill(state: State) -> str:
    """The path of a SKILL.md that exists: the repository's, or else a copy in `.discuss/`."""
    workspace = state.workspace
    for folder in SKILL_FOLDERS:
        if (path := workspace.root / folder / "stage-discuss" / "SKILL.md").is_file():
            return workspace.name(path)
    home = state.path.parent if is_managed(state.path) else workspace.root / FOLDER
    path = locate(home / "SKILL.md")
    if not os.path.lexists(path):
        files.write(path, resources.SKILL.read_bytes())
    return workspace.name(path)
