"""The MCP tools. None of them settles, waives, signs as the user, or leaves `.discuss/`."""

import functools
import os
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import ParamSpec

from anyio.from_thread import check_cancelled
from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from stage_discuss import __version__
from stage_discuss.actions.start import new
from stage_discuss.agents.wait import next_timeout
from stage_discuss.agents.wait import wait as wait_for_turn
from stage_discuss.checks import run as linter
from stage_discuss.errors import DiscussError, Refused, take_notices
from stage_discuss.evidence.secrets import mask_secrets
from stage_discuss.evidence.view import View
from stage_discuss.markdown.escaping import escape_controls
from stage_discuss.markdown.lists import join_prose
from stage_discuss.markdown.text import shorten
from stage_discuss.prompts.handoff import handoff
from stage_discuss.records.shown import open_view
from stage_discuss.records.why import look_up
from stage_discuss.replies.add import add
from stage_discuss.sealing import transaction
from stage_discuss.store.find import all_discussions, find_open_or_latest, matching_topic
from stage_discuss.store.snapshot import Snapshot
from stage_discuss.store.workspace import Workspace
from stage_discuss.views import findings, listing, wording
from stage_discuss.views.terminal import show, why_text
from stage_discuss.views.to_decide import FOR_AN_AGENT, closing_lines

P = ParamSpec("P")

_INSTRUCTIONS = (
    "Design discussions between models. To take a turn, call get_owed and then append_round. "
    "To take turns with another agent, call wait before each. "
    "`discussion` is a path or a part of a topic; leave it empty for the only open one. "
    "Only the user settles a discussion."
)
_LONGEST_WAIT = 45.0  # seconds; a client may give a call up after 60
_AFTER_A_TURN = "If you cannot edit the file, use get_owed and append_round. Then call wait again."


_view: ContextVar[View] = ContextVar("view")  # that of the call under way


def make_server(*, has_project: bool = True) -> MCPServer:
    """Build the server. Without `has_project`, each tool only says how to name the project."""
    server = MCPServer(
        "discuss", instructions=_INSTRUCTIONS, version=__version__, log_level="WARNING"
    )
    readers: list[Callable[..., str]] = [list_discussions, list_points, read, lint, why]
    writers: list[Callable[..., str]] = [start_discussion, get_owed, append_round, wait]
    for tool in readers + writers:
        hints = ToolAnnotations(
            read_only_hint=tool in readers, destructive_hint=False, open_world_hint=False
        )
        server.tool(annotations=hints, structured_output=False)(_as_tool(tool, has_project))
    return server


def _as_tool(tool: Callable[P, str], has_project: bool) -> Callable[P, str]:
    """Mask what a tool returns. An error becomes a `ToolError`, whose message the model sees."""

    @functools.wraps(tool)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> str:
        if not has_project:
            raise ToolError(
                f"This server was started in {escape_controls(os.getcwd())}, which is no project. "
                "Ask the user to pass `--root /path/to/project` after `discuss mcp` in this "
                "client's settings."
            )
        try:
            view = open_view(Workspace())
            _view.set(view)
            text = "\n".join([tool(*args, **kwargs), *take_notices()])
            text = view.masker.mask_again(text, "this answer")
        except (DiscussError, OSError, ValueError) as error:
            prompt = error.prompt if isinstance(error, Refused) else ""
            raise ToolError(escape_controls(mask_secrets(prompt or str(error)).text)) from None
        warnings = (f"Tell the user: {warning}." for warning in view.warnings)
        return escape_controls("\n".join([text, *warnings]))

    return wrapper


def list_discussions() -> str:
    """List the repository's discussions, with their status and whose turn it is."""
    snapshots, unreadable = listing.list_discussions()
    lines = []
    for snapshot in snapshots:
        header = snapshot.discussion.header
        turn = wording.where_it_stands(snapshot)
        lines.append(f"{snapshot.name} [{header.status}] {header.title} — {turn}")
    return "\n".join(lines + unreadable) or "There is no discussion yet."


def start_discussion(
    topic: str, participants: list[str] | None = None, context: str = "", component: str = "."
) -> str:
    """Start a discussion and return its path. Each participant is "Name (host)".

    `component` is the folder that it is about, from the repository root.
    """
    root = Workspace().root
    folder = Path(os.path.realpath(root / component))
    if not _is_component(folder, root):
        raise DiscussError(f"{component!r} is not a visible folder of this repository; give one")
    return new(topic, participants=participants or (), context=context, folder=folder).state.name


