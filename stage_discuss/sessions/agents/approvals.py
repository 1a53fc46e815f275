"""Which of a repository's commands the user has approved. The list is kept outside it."""

from collections.abc import Sequence
from pathlib import Path

from stage_discuss.markdown.text import digest
from stage_discuss.sessions.agents.config import Agent, with_fallbacks
from stage_discuss.store import files
from stage_discuss.store.settings import user_folder

_FILE_NAME = "approved-commands"


def unapproved(root: Path, agents: Sequence[Agent]) -> list[Agent]:
    """Those whose command comes from the repository, and is new to this user in this place."""
    approved = (files.read_if_exists(user_folder() / _FILE_NAME) or b"").split()
    return [
        agent
        for agent in with_fallbacks(agents)
        if agent.from_repository and _approval(root, agent).encode() not in approved
    ]


def approve(root: Path, agents: Sequence[Agent]) -> None:
    lines = "\n".join(_approval(root, agent) for agent in agents)
    files.append_lines(user_folder() / _FILE_NAME, lines)


def _approval(root: Path, agent: Agent) -> str:
    return digest(repr((str(root), agent.command)))
