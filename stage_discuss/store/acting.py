"""Who is at work: the user, or an agent that `run` started. This is no sandbox."""

import os
import re
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.protocol.append_only import fingerprint
from stage_discuss.protocol.participants import (
    USER_HOST,
    Participant,
    choose_participant,
    read_participant,
)
from stage_discuss.store import git
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace

_AGENT = "DISCUSS_AGENT"
_AGENTS_ROOT = "DISCUSS_AGENT_ROOT"  # elsewhere, as in a project's tests, it may do anything


def environment_for_agent(who: Participant, root: Path) -> dict[str, str]:
    return {_AGENT: str(who), _AGENTS_ROOT: str(root)}


def require_user(path: Path, action: str) -> None:
    if agent := _agent_at(path):
        raise Refused(
            f"only the user may {action}, and this is {agent} under `discuss run`. "
            "Reply with your round, and ask under `Questions for the user`.",
            cause="user",
        )


def require_own_rounds(before: Snapshot, after: Snapshot) -> None:
    """An agent may save no round but its own."""
    agent = _agent_at(before.path)
    if agent is None:
        return
    prompts = [sent for sent in before.history.sent_prompts if sent.who == agent]
    known_count = prompts[-1].after if prompts else 0
    for round_ in after.discussion.rounds[known_count:]:
        if round_.signer != agent and fingerprint(round_.text) not in before.history.pasted_rounds:
            raise Refused(
                f"Round {round_.number} is signed {round_.signer}, and this is {agent} under "
                "`discuss run`. Nothing was written; reply with your own round instead.",
                cause="user",
            )


def _agent_at(path: Path) -> Participant | None:
    root = os.environ.get(_AGENTS_ROOT)
    if root and path.is_relative_to(root):
        return read_participant(os.environ.get(_AGENT, ""))
    return None


def current_user(workspace: Workspace) -> Participant:
    """Git's user name, without the punctuation that a signature cannot have."""
    name = re.sub("[,，、=()（）]", " ", git.user_name(workspace.root))
    try:
        return choose_participant(f"{name} ({USER_HOST})")
    except DiscussError:
        return Participant("User", USER_HOST)
