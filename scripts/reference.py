"""Builds docs/commands.md and docs/rules.md from the code. A test fails when they are stale."""

import inspect
from pathlib import Path

import click

from stage_discuss.checks.engine import RULES
from stage_discuss.cli.main import COMMANDS, discuss

NOTE = "<!-- Built from the code by `make docs`. -->"


def table(headings, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in [headings, *rows]]
    lines.insert(1, "|---" * len(headings) + "|")
    return "\n".join(lines)


def page(title, *parts):
    return "\n\n".join([f"# {title}", NOTE, *parts]) + "\n"


def option_names(command):
    """The long names. Those that belong to one option are joined by a slash."""
    names = [
        "/".join(f"`{name}`" for name in option.opts + option.secondary_opts if name[1] == "-")
        for option in command.params
        if isinstance(option, click.Option) and not option.hidden
    ]
    return ", ".join(names)


def commands():
    rows = [
        (f"`{name}`", about.summary, option_names(discuss.get_command(None, name)))
        for name, about in COMMANDS.items()
    ]
    return page(
        "Commands",
        "`discuss COMMAND --help` explains a command's arguments and options.",
        inspect.cleandoc(discuss.help).partition("\n\n")[2],
        table(("Command", "Purpose", "Options"), rows),
    )


def rules():
    rows = []
    for rule in RULES.values():
        level = f"{rule.level}, fixable" if rule.fixable else rule.level
        summary = rule.manual.partition("\n\nBad:\n")[0]
        rows.append((f"`{rule.name}`", level, " ".join(summary.split())))
    return page(
        "Rules",
        "`discuss rules NAME` shows a bad and a good sample. `discuss lint --fix` fixes the fixable"
        " ones.",
        table(("Rule", "Level", "Summary"), rows),
    )


PAGES = {"commands.md": commands, "rules.md": rules}

if __name__ == "__main__":
    for name, build in PAGES.items():
        (Path(__file__).parent.parent / "docs" / name).write_text(build(), "utf-8")
