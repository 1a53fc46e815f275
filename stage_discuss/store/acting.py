"""Who is at work: the user, or an agent that `run` started, and what that agent may not do.

This is no sandbox.
"""

import os
import re
from pathlib import Path

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.protocol.participants import (
    USER_HOST,
    Participant,
    choose_participant,
    read_participant,
)
from stage_discuss.sealing.baseline import fingerprint
from stage_discuss.store import git
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace

_AGENT_VARIABLE = "DISCUSS_AGENT"
# The agent is restricted only below this root. Elsewhere, as in a project's tests, it is not.
_ROOT_VARIABLE = "DISCUSS_AGENT_ROOT"


def current_user(workspace: Workspace) -> Participant:
    """Name the user as git does, without the punctuation that a signature cannot have."""
    name = re.sub("[,，、=()（）]", " ", git.user_name(workspace.root))
    try:
        return choose_participant(f"{name} ({USER_HOST})")
    except DiscussError:
        return Participant("User", USER_HOST)


def environment_for_agent(who: Participant, root: Path) -> dict[str, str]:
    """Make the environment variables that mark a process as this agent, at work below `root`."""
    return {_AGENT_VARIABLE: str(who), _ROOT_VARIABLE: str(root)}


def require_user(path: Path, action: str) -> None:
    """Refuse an agent something that only the user may do."""
    if agent := _agent_at(path):
        raise Refused(
            f"only the user may {action}, and this is {agent} under `discuss run`. "
            "Reply with your round, and ask under `Questions for the user`.",
            cause="user",
        )


def require_own_rounds(before: Snapshot, after: Snapshot) -> None:
    """Refuse an agent's save if it adds someone else's round that did not come through `add`."""
    agent = _agent_at(before.path)
    if agent is None:
        return
    prompts = [sent for sent in before.history.sent_prompts if sent.who == agent]
    known_count = prompts[-1].after if prompts else 0
    for round_ in after.discussion.rounds[known_count:]:
        if round_.signer != agent and fingerprint(round_.text) not in before.history.added:
            raise Refused(
                f"Round {round_.number} is signed {round_.signer}, and this is {agent} under "
                "`discuss run`. Nothing was written; reply with your own round instead.",
                cause="user",
            )


def _agent_at(path: Path) -> Participant | None:
    """Return the agent that this process runs as, if the path is below its root."""
    root = os.environ.get(_ROOT_VARIABLE)
    if root and path.is_relative_to(root):
        return read_participant(os.environ.get(_AGENT_VARIABLE, ""))
    return None
