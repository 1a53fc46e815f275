import click

from stage_discuss.cli import console
from stage_discuss.cli.options import complete_rule
from stage_discuss.errors import DiscussError
from stage_discuss.rules.registry import RULES, manual
from stage_discuss.rules.rule import Levels
from stage_discuss.store.schemas import suggest
from stage_discuss.store.workspace import Workspace


@click.command()
@click.argument("name", required=False, shell_complete=complete_rule)
def command(name: str | None) -> None:
    """List the rules with their levels here, or explain one with a bad and a good sample."""
    if name and name not in RULES:
        raise DiscussError(f"no rule is named {name!r}. {suggest(name, RULES)}")
    levels = Workspace().settings.levels
    if name:
        console.out(f"{_title(name, levels)}\n\n{manual(RULES[name])}")
        return
    for rule in RULES.values():
        summary = manual(rule).partition("\n")[0]
        console.out(f"{_title(rule.name, levels)}\n    {summary}")


def _title(name: str, levels: Levels) -> str:
    rule = RULES[name]
    if rule.fixable:
        return f"{name} ({rule.level_in(levels)}, fixable)"
    return f"{name} ({rule.level_in(levels)})"
