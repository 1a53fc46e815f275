import inspect

import click

from stage_discuss.cli import console
from stage_discuss.errors import DiscussError
from stage_discuss.rules.registry import RULES
from stage_discuss.store.schemas import nearest
from stage_discuss.store.workspace import Workspace


@click.command()
@click.argument(
    "name",
    required=False,
    shell_complete=lambda _c, _p, begun: [r for r in RULES if r.startswith(begun)],
)
def command(name: str | None) -> None:
    """List the rules with their levels here, or explain one with a bad and a good sample."""
    if name and name not in RULES:
        raise DiscussError(f"no rule is named {name!r}. {nearest(name, RULES)}")
    levels = Workspace().settings.levels
    for rule in [RULES[name]] if name else RULES.values():
        manual = inspect.getdoc(rule.check) or ""
        level = levels.get(rule.name, rule.level) + ", fixable" * rule.fixable
        console.say(
            f"{rule.name} ({level})\n"
            + (f"\n{manual}" if name else f"    {manual.splitlines()[0]}")
        )
