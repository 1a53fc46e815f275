"""`handoff`: the prompt for those whom the user names, or else for whoever is next."""

from collections.abc import Mapping, Sequence

from stage_discuss.checks import transaction
from stage_discuss.checks.preconditions import require_open, require_valid_last_round
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.operations.handoff import Handoff, PromptOptions, write_prompts
from stage_discuss.protocol.participants import Participant, choose_model
from stage_discuss.sessions.schedule import schedule
from stage_discuss.store.commands import command_line
from stage_discuss.store.find import FileArgument, find_discussion
from stage_discuss.store.snapshot import Snapshot, read_snapshot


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
    path = find_discussion(file)

    def act(snapshot: Snapshot) -> Handoff:
        require_open(snapshot)
        require_valid_last_round(snapshot)
        return write_prompts(snapshot, _recipients(snapshot, to), options, dry_run=dry_run)

    return act(read_snapshot(path)) if dry_run else transaction.change(path, act)


def _recipients(snapshot: Snapshot, to: Sequence[str]) -> list[Participant]:
    """Who gets a prompt: those named, or else whoever is next. Refuses on the user's turn."""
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
