"""What the agent CLIs need, besides the flags in `presets.toml`, to run without tools."""

import json
import re
import threading
from pathlib import Path

from stage_discuss.agents.process import Launch, execute
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import shorten
from stage_discuss.store import files
from stage_discuss.store.settings import user_folder
from stage_discuss.store.workspace import locked

_GEMINI_SETTINGS = {"hooksConfig": {"enabled": False}, "skills": {"enabled": False}}
_LONGEST_LISTING = 60.0  # seconds

_MENTION = re.compile(r"(?<!\\)@")
_ESCAPED = "\\@"
_ABOUT_ESCAPES = "A backslash was put before each at sign above. It is no part of the text."


def confine(launch: Launch, tool: str, cancel: threading.Event) -> Launch:
    """Give a preset a folder outside the repository, and turn off what no flag disables."""
    folder = _private_folder()
    launch = launch._replace(folder=folder, environment={**launch.environment, "PWD": str(folder)})
    if tool == "codex":
        return _without_codex_servers(launch, cancel)
    if tool == "gemini":
        return _without_gemini_hooks(launch)
    return launch


def _private_folder() -> Path:
    """Make the one folder in which the presets start.

    It is never a temporary one: the CLIs load `.env` and `AGENTS.md` from its parents, where anyone
    could put them, and a changing name would defeat their prompt caches.
    """
    folder = user_folder().absolute() / "agents"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


def _without_codex_servers(launch: Launch, cancel: threading.Event) -> Launch:
    """Turn off each of the user's MCP servers by its name, since no flag turns off all."""
    program, *arguments, from_stdin = launch.command
    question = launch._replace(command=[program, "mcp", "list", "--json"], prompt="")
    listing = execute(question, _LONGEST_LISTING, cancel)
    try:
        names = [server["name"] for server in json.loads(listing.stdout)]
    except (ValueError, TypeError, KeyError):
        said = shorten((listing.stderr or listing.stdout).decode(errors="replace")[-300:], 300)
        raise DiscussError(
            f"`codex mcp list --json` failed, so its MCP servers cannot be turned off: {said}"
        ) from None
    if not names:
        return launch
    servers = ",".join(f"{json.dumps(name)}={{enabled=false}}" for name in names)
    option = ["-c", f"mcp_servers={{{servers}}}"]
    return launch._replace(command=[program, *arguments, *option, from_stdin])


def _without_gemini_hooks(launch: Launch) -> Launch:
    """Turn off the user's hooks and skills. Gemini reads such settings only in a trusted folder."""
    with locked(launch.folder):  # several agents may start at once
        files.write(launch.folder / ".gemini/settings.json", json.dumps(_GEMINI_SETTINGS).encode())
    return launch._replace(environment={**launch.environment, "GEMINI_CLI_TRUST_WORKSPACE": "true"})


def escape_gemini_mentions(launch: Launch) -> Launch:
    """Escape each at sign in the prompt: `@path` attaches a file, and `\\@path` does not."""
    prompt, count = _MENTION.subn(lambda _: _ESCAPED, launch.prompt)
    if count == 0:
        return launch
    return launch._replace(prompt=f"{prompt}\n\n{_ABOUT_ESCAPES}")


def unescape_gemini_mentions(reply: str, prompt: str) -> str:
    """Take our escapes of at signs out of a reply, as a model copies them in quotes.

    They are surely ours if the prompt had none of its own.
    """
    if "@" in prompt and _ESCAPED not in prompt:
        return reply.replace(_ESCAPED, "@")
    return reply
