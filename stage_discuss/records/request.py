"""What the user asks of a promotion: the options of `promote`, checked."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.escaping import shell_word
from stage_discuss.markdown.text import normalize_newlines
from stage_discuss.store.workspace import Workspace

STATUSES = ("accepted", "proposed", "rejected")


@dataclass
class Request:
    """The options of `promote`. At a terminal, the user's answers are filled in."""

    decision: str = ""
    to: str | Path | None = None
    title: str = ""
    status: str = ""
    supersedes: Sequence[str] = ()
    amends: Sequence[str] = ()
    revise: Sequence[str] = ()
    work_item: str = ""
    principles: Sequence[str] = ()
    applies_to: Sequence[str] = ()
    transcript: bool | None = None
    # These become the user's round.
    uphold: Sequence[str] = ()
    reject: Sequence[str] = ()
    reasons: Mapping[int, str] = field(default_factory=dict)  # for rulings, by point
    answer: str = ""


def validate(request: Request, workspace: Workspace) -> Request:
    """Refuse options that are invalid or contradict each other, and fill in the settings."""
    if request.status not in ("", *STATUSES):
        raise DiscussError(f"the status must be one of: {', '.join(STATUSES)}")
    if request.supersedes and request.status not in ("", "accepted"):
        raise DiscussError(
            f"a {request.status} record cannot supersede another; "
            "leave out --supersedes or --status"
        )
    if request.amends and request.status == "rejected":
        raise DiscussError("a rejected record cannot amend another; leave out --amends or --status")
    transcript = request.transcript
    if transcript is None:
        transcript = workspace.settings.table("promote").get("transcript", False)
    return replace(
        request,
        decision=normalize_newlines(request.decision).strip(),
        applies_to=[_from_root(workspace, pattern) for pattern in request.applies_to],
        transcript=transcript,
    )


def _from_root(workspace: Workspace, pattern: str) -> str:
    """Rewrite a path or a glob so that it starts at the root. A folder gets a closing slash."""
    path = Path(os.path.abspath(pattern))
    if not path.exists() and (workspace.root / pattern).exists():
        path = Path(os.path.normpath(workspace.root / pattern))
    if not pattern.strip() or not path.is_relative_to(workspace.root):
        raise DiscussError(f"--applies-to {pattern}: give a path or a glob inside the repository")
    return workspace.name(path) + ("/" if path.is_dir() else "")


def as_options(request: Request) -> list[str]:
    """Spell a request as command-line options, for a hint. An answer or a reason has no option."""
    options = []
    for name, value in asdict(replace(request, answer="", reasons={})).items():
        flag = "principle" if name == "principles" else name.replace("_", "-")
        if isinstance(value, bool):
            options.append(f"--{flag}" if value else f"--no-{flag}")
        elif isinstance(value, list | tuple):
            options += [f"--{flag} {shell_word(item)}" for item in value]
        elif value:
            options.append(f"--{flag} {shell_word(str(value))}")
    return options
