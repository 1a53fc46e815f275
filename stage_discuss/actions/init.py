"""`init`: the ignore rule, the hooks and the skill. Running it twice changes nothing."""

import json
import re
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from textwrap import dedent, indent
from typing import Any

import yaml

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import Edit, apply_edits, content_end, split_lines
from stage_discuss.store import files, resources
from stage_discuss.store.workspace import FOLDER, GEMINI_IGNORE, Workspace

SKILL_FOLDERS = {
    "claude": ".claude/skills",
    "codex": ".agents/skills",
    "cursor": ".agents/skills",
    "gemini": ".agents/skills",
    "pi": ".agents/skills",
}
LINT_HOOK = "discuss-lint"
WHY_HOOK = "discuss-why"

_TEMPLATES = {LINT_HOOK: "hook.yaml", WHY_HOOK: "why-hook.yaml"}
_COMMANDS = {LINT_HOOK: "discuss lint", WHY_HOOK: "discuss why --staged"}
_YAML_CONFIGS = (".pre-commit-config.yaml", ".pre-commit-config.yml")  # the first hides the second
_PREK_CONFIG = "prek.toml"

_Table = dict[str, Any]


def init(*, hook: bool = False, why_hook: bool = False, skills: Sequence[str] = ()) -> list[str]:
    """Set a repository up, and say what was done."""
    workspace = Workspace()
    if (hook or why_hook) and not workspace.is_git:
        raise DiscussError(
            f"--hook: {workspace.root} is not a git repository; run `git init` first"
        )
    if workspace.ignore_discussions(workspace.root / FOLDER):
        remarks = [f"Added {FOLDER}/ to .gitignore."]
    elif workspace.is_git and not workspace.settings.track:
        remarks = [f"Git already ignores {FOLDER}/."]
    else:
        remarks = [f"No ignore rule is needed for {FOLDER}/ here."]
    if hook:
        remarks += add_hook(workspace, LINT_HOOK)
    if why_hook or (hook and has_hook(workspace, WHY_HOOK)):
        remarks += add_hook(workspace, WHY_HOOK)
    for folder in dict.fromkeys(SKILL_FOLDERS[agent] for agent in skills):
        remarks.append(_add_skill(workspace, folder))
    if "gemini" in skills and workspace.let_gemini_read():
        remarks.append(f"Changed {GEMINI_IGNORE}, so that Gemini can read the discussions.")
    elif "gemini" in skills:
        remarks.append(f"{GEMINI_IGNORE} already lets Gemini read {FOLDER}/.")
    return remarks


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


def _configs(workspace: Workspace) -> list[Path]:
    """Find the configurations of pre-commit and prek that are in use."""
    in_yaml = [workspace.root / name for name in _YAML_CONFIGS if (workspace.root / name).exists()]
    return [*in_yaml[:1], *workspace.root.glob(_PREK_CONFIG)]


def has_hook(workspace: Workspace, hook_id: str) -> bool:
    configs = (_parse(path, files.read_text(path).text) for path in _configs(workspace))
    return any(hook.get("id") == hook_id for config in configs for hook in _hooks(config))


def add_hook(workspace: Workspace, hook_id: str) -> Iterator[str]:
    """Add a hook to pre-commit's configuration. For lefthook or husky, only say what to add."""
    root = workspace.root
    configs = _configs(workspace)
    guarded = f"if command -v discuss >/dev/null; then {_COMMANDS[hook_id]}; fi"
    if not configs and (
        lefthook := min([*root.glob("lefthook.*"), *root.glob(".lefthook.*")], default=None)
    ):
        yield (
            f"This repository uses lefthook, so nothing was written. In {lefthook.name}, add to "
            f"the commands of pre-commit:\n    {hook_id}:\n      run: {guarded}"
        )
    elif not configs and (root / ".husky").is_dir():
        yield f"This repository uses husky. Add this to .husky/pre-commit:\n  {guarded}"
    else:
        entry = resources.render(workspace.settings, _TEMPLATES[hook_id])
        for path in configs or [root / _YAML_CONFIGS[0]]:
            yield _write_hook(path, hook_id, entry)


