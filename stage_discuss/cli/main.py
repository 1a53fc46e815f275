"""The `discuss` group: it registers the commands and writes the help, and nothing else."""

from importlib import import_module
from typing import NamedTuple

import click

from stage_discuss import __version__


class About(NamedTuple):
    """A command's entry in the help."""

    summary: str
    example: str


GROUPS = {
    "The three that you need": {
        "new": About("Start a discussion", 'new "Cache keys" -p "Critic (web chat)"'),
        "relay": About("Carry each turn between your chats", "relay"),
        "promote": About("Decide, and write the record", "promote"),
    },
    "Start": {
        "init": About("Set up the hook and the skill", "init --hook --skill claude"),
        "branch": About("Fork the first rounds", 'branch cache --at 2 "No cache"'),
    },
    "Carry": {
        "handoff": About("Print the prompt for the next model", "handoff --inline --copy"),
        "add": About("Take a model's reply back", "add --paste"),
        "wait": About("Hand on, and wait for your turn", "wait --as Critic"),
        "round": About("Append a blank round", "round --as Critic"),
        "note": About("Add a message, or rule on points", 'note -m "Measured." --agree P1'),
        "run": About("Let agent CLIs take the turns", "run --agent claude --agent codex"),
    },
    "Check": {
        "lint": About("Check every discussion", "lint"),
        "status": About("See where it stands", "status cache"),
        "show": About("Print a point, or a round", "show cache P1"),
        "view": About("Write one HTML page", "view cache"),
        "why": About("List the decisions on some files", "why src/cache.py"),
        "restore": About("Put rewritten rounds back", "restore cache"),
        "undo": About("Remove the last round", "undo cache"),
        "waive": About(
            "Excuse a rule in one round",
            'waive cache --rule stance --round 2 --reason "Clear."',
        ),
        "rules": About("List the rules, or explain one", "rules stance"),
    },
    "End": {
        "close": About("End without a conclusion", 'close --reason "Overtaken."'),
        "reopen": About("Take an ending back", "reopen cache"),
    },
    "Serve": {"mcp": About("Serve MCP tools to an agent", "mcp")},
}
COMMANDS = {name: about for group in GROUPS.values() for name, about in group.items()}
# A command is the function `<name>_command`, in a module of its own name unless it is listed here.
_SHARED_MODULES = {
    "start": ("new", "branch", "init"),
    "actions": ("note", "round", "restore", "undo", "waive", "close", "reopen"),
    "lookup": ("show", "why", "rules", "view"),
}


class _Commands(click.Group):
    """Imports a command only when it is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        shared = (module for module, names in _SHARED_MODULES.items() if cmd_name in names)
        module = import_module(f"stage_discuss.cli.{next(shared, cmd_name)}")
        command: click.Command = getattr(module, f"{cmd_name}_command")
        command.name = cmd_name
        command.epilog = f"\b\nExample: discuss {COMMANDS[cmd_name].example}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, commands in GROUPS.items():
            with formatter.section(title):
                for name, (summary, example) in commands.items():
                    formatter.write(f"  {name:9}{summary}\n{'':13}discuss {example}\n")


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="discuss")
def discuss() -> None:
    """Carry one design discussion between several LLMs, check it, and promote the decision.

    FILE is a path or a unique part of a topic; left out, it is the only open discussion. WHO is
    "Name (host)", or a name that fits one participant.
    """
