import click

from stage_discuss.cli import console
from stage_discuss.operations.setup import SKILL_FOLDERS, init


@click.command()
@click.option("--hook", is_flag=True, help="Add the hook to .pre-commit-config.yaml.")
@click.option(
    "--skill",
    "skills",
    multiple=True,
    type=click.Choice(list(SKILL_FOLDERS)),
    help="Put the skill where this agent looks for it.",
)
def command(hook: bool, skills: tuple[str, ...]) -> None:
    """Set up the ignore rule, the hook and the skill. It is optional, and safe to run again."""
    console.err(*init(hook=hook, skills=skills))
