"""What Gemini CLI needs besides flags: it has none against `@` mentions or against hooks."""

import json
import os
from pathlib import Path

from stage_discuss.markdown.patterns import lazy_pattern
from stage_discuss.sessions.agents.process import Launch
from stage_discuss.store import files
from stage_discuss.store.locks import output_folder

_MENTION = lazy_pattern(r"(?<!\\)@")
_ESCAPED = "\\@"
_ABOUT_ESCAPES = "A backslash was put before each at sign above. It is no part of the text."
_SETTINGS = Path(".gemini", "settings.json")
_NO_HOOKS = {"hooksConfig": {"enabled": False}}


def without_mentions(launch: Launch) -> Launch:
    """Escape each at sign in the prompt: `@path` attaches a file, and `\\@path` does not."""
    prompt, count = _MENTION.subn(lambda _: _ESCAPED, launch.prompt)
    if count == 0:
        return launch
    return launch._replace(prompt=f"{prompt}\n\n{_ABOUT_ESCAPES}")


def without_our_escapes(reply: str, prompt: str) -> str:
    """Take the escapes of `without_mentions` out of a reply, as a model copies them in quotes.

    They are surely ours if the prompt had none of its own.
    """
    if "@" in prompt and _ESCAPED not in prompt:
        return reply.replace(_ESCAPED, "@")
    return reply


def without_hooks(launch: Launch, discussion: Path) -> Launch:
    """Turn gemini's hooks off, by starting it in a folder of ours.

    That folder's settings replace the repository's and override the user's. There gemini no longer
    applies the repository's ignore rules, so it is done only when needed.
    """
    root = launch.folder
    home = Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
    users_settings = files.read_if_exists(home / _SETTINGS) or b""
    if not (root / _SETTINGS).exists() and b'"hooks"' not in users_settings:
        return launch
    folder = output_folder(discussion.parent) / "gemini"
    if not files.is_inside(folder / _SETTINGS, folder):
        raise OSError(f"{folder} has a symlink, which is not followed")
    files.write(folder / _SETTINGS, json.dumps(_NO_HOOKS).encode())
    return Launch(
        command=[*launch.command, "--include-directories", str(root)],
        prompt=f"{launch.prompt}\n\nThe repository is {root}. Give your tools full paths.",
        folder=folder,
        environment=launch.environment,
    )
