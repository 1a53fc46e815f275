"""`init`: the ignore rule, the pre-commit entry and the skill. Running it twice changes nothing."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import content_end, split_lines
from stage_discuss.store import files, resources
from stage_discuss.store.workspace import FOLDER, Workspace

AGENT_FOLDERS = {"claude": ".claude/skills"} | dict.fromkeys(
    ("codex", "cursor", "gemini", "pi"), ".agents/skills"
)
HOOK_ID = "discuss-lint"
_CONFIG = ".pre-commit-config.yaml"


def init(*, hook: bool = False, skills: Sequence[str] = ()) -> list[str]:
    """Set a repository up, and say what was done."""
    workspace = Workspace()
    if hook and not workspace.is_git:
        raise DiscussError(f"--hook: {workspace.root} is no git repository; run `git init` first")
    if workspace.ignore_discussions(workspace.root / FOLDER):
        remarks = [f"Added {FOLDER}/ to .gitignore."]
    elif workspace.is_git and not workspace.settings.track:
        remarks = [f"Git already ignores {FOLDER}/."]
    else:
        remarks = [f"No ignore rule is needed for {FOLDER}/ here."]
    if hook:
        remarks.append(_add_hook(workspace))
    for folder in dict.fromkeys(AGENT_FOLDERS[agent] for agent in skills):
        remarks.append(
            _add_skill(workspace, workspace.root / folder / "stage-discuss" / "SKILL.md")
        )
    return remarks


def _add_skill(workspace: Workspace, path: Path) -> str:
    skill, there = resources.SKILL.read_bytes(), files.current(path)
    if there is None:
        files.write(path, skill)
        return f"Wrote {workspace.name(path)}."
    differs = " It differs from this release's; delete it and run this again to renew it."
    return f"{workspace.name(path)} is there already." + differs * (there != skill)


def _add_hook(workspace: Workspace) -> str:
    """Edit the config as text, so that its comments and layout stay, and check the result."""
    path = workspace.root / _CONFIG
    file = files.read_text(path) if path.exists() else files.Text("")
    before = _repos(file.text, path)
    if any(hook.get("id") == HOOK_ID for repo in before for hook in repo.get("hooks") or ()):
        return f"{_CONFIG} has the {HOOK_ID} hook already."
    entry = resources.render(workspace.settings, "hook.yaml")
    text = apply_edits(file.text, [_insertion(split_lines(file.text), entry)])
    try:
        is_right = _repos(text, path) == before + _repos(f"repos:\n{entry}", path)
    except DiscussError:
        is_right = False
    if not is_right:
        raise DiscussError(
            f"{path}: its layout is unusual; add this under `repos:` by hand:\n{entry}"
        )
    files.write(path, file._replace(text=text).encode())
    return f"Added the {HOOK_ID} hook to {_CONFIG}. `pre-commit install` turns it on."


def _repos(text: str, path: Path) -> list[dict[str, Any]]:
    import yaml

    try:
        repos = list((yaml.safe_load(text) or {}).get("repos") or ())
        _ = [hook.get("id") for repo in repos for hook in repo.get("hooks") or ()]
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise DiscussError(f"{path}: not a pre-commit config ({error}); correct it first") from None
    return repos


def _insertion(lines: list[str], entry: str) -> Edit:
    key = next((n for n, line in enumerate(lines) if line.startswith("repos:")), len(lines))
    below = range(key + 1, len(lines))
    end = next((n for n in below if re.match(r"[^\s#-]|---", lines[n])), len(lines))
    first = next(filter(None, (re.match(r"( *)- ", lines[n]) for n in range(key + 1, end))), None)
    text = "\n".join((first[1] if first else "  ") + line for line in entry.split("\n"))
    if first:
        end = content_end(
            [line.partition("#")[0] if line[:1] == "#" else line for line in lines], end
        )
        return Edit(end, end, text)
    comment = "".join(re.findall(r" +#.*", "".join(lines[key : key + 1])))
    return Edit(key, min(key + 1, len(lines)), f"repos:{comment}\n{text}")
