"""`handoff`: seal what is there, write a prompt for whoever is next, and record what it showed."""

import os
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import NamedTuple

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.review import enter_review
from stage_discuss.hints import command_line
from stage_discuss.prompts.build import short_prompt
from stage_discuss.prompts.inline import inline_prompt
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.prompts.schedule import schedule
from stage_discuss.protocol import edits
from stage_discuss.protocol.discussion import Discussion
from stage_discuss.protocol.participants import Participant, choose_model, near_duplicate
from stage_discuss.sealing import transaction
from stage_discuss.sealing.preconditions import require_open, require_valid_last_round
from stage_discuss.store import files, resources
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.history import SentPrompt, message_digest
from stage_discuss.store.resources import load_mode
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import FOLDER, Workspace, is_managed, locate

_SKILL_FOLDERS = ("skills", ".agents/skills", ".claude/skills")


class Handoff(NamedTuple):
    state: Snapshot
    prompts: Sequence[Prompt]
    remarks: Sequence[str]


class PromptOptions(NamedTuple):
    """How prompts are to be written, and what the history notes about their sending."""

    inline: bool = False
    new_only: bool = False
    blind: bool = False
    anonymous: bool = False
    recap: bool = False
    role: str | Mapping[Participant, str] | None = None
    mode: str | None = None
    afterwards: str = ""  # the last line of a short prompt
    from_wait: bool = False  # its reader fetched it themselves
    from_relay: bool = False
    # When a shared prompt is sent again: how many rounds there were when it was first sent.
    first_after: int | None = None
    agents: Mapping[Participant, str] | None = None  # their names, when `run` calls them
    confined: Container[Participant] = ()  # the agents that have no tools


def write_prompts(
    before: Snapshot,
    recipients: Sequence[Participant],
    options: PromptOptions,
    *,
    dry_run: bool = False,
) -> Handoff:
    """Seal the rounds, and write a prompt for each recipient. Call it inside a transaction."""
    require_open(before)
    change = enter_review(before)
    require_valid_last_round(before)
    snapshot = set_mode(before, options.mode)

    prompts = []
    events = []
    for who in recipients:
        sent = SentPrompt.for_next_round(snapshot.discussion, who)._replace(
            blind=options.blind or is_blind_opening(snapshot, who),
            anonymous=options.anonymous,
            shared=len(recipients) > 1 or options.first_after is not None,
            first_after=options.first_after,
            from_wait=options.from_wait or None,
            from_relay=options.from_relay or None,
            agent=(options.agents or {}).get(who),
            diff=change.digest if change else None,
        )
        role = options.role.get(who) if isinstance(options.role, Mapping) else options.role
        prompt = _prompt(snapshot, sent, role, options)
        prompts.append(prompt)
        sent = sent._replace(
            prompt=message_digest(prompt.text),
            role=role or snapshot.dealt_role(who),
            includes=sorted(prompt.includes) if prompt.inline else None,
            asks_end_line=f"{edits.END_LINE} {sent.round}" in prompt.text or None,
        )
        events.append(sent.event)

    if not dry_run:
        snapshot = transaction.save(before, snapshot, *events, seal=True)
    return Handoff(snapshot, prompts, list(_misspelling_warnings(snapshot.discussion, recipients)))


def renew_whole_prompt(snapshot: Snapshot, who: Participant, *, dry_run: bool) -> Prompt:
    """Write someone's prompt again with the whole discussion, as blind or anonymous as it was."""
    sent = snapshot.history.pending(snapshot.discussion).get(who)
    sent = sent or SentPrompt.for_next_round(snapshot.discussion, who)
    options = PromptOptions(
        inline=True,
        blind=sent.blind,
        anonymous=sent.anonymous,
        role=sent.role,
        from_relay=bool(sent.from_relay),
        first_after=sent.asked_after if sent.shared else None,
        agents={who: sent.agent} if sent.agent else None,
    )
    return write_prompts(snapshot, [who], options, dry_run=dry_run).prompts[0]


def _prompt(
    snapshot: Snapshot, sent: SentPrompt, role: str | None, options: PromptOptions
) -> Prompt:
    """Build the short prompt where it will do, and otherwise the inline one."""
    is_for_a_chat = options.inline or options.new_only or options.recap
    # The short prompt names the file, which shows everything and has one writer at a time.
    if is_for_a_chat or sent.blind or sent.anonymous or sent.shared:
        return inline_prompt(
            snapshot,
            sent,
            options.new_only,
            role,
            recap=options.recap,
            is_confined=sent.who in options.confined,
        )
    prompt = short_prompt(snapshot, sent, _skill_path(snapshot), role)
    if options.afterwards:
        return prompt._replace(text=f"{prompt.text}\n\n{options.afterwards}")
    return prompt


