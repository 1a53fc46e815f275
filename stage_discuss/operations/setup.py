"""`init`: the ignore rule, the pre-commit entry and the skill. Running it twice changes nothing."""

import re
from collections.abc import Sequence
from pathlib import Path
from textwrap import indent
from typing import Any

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.edits import Edit, apply_edits
from stage_discuss.markdown.text import split_lines
from stage_discuss.store import files, resources
from stage_discuss.store.workspace import FOLDER, Workspace

SKILL_FOLDERS = {
    "claude": ".claude/skills",
    "codex": ".agents/skills",
    "cursor": ".agents/skills",
    "gemini": ".agents/skills",
    "pi": ".agents/skills",
}
_HOOK_ID = "discuss-lint"
_GEMINI_IGNORE = ".geminiignore"
_CONFIG = ".pre-commit-config.yaml"


def init(*, hook: bool = False, skills: Sequence[str] = ()) -> list[str]:
    """Set a repository up, and say what was done."""
    workspace = Workspace()
    if hook and not workspace.is_git:
        raise DiscussError(
            f"--hook: {workspace.root} is not a git repository; run `git init` first"
        )
    remarks = [_add_ignore_rule(workspace)]
    if hook:
        remarks.append(_add_hook(workspace))
    for folder in dict.fromkeys(SKILL_FOLDERS[agent] for agent in skills):
        remarks.append(_add_skill(workspace, folder))
    if "gemini" in skills:
        remarks.append(_let_gemini_read(workspace))
    return remarks


def _add_ignore_rule(workspace: Workspace) -> str:
    if workspace.ignore_discussions(workspace.root / FOLDER):
        return f"Added {FOLDER}/ to .gitignore."
    if workspace.is_git and not workspace.settings.track:
        return f"Git already ignores {FOLDER}/."
    return f"No ignore rule is needed for {FOLDER}/ here."


def _add_skill(workspace: Workspace, folder: str) -> str:
    path = workspace.root / folder / "stage-discuss" / "SKILL.md"
    name = workspace.name(path)
    skill = resources.SKILL.read_bytes()
    existing = files.read_if_exists(path)
    if existing is None:
        files.write(path, skill)
        return f"Wrote {name}."
    if existing == skill:
        return f"{name} already exists."
    return f"{name} differs from this release's skill. To update it, delete it and run this again."


def _let_gemini_read(workspace: Workspace) -> str:
    """Gemini CLI refuses to read what git ignores, unless its own file says otherwise."""
    path = workspace.root / _GEMINI_IGNORE
    rule = f"!{FOLDER}/"
    existing = files.read_text(path).text if path.exists() else ""
    if rule in map(str.strip, split_lines(existing)):
        return f"{_GEMINI_IGNORE} already lets Gemini read {FOLDER}/."
    files.append_lines(path, rule)
    return f"Added {rule} to {_GEMINI_IGNORE}, so that Gemini can read the discussions."


def _add_hook(workspace: Workspace) -> str:
    """Edit the config as text, so that its comments and layout stay, and check the result."""
    path = workspace.root / _CONFIG
    file = files.read_text(path) if path.exists() else files.Text("")
    repos = _read_repos(file.text, path)
    for hook in _hooks(repos):
        if hook.get("id") == _HOOK_ID:
            return _already_there(hook)

    entry = resources.render(workspace.settings, "hook.yaml")
    text = apply_edits(file.text, [_insertion(split_lines(file.text), entry)])
    try:
        is_right = _read_repos(text, path) == repos + _read_repos(f"repos:\n{entry}", path)
    except DiscussError:
        is_right = False
    if not is_right:
        raise DiscussError(
            f"{path}: its layout is unusual; add this under `repos:` by hand:\n{entry}"
        )
    files.write(path, file._replace(text=text).encode())
    return f"Added the {_HOOK_ID} hook to {_CONFIG}. Run `pre-commit install` to turn it on."


def _read_repos(text: str, path: Path) -> list[dict[str, Any]]:
    import yaml

    try:
        config = yaml.safe_load(text) or {}
        repos = list(config.get("repos") or ())
        _hooks(repos)  # this fails when the entries have the wrong shape
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise DiscussError(f"{path}: not a pre-commit config ({error}); correct it first") from None
    return repos


def _hooks(repos: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [dict(hook) for repo in repos for hook in repo.get("hooks") or ()]


def _already_there(hook: dict[str, Any]) -> str:
    remark = f"{_CONFIG} already has the {_HOOK_ID} hook."
    if "entry" in hook and "stages" not in hook:
        remark += " Give it `stages: [pre-commit]`, so that it runs only once a commit."
    return remark


def _insertion(lines: list[str], entry: str) -> Edit:
    """Put the entry at the end of the `repos:` list, indented like its other items."""
    key = next((number for number, line in enumerate(lines) if line.startswith("repos:")), None)
    if key is None:
        return Edit(len(lines), len(lines), "repos:\n" + indent(entry, "  "))

    item_indent = None
    end = key + 1
    for number, line in enumerate(lines[key + 1 :], key + 1):
        if re.match(r"[^\s#-]|---", line):
            break  # the next top-level key, or the next document
        if item_indent is None and (item := re.match(r"( *)- ", line)):
            item_indent = item[1]
        if line.strip() and not line.startswith("#"):
            end = number + 1
    if item_indent is not None:
        return Edit(end, end, indent(entry, item_indent))

    comment = "".join(re.findall(r" +#.*", lines[key]))  # the list is empty, perhaps as `[]`
    return Edit(key, key + 1, f"repos:{comment}\n" + indent(entry, "  "))
