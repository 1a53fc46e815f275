"""`init`: the ignore rule, the pre-commit entry and the skill. Running it twice changes nothing."""

from collections.abc import Sequence

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import split_lines
from stage_discuss.operations.hooks import LINT_HOOK, WHY_HOOK, HookConfig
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
            remarks.append(config.ensure(LINT_HOOK))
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
    """Gemini CLI refuses to read what git ignores, unless its own file says otherwise."""
    path = workspace.root / _GEMINI_IGNORE
    rule = f"!{FOLDER}/"
    existing = files.read_text(path).text if path.exists() else ""
    if rule in map(str.strip, split_lines(existing)):
        return f"{_GEMINI_IGNORE} already lets Gemini read {FOLDER}/."
    files.append_lines(path, rule)
    return f"Added {rule} to {_GEMINI_IGNORE}, so that Gemini can read the discussions."
