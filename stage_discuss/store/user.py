"""The person at the keyboard."""

import re

from stage_discuss.errors import DiscussError
from stage_discuss.protocol.participants import USER_HOST, Participant, choose_participant
from stage_discuss.store import git
from stage_discuss.store.workspace import Workspace


def current_user(workspace: Workspace) -> Participant:
    """Git's user name, without the punctuation that a signature cannot have."""
    name = re.sub("[,，、=()（）]", " ", git.user_name(workspace.root))
    try:
        return choose_participant(f"{name} ({USER_HOST})")
    except DiscussError:
        return Participant("User", USER_HOST)
