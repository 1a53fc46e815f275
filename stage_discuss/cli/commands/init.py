import click

from stage_discuss.cli import console
from stage_discuss.operations.hooks import WHY_HOOK, HookConfig
from stage_discuss.operations.setup import SKILL_FOLDERS, init
from stage_discuss.store.workspace import Workspace


@click.command()
@click.option("--hook", is_flag=True, help="Add the hook to .pre-commit-config.yaml.")
@click.option("--why-hook", is_flag=True, help="Add the hook that prints the earlier decisions.")
@click.option(
    "--skill",
    "skills",
    multiple=True,
    type=click.Choice(list(SKILL_FOLDERS)),
    help="Put the skill where this agent looks for it.",
)
def command(hook: bool, why_hook: bool, skills: tuple[str, ...]) -> None:
    """Set up the ignore rule, the hook and the skill. It is optional, and safe to run again."""
    console.err(*init(hook=hook, why_hook=why_hook, skills=skills))
    if hook:
        _offer_why_hook()


def _offer_why_hook() -> None:
    config = HookConfig(Workspace())
    if config.hook(WHY_HOOK):
        return
    offer = f"The {WHY_HOOK} hook prints the recorded decisions on the files of each commit."
    if not console.has_terminal():
        console.err(f"{offer} `discuss init --why-hook` adds it.")
    elif click.confirm(f"{offer} Add it too?", err=True):
        console.err(config.ensure(WHY_HOOK))
