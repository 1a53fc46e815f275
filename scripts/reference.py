"""Builds docs/commands.md and docs/rules.md from the code. A test fails when they are stale."""

import inspect
import textwrap
from pathlib import Path

import click

from stage_discuss.cli.main import COMMANDS, GROUPS, discuss
from stage_discuss.rules.check import RULES, manual

NOTE = "<!-- Built from the code by `make docs`. -->"


def overview():
    rows = [f"| [`{name}`](#{name}) | {about.summary} |" for name, about in COMMANDS.items()]
    return "\n".join(["| Command | What it is for |", "|---|---|", *rows])


def commands():
    root = click.Context(discuss, info_name="discuss")
    parts = ["# Commands", NOTE, overview(), inspect.cleandoc(discuss.help).partition("\n\n")[2]]
    for group, names in GROUPS.items():
        parts.append(f"## {group}")
        for name, (_, example) in names.items():
            command = discuss.get_command(root, name)
            context = click.Context(command, root, name)
            usage = " ".join(["discuss", name, *command.collect_usage_pieces(context)])
            parts += [f"### {name}", inspect.cleandoc(command.help), f"Usage: `{usage}`"]
            options = [
                option.get_help_record(context)
                for option in command.params
                if isinstance(option, click.Option) and not option.hidden
            ]
            rows = [
                " | ".join(["", f"`{flag}`".replace("|", "\\|"), text, ""]).strip()
                for flag, text in options
            ]
            if rows:
                parts.append("\n".join(["| Option | Meaning |", "|---|---|", *rows]))
            parts.append(f"Example: `discuss {example}`")
    return "\n\n".join(parts) + "\n"


def rules():
    parts = ["# Rules", NOTE, "[Settings](settings.md) can give any rule another level."]
    for rule in RULES.values():
        summary, _, samples = manual(rule).partition("\n\nBad:\n")
        level = rule.level.capitalize()
        if rule.fixable:
            level += ", which `discuss lint --fix` fixes"
        parts += [f"## {rule.name}", f"{level}. {summary}"]
        for label, sample in zip(("Bad:", "Good:"), samples.split("\nGood:\n"), strict=True):
            parts += [label, f"```markdown\n{textwrap.dedent(sample)}\n```"]
    return "\n\n".join(parts) + "\n"


PAGES = {"commands.md": commands, "rules.md": rules}

if __name__ == "__main__":
    for name, build in PAGES.items():
        (Path(__file__).parent.parent / "docs" / name).write_text(build(), "utf-8")