def list_points(discussion: str = "") -> str:
    """The index of a discussion: its question, and each point's standing and first words."""
    snapshot = _masked(transaction.read_and_record(_find(discussion)))
    parsed = snapshot.discussion
    lines = [f"# {parsed.header.title}"]
    if context := parsed.body(parsed.context):
        lines.append(context)
    lines += [f"R{round_.number} {round_.signer}" for round_ in parsed.rounds]
    for trail in parsed.trails.values():
        point = trail.point
        claim = shorten(join_prose(point.claim), 120)
        lines.append(f"{point.id} [{wording.standing(trail)}] {point.author}: {claim}")
    if to_decide := wording.to_decide_in_brief(parsed):
        lines.append(f"For the user to decide: {to_decide}.")
    lines.append(wording.where_it_stands(snapshot))
    return "\n".join(lines)


def read(what: str, discussion: str = "") -> str:
    """Read one round (`R2`), or one point with every response to it (`P3`)."""
    return show(_masked(transaction.read_and_record(_find(discussion))), what)


def get_owed(sign_as: str, discussion: str = "") -> str:
    """What you owe as "Name (host)": the rules, the rounds you have not seen, and a blank round."""
    (prompt,) = handoff(_find(discussion), to=[sign_as], new_only=True).prompts
    return "\n".join([prompt.text, *(f"Tell the user: {warning}." for warning in prompt.warnings)])


def append_round(text: str, sign_as: str, discussion: str = "") -> str:
    """Append your round, in Markdown. A refused round changes nothing, and says what to fix."""
    added = add(_find(discussion), text, who=sign_as, is_whole=True)
    outcome = "Added" if added.outcome == "added" else "It is already there as"
    lines = [
        f"{outcome} Round {added.round.number} of {added.state.name}: {added.reading}.",
        *added.remarks,
        *(f"Warning: {finding.problem}" for finding in added.findings),
        wording.where_it_stands(added.state),
    ]
    return "\n".join(lines)


def wait(sign_as: str, discussion: str = "", timeout: float = _LONGEST_WAIT) -> str:
    """Hand on your round, and wait up to 45 seconds for your next turn.

    It gives a prompt to follow, or begins "Not yet" (call it again) or "Stop" (tell the user).
    """
    path = _find(discussion, ended_ok=True)
    seconds = min(_LONGEST_WAIT, timeout)
    waited = wait_for_turn(
        path,
        who=sign_as,
        timeout=seconds,
        afterwards=_AFTER_A_TURN,
        check_cancelled=check_cancelled,
    )
    again = f"timeout={next_timeout(timeout):g}"
    lines = [waited.prompt or wording.after_waiting(waited, again), *waited.remarks]
    if waited.outcome == "stop":
        lines += closing_lines(_masked(waited.state), FOR_AN_AGENT)
    return "\n".join(lines)


def lint(discussion: str = "") -> str:
    """Check one discussion against the protocol; with none named, all of them."""
    report = linter.lint([_find(discussion)] if discussion else [])
    lines = [*map(findings.as_text, report.findings), *report.unreadable]
    return "\n".join(lines) or "No findings."


def why(paths: list[str] | None = None, search: str = "") -> str:
    """The recorded decisions on some files or folders, from the root. Ask before you propose."""
    root = Workspace().root
    wanted = [root / path for path in paths or ()]
    answer = look_up(wanted, staged=False, search=search, stale=False, view=_view.get())
    return why_text(answer.data) or "No recorded decision fits."


def _masked(snapshot: Snapshot) -> Snapshot:
    """Mask a discussion before its text is cut or wrapped, which could hide a secret's shape."""
    return _view.get().masker.mask_discussion(snapshot)


def _find(discussion: str, ended_ok: bool = False) -> Path:
    """Find a discussion. Unlike the command line, it looks only in the repository's `.discuss/`."""
    workspace = Workspace()
    known = all_discussions(workspace)
    if discussion:
        bases = (workspace.root, workspace.start)
        paths = {Path(os.path.abspath(base / discussion)) for base in bases}
        by_path = [found for found in known if found.path in paths]
        matches = by_path or matching_topic(discussion, known)
    else:
        matches = [found for found in known if found.is_open]
        if ended_ok and known and not matches:
            return find_open_or_latest(None)
    if len(matches) == 1:
        return matches[0].path
    names = ", ".join(workspace.name(found.path) for found in matches or known) or "none yet"
    raise DiscussError(f"name one discussion in this repository's .discuss/ folders: {names}")


def _is_component(folder: Path, root: Path) -> bool:
    """Tell whether a folder is a visible one of this repository."""
    if not folder.is_relative_to(root) or not folder.is_dir():
        return False
    if any(part.startswith(".") for part in folder.relative_to(root).parts):
        return False
    return Workspace.of_folder(folder).root == root  # and not a nested repository
