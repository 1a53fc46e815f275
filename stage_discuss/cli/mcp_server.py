"""The MCP tools. None concludes, waives, signs as the user, or leaves the `.discuss/` folders."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from stage_discuss import __version__
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.text import shorten
from stage_discuss.operations import add, handoff, start
from stage_discuss.operations import lint as linting
from stage_discuss.operations.listing import survey
from stage_discuss.store import find, transaction
from stage_discuss.store.workspace import Workspace
from stage_discuss.views import findings, wording

P = ParamSpec("P")

_INSTRUCTIONS = (
    "Design discussions between models. To take a turn, call get_owed and then append_round. "
    "`discussion` is a path or a part of a topic; leave it empty for the only open one. "
    "Only the user settles a discussion."
)


def _path(discussion: str) -> Path:
    """Only a discussion that the repository's own `.discuss/` folders hold."""
    workspace = Workspace()
    known = find.discussions(workspace)
    named = {Path(os.path.abspath(base / discussion)) for base in (workspace.root, workspace.start)}
    matches = [found for found in known if found.path in named]
    matches = matches or (
        find.matching(discussion, known) if discussion else [f for f in known if f.is_open]
    )
    if len(matches) != 1:
        names = ", ".join(workspace.name(found.path) for found in matches or known) or "none yet"
        raise DiscussError(f"name one discussion in this repository's .discuss/ folders: {names}")
    return matches[0].path


def list_discussions() -> str:
    """List the repository's discussions, with their status and whose turn it is."""
    states, unreadable = survey()
    lines = [
        f"{s.name} [{s.discussion.header.status}] {s.discussion.header.title} — {wording.turn(s)}"
        for s in states
    ]
    return "\n".join(lines + unreadable) or "There is no discussion yet."


def start_discussion(
    topic: str, participants: list[str] | None = None, context: str = "", component: str = "."
) -> str:
    """Start a discussion and return its path. Each participant is "Name (host)".

    `component` is the folder that it is about, from the repository root.
    """
    root = Workspace().root
    folder = Path(os.path.realpath(root / component))
    is_hidden = folder.is_relative_to(root) and any(
        p[0] == "." for p in folder.relative_to(root).parts
    )
    if (
        not folder.is_relative_to(root)
        or is_hidden
        or not folder.is_dir()
        or Workspace.of(folder / "x").root != root
    ):
        raise DiscussError(f"{component!r} is no component of this repository; give a folder in it")
    return start.new(
        topic, participants=participants or (), context=context, folder=folder
    ).state.name


def list_points(discussion: str = "") -> str:
    """The index of a discussion: its question, and each point's standing and first words."""
    state = transaction.inspect(_path(discussion))
    whole = state.discussion
    points = [
        f"{t.point.id} [{wording.standing(t)}] {t.point.author}: {shorten(t.point.claim, 120)}"
        for t in state.trails.values()
    ]
    rounds = [f"R{round_.number} {round_.signer}" for round_ in whole.rounds]
    return "\n".join(
        filter(
            None,
            [
                f"# {whole.header.title}",
                whole.body(whole.context),
                *rounds,
                *points,
                wording.turn(state),
            ],
        )
    )


def read(what: str, discussion: str = "") -> str:
    """Read one round (`R2`), or one point with every response to it (`P3`)."""
    return wording.shown(transaction.inspect(_path(discussion)), what)


def get_owed(sign_as: str, discussion: str = "") -> str:
    """What you owe as "Name (host)": the rules, the rounds you have not seen, and a blank round."""
    return handoff.handoff(_path(discussion), to=[sign_as], new_only=True).prompts[0].text


def append_round(text: str, sign_as: str, discussion: str = "") -> str:
    """Append your round, in Markdown. A refused round changes nothing, and says what to mend."""
    added = add.add(_path(discussion), text, who=sign_as)
    verb = "Added" if added.outcome == "added" else "It is there already as"
    reference = f"{verb} Round {added.round.number} of {added.state.name}: {added.reading}."
    warnings = [f"Warning: {finding.problem}" for finding in added.findings]
    return "\n".join([reference, *added.remarks, *warnings, wording.turn(added.state)])


def lint(discussion: str = "") -> str:
    """Check one discussion against the protocol; with none named, all of them."""
    report = linting.lint([_path(discussion)] if discussion else [])
    return (
        "\n".join([*map(findings.as_text, report.findings), *report.unreadable]) or "No findings."
    )


def _reporting(tool: Callable[P, str]) -> Callable[P, str]:
    @functools.wraps(tool)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            return escape_controls(tool(*args, **kwargs))
        except (
            DiscussError,
            OSError,
            ValueError,
        ) as error:  # only a ToolError's message reaches the model
            repair = error.prompt if isinstance(error, Refused) else ""
            raise ToolError(escape_controls(repair or str(error))) from None

    return wrapper


def server() -> MCPServer:
    made = MCPServer(
        "discuss", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    readers: list[Callable[..., str]] = [list_discussions, list_points, read, lint]
    writers: list[Callable[..., str]] = [start_discussion, get_owed, append_round]
    for tool in readers + writers:
        hints = ToolAnnotations(
            read_only_hint=tool in readers, destructive_hint=False, open_world_hint=False
        )
        made.tool(annotations=hints, structured_output=False)(_reporting(tool))
    return made
