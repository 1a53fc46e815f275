"""What Claude Code and Gemini CLI need, besides the flags in `presets.toml`, to stay read-only."""

import json
import os
import re
import sys
from pathlib import Path

from stage_discuss.agents.process import Launch, read_tool_settings
from stage_discuss.store import files
from stage_discuss.store.workspace import output_folder

_PROJECT_SETTINGS = (Path(".claude", "settings.json"), Path(".claude", "settings.local.json"))


def keep_claude_deny_rules(launch: Launch) -> Launch:
    """Add the project's rules that forbid something to the settings on the command line."""
    permissions: dict[str, list[str]] = {}
    for name in _PROJECT_SETTINGS:
        rules = read_tool_settings(launch.folder / name).get("permissions") or {}
        for kind in ("deny", "ask"):  # nobody is there to be asked, so `ask` forbids too
            for rule in rules.get(kind) or ():
                # `/path` starts at the project only while the rule stands in the project's file.
                anchored = re.sub(r"^((?:Read|Edit)\()/(?!/)", r"\1./", rule)
                permissions.setdefault(kind, []).append(anchored)
    if not permissions:
        return launch
    command = list(launch.command)
    index = command.index("--settings") + 1
    command[index] = json.dumps(json.loads(command[index]) | {"permissions": permissions})
    return launch._replace(command=command)


_MENTION = re.compile(r"(?<!\\)@")
_ESCAPED = "\\@"
_ABOUT_ESCAPES = "A backslash was put before each at sign above. It is no part of the text."
_SETTINGS = Path(".gemini", "settings.json")
_SYSTEM_FOLDERS = {
    "darwin": "/Library/Application Support/GeminiCli",
    "win32": "C:/ProgramData/gemini-cli",
}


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


def keep_gemini_policies(launch: Launch) -> Launch:
    """Name the user's and the project's policies after ours, since `--policy` replaces them."""
    system_folder = Path(_SYSTEM_FOLDERS.get(sys.platform, "/etc/gemini-cli"))
    system = Path(
        os.environ.get("GEMINI_CLI_SYSTEM_SETTINGS_PATH") or system_folder / "settings.json"
    )
    defaults = system.with_name("system-defaults.json")
    paths = [_home() / ".gemini" / "policies"]
    for settings in (defaults, _home() / _SETTINGS, launch.folder / _SETTINGS, system):
        for name in read_tool_settings(settings).get("policyPaths") or ():
            paths.append(launch.folder / os.path.expanduser(os.path.expandvars(name)))
    options = [word for path in paths if path.exists() for word in ("--policy", str(path))]
    return launch._replace(command=[*launch.command, *options])


def disable_gemini_hooks(launch: Launch, discussion: Path) -> Launch:
    """Turn gemini's hooks off, by starting it in a folder of ours.

    That folder's settings replace the repository's and override the user's. From there gemini
    applies no ignore file of the repository. So it is done only when needed, and where such a file
    is meant for gemini, it is not given the repository at all.
    """
    root = launch.folder
    users = read_tool_settings(_home() / _SETTINGS)
    if not (root / _SETTINGS).exists() and "hooks" not in users:
        return launch
    project = read_tool_settings(root / _SETTINGS)
    tools = project.get("tools") or {}
    settings = {
        "hooksConfig": {"enabled": False},
        "tools": {key: tools[key] for key in ("core", "exclude") if key in tools},
    }
    folder = output_folder(discussion.parent) / "gemini"
    if not files.is_inside(folder / _SETTINGS, folder):
        raise OSError(f"{folder} has a symlink, which is not followed")
    files.write(folder / _SETTINGS, json.dumps(settings).encode())

    ignore_file = files.read_if_exists(root / ".geminiignore") or b""
    hides_files = re.search(rb"(?m)^[^\s#!]", ignore_file)
    if hides_files or "customIgnoreFilePaths" in json.dumps([users, project]):
        prompt = f"{launch.prompt}\n\nYou cannot read the repository. Judge what is shown above."
        return launch._replace(prompt=prompt, folder=folder)
    return launch._replace(
        command=[*launch.command, "--include-directories", str(root)],
        prompt=f"{launch.prompt}\n\nThe repository is {root}. Give your tools full paths.",
        folder=folder,
    )


def _home() -> Path:
    return Path(os.environ.get("GEMINI_CLI_HOME") or Path.home())