def _skill_path(snapshot: Snapshot) -> str:
    """Find the repository's SKILL.md, or else put a copy into `.discuss/`. Return its path."""
    workspace = snapshot.workspace
    for folder in _SKILL_FOLDERS:
        path = workspace.root / folder / "stage-discuss" / "SKILL.md"
        if path.is_file():
            return workspace.name(path)
    home = snapshot.path.parent if is_managed(snapshot.path) else workspace.root / FOLDER
    path = locate(home / "SKILL.md")
    if not os.path.lexists(path):
        files.write(path, resources.SKILL.read_bytes())
    return workspace.name(path)


def _misspelling_warnings(discussion: Discussion, people: Sequence[Participant]) -> Iterator[str]:
    for who in people:
        if who in discussion.participants:
            continue
        if twin := near_duplicate(who, discussion.participants):
            yield f"Warning: {who} is new, and looks like {twin}. If it is a typo, hand off again."


def set_mode(snapshot: Snapshot, name: str | None) -> Snapshot:
    """Set the mode from the next round on, since sealed rounds cannot gain its sections.

    Refuses a mode that needs attached files when the discussion has none.
    """
    discussion = snapshot.discussion
    if name and name != discussion.header.mode.name:
        value = load_mode(snapshot.settings, name).name
        if discussion.rounds:
            value += f" (from Round {discussion.next_round})"
        snapshot = snapshot.with_edits(edits.set_field(discussion, "mode", value))

    mode = snapshot.mode
    if mode.needs_references and not any(map(discussion.header.get, ("references", "review"))):
        raise Refused(
            f"{mode.name} mode needs attached files, and {snapshot.name} has none; "
            "start a discussion with `discuss new TOPIC --attach PATH`"
        )
    return snapshot


def is_blind_opening(snapshot: Snapshot, who: Participant) -> bool:
    """Tell whether `who` opens blind: the mode says so, and no model has answered another yet."""
    if not snapshot.mode.blind:
        return False
    rounds = [round_ for round_ in snapshot.discussion.rounds if not round_.signer.is_user]
    return not any(round_.responses or round_.signer == who for round_ in rounds)


def handoff(
    file: FileArgument = None,
    *,
    to: Sequence[str] = (),
    inline: bool = False,
    new_only: bool = False,
    blind: bool = False,
    anonymous: bool = False,
    recap: bool = False,
    role: str | Mapping[Participant, str] | None = None,
    mode: str | None = None,
    dry_run: bool = False,
) -> Handoff:
    """Seal the rounds, and write a prompt for each of `to`, or else for whoever's turn it is."""
    options = PromptOptions(inline, new_only, blind, anonymous, recap, role, mode)
    here = Workspace()
    path = find_discussion(file, here)

    def act(snapshot: Snapshot) -> Handoff:
        require_open(snapshot)
        enter_review(snapshot)
        require_valid_last_round(snapshot)
        return write_prompts(snapshot, _recipients(snapshot, to), options, dry_run=dry_run)

    if dry_run:
        return act(read_snapshot(path))
    return transaction.change(path, act, workspace=here.holding(path))


def _recipients(snapshot: Snapshot, to: Sequence[str]) -> list[Participant]:
    """Choose who gets a prompt: those named, or else whoever is next. Refuse on the user's turn."""
    discussion = snapshot.discussion
    if to:
        aliases = discussion.header.aliases
        named = [choose_model(name, discussion.participants) for name in to]
        return list(dict.fromkeys(aliases.get(who, who) for who in named))

    turn = schedule(snapshot).turn
    if turn is None:
        promote = command_line(snapshot, "promote")
        close = command_line(snapshot, "close")
        raise Refused(
            f"nobody owes an answer, so it is your turn. Run `{promote}` or `{close}`, "
            "or name someone with --to."
        )
    if turn.who is None or not turn.who.is_complete:
        name = turn.who.name if turn.who else "Name"
        raise DiscussError(f'nobody is listed to go next; name someone with --to "{name} (host)"')
    return [turn.who]
