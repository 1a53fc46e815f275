"""`init`: the ignore rule, the pre-commit entry and the skill. Running it twice changes nothing."""

import re
from collections.abc import Sequence
from textwrap import dedent, indent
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
_GEMINI_IGNORE = ".geminiignore"

_LINT_HOOK = "discuss-lint"
WHY_HOOK = "discuss-why"
_CONFIG = ".pre-commit-config.yaml"
_TEMPLATES = {_LINT_HOOK: "hook.yaml", WHY_HOOK: "why-hook.yaml"}
# The entries of an earlier release, which fail for everyone who lacks the command.
_RELEASED_ENTRIES = {_LINT_HOOK: "discuss lint", WHY_HOOK: "discuss why --staged"}

_Hook = dict[str, Any]


def init(*, hook: bool = False, why_hook: bool = False, skills: Sequence[str] = ()) -> list[str]:
    """Set a repository up, and say what was done."""
    workspace = Workspace()
    if (hook or why_hook) and not workspace.is_git:
        raise DiscussError(
            f"--hook: {workspace.root} is not a git repository; run `git init` first"
        )
    remarks = [_add_ignore_rule(workspace)]
    if hook or why_hook:
        config = HookConfig(workspace)
        if hook:
            remarks.append(config.ensure(_LINT_HOOK))
        if why_hook or config.hook(WHY_HOOK):
            remarks.append(config.ensure(WHY_HOOK))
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
    """Allow `.discuss/` in `.geminiignore`, or Gemini CLI refuses to read what git ignores."""
    path = workspace.root / _GEMINI_IGNORE
    rule = f"!{FOLDER}/"
    existing = files.read_text(path).text if path.exists() else ""
    if rule in map(str.strip, split_lines(existing)):
        return f"{_GEMINI_IGNORE} already lets Gemini read {FOLDER}/."
    files.append_lines(path, rule)
    return f"Added {rule} to {_GEMINI_IGNORE}, so that Gemini can read the discussions."


class HookConfig:
    """The repository's pre-commit config, edited as text so that its layout and comments stay."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.path = workspace.root / _CONFIG
        self.file = files.read_text(self.path) if self.path.exists() else files.Text("")
        self.repos = self._read_repos(self.file.text)

    def hook(self, hook_id: str) -> _Hook | None:
        return next((hook for hook in _hooks(self.repos) if hook.get("id") == hook_id), None)

    def ensure(self, hook_id: str) -> str:
        """Add a hook, or upgrade the entry of an earlier release. Returns what was done."""
        entry = resources.render(self.workspace.settings, _TEMPLATES[hook_id])
        new_hooks = _hooks(self._read_repos(f"repos:\n{entry}"))
        hook = self.hook(hook_id)
        lines = split_lines(self.file.text)
        if hook is None:
            if not self._write(_insertion(lines, entry), [*_hooks(self.repos), *new_hooks]):
                raise DiscussError(
                    f"{self.path}: its layout is unusual; add this under `repos:` by hand:\n{entry}"
                )
            return f"Added the {hook_id} hook to {_CONFIG}. Run `pre-commit install` to turn it on."

        wanted = new_hooks[0]
        needs_the_command = hook.get("language") in ("system", "unsupported")
        if not needs_the_command or hook.get("entry") == wanted["entry"]:
            return f"{_CONFIG} already has the {hook_id} hook."
        if hook.get("entry") == _RELEASED_ENTRIES[hook_id] and self._upgrade(hook, wanted, entry):
            return f"Upgraded the {hook_id} hook, so that it passes for those who lack discuss."
        return (
            f"{_CONFIG} has a {hook_id} hook of your own, which is left alone. "
            f"This one passes for those who lack discuss:\n{entry}"
        )

    def _upgrade(self, hook: _Hook, wanted: _Hook, template: str) -> bool:
        """Put the template's `entry` in place of the released one. False for an unusual layout."""
        block = re.search(r"(?m)(?:^ *#.*\n)*^( *)entry:.*\n(?:\1 .*\n)*", template + "\n")
        assert block, "a hook has an entry"
        text = dedent(block[0])
        changed = {"entry": wanted["entry"]}
        if "stages" not in hook:  # without it, the hook runs once for each type that is installed
            text += "stages: [pre-commit]\n"
            changed["stages"] = ["pre-commit"]
        if hook["id"] == WHY_HOOK and "pass_filenames" not in hook:
            text += "pass_filenames: false\n"
            changed["pass_filenames"] = False
        expected = [each | changed if each == hook else each for each in _hooks(self.repos)]
        for number, line in enumerate(split_lines(self.file.text)):
            if found := re.match(rf"( *)entry: *[\"']?{hook['entry']}[\"']? *(?:#|$)", line):
                return self._write(
                    Edit(number, number + 1, indent(text.rstrip(), found[1])), expected
                )
        return False

    def _write(self, edit: Edit, expected: list[_Hook]) -> bool:
        """Make an edit, if the config then has exactly the expected hooks."""
        text = apply_edits(self.file.text, [edit])
        try:
            repos = self._read_repos(text)
        except DiscussError:
            return False
        if _hooks(repos) != expected:
            return False
        self.file = self.file._replace(text=text)
        self.repos = repos
        files.write(self.path, self.file.encode())
        return True

    def _read_repos(self, text: str) -> list[dict[str, Any]]:
        import yaml

        try:
            config = yaml.safe_load(text) or {}
            repos = list(config.get("repos") or ())
            _hooks(repos)  # this fails when the entries have the wrong shape
        except (yaml.YAMLError, AttributeError, TypeError, ValueError) as error:
            raise DiscussError(
                f"{self.path}: not a pre-commit config ({error}); correct it first"
            ) from None
        return repos


def _hooks(repos: list[dict[str, Any]]) -> list[_Hook]:
    return [dict(hook) for repo in repos for hook in repo.get("hooks") or ()]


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