def _write_hook(path: Path, hook_id: str, entry: str) -> str:
    """Add our entry to a configuration, or renew it. All else keeps its layout and comments."""
    file = files.read_text(path) if path.exists() else files.Text("")
    config = _parse(path, file.text)
    others = [hook for hook in _hooks(config) if hook.get("id") != hook_id]
    old = next((hook for hook in _hooks(config) if hook.get("id") == hook_id), None)
    if stage := _stage_name(path, config):
        entry += f"\n      stages: [{stage}]"
    (wanted,) = yaml.safe_load(entry)[0]["hooks"]

    is_toml = path.suffix == ".toml"
    if old is None:
        edit = _append_table(file.text, wanted) if is_toml else _append_item(file.text, entry)
        runner = "prek" if is_toml else "pre-commit"
        done = f"Added the {hook_id} hook to {path.name}. Run `{runner} install` to turn it on."
    else:
        teams_keys = {key: value for key, value in old.items() if key not in (*wanted, "stages")}
        wanted |= teams_keys
        if old == wanted or is_toml or old.get("language") not in ("system", "unsupported"):
            return f"{path.name} already has the {hook_id} hook."
        if not _is_ours(old):
            return (
                f"{path.name} has a {hook_id} hook of your own, which is left alone. "
                f"This one passes for those who lack discuss:\n{entry}"
            )
        edit = _replace_item(file.text, hook_id, _list_item(entry, teams_keys))
        done = f"Upgraded the {hook_id} hook in {path.name}."

    text = apply_edits(file.text, [edit])
    if not _holds_exactly(path, text, wanted, others):
        raise DiscussError(
            f"{path}: its layout is unusual; add this to its `repos` by hand:\n{entry}"
        )
    files.write(path, file._replace(text=text).encode())
    return done


def _is_ours(hook: _Table) -> bool:
    """Recognise an entry that this release or an earlier one wrote."""
    entry = str(hook.get("entry"))
    return entry == _COMMANDS[hook["id"]] or f"alias.{hook['id']}=" in entry


def _list_item(entry: str, more_keys: _Table) -> str:
    """Cut the hook itself out of our template, and add the keys that the team gave it."""
    hook = dedent(entry.partition("hooks:\n")[2])
    more = indent(yaml.safe_dump(more_keys), "  ") if more_keys else ""
    return f"{hook}\n{more}".rstrip()


def _holds_exactly(path: Path, text: str, ours: _Table, others: list[_Table]) -> bool:
    """Check that an edited configuration parses, has our hook, and has kept all the others."""
    try:
        hooks = _hooks(_parse(path, text))
    except DiscussError:
        return False
    return ours in hooks and [hook for hook in hooks if hook != ours] == others


def _stage_name(path: Path, config: _Table) -> str:
    """Choose the stage for our hook; none where the team has no other type of hook.

    Releases before 3.2 reject the stage name `pre-commit`; 4.0 warns of the old name `commit`.
    """
    others = [hook for hook in _hooks(config) if hook.get("id") not in _TEMPLATES]
    stages = [
        *config.get("default_stages", ()),
        *(stage for hook in others for stage in hook.get("stages", ())),
    ]
    version = [
        int(part) for part in re.findall(r"\d+", str(config.get("minimum_pre_commit_version", "")))
    ]
    if (
        path.suffix == ".toml"
        or version >= [3, 2]
        or {"pre-commit", "pre-push", "pre-merge-commit"} & set(stages)
    ):
        return "pre-commit"
    has_other_types = (
        set(stages) - {"commit", "manual"} or config.get("default_install_hook_types", ())[1:]
    )
    return "commit" if has_other_types or "default_stages" in config else ""


def _parse(path: Path, text: str) -> _Table:
    try:
        config: _Table = (
            tomllib.loads(text) if path.suffix == ".toml" else yaml.safe_load(text)
        ) or {}
        _hooks(config)  # this fails when the entries have the wrong shape
    except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
        raise DiscussError(f"{path}: not a pre-commit config ({error}); correct it first") from None
    return config


def _hooks(config: _Table) -> list[_Table]:
    return [dict(hook) for repo in config.get("repos") or () for hook in repo.get("hooks") or ()]


def _append_table(text: str, hook: _Table) -> Edit:
    end = len(split_lines(text))
    values = (f"{key} = {json.dumps(value)}" for key, value in hook.items())
    return Edit(
        end, end, "\n".join(["", "[[repos]]", 'repo = "local"', "", "[[repos.hooks]]", *values])
    )


def _replace_item(text: str, hook_id: str, item: str) -> Edit:
    """Replace the list item that has an ID, with its nested lines, and keep its indent."""
    lines = split_lines(text)
    for start, line in enumerate(lines):
        if found := re.match(rf"( *)- +id: *[\"']?{hook_id}[\"']? *(?:#|$)", line):
            below = range(start + 1, len(lines))
            ends = (
                at for at in below if lines[at].strip() and not lines[at].startswith(f"{found[1]} ")
            )
            return Edit(start, content_end(lines, next(ends, len(lines))), indent(item, found[1]))
    return Edit(0, 0, None)


def _append_item(text: str, entry: str) -> Edit:
    """Put the entry at the end of the `repos:` list, indented like its other items."""
    lines = split_lines(text)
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
