"""The `discuss` group: it registers the commands and writes the help, and nothing else."""

from importlib import import_module

import click

from stage_discuss import __version__

# Each command: what it does, and an example.
GROUPS = {
    "The five that you need": {
        "new": ("Start a discussion", 'new "Cache keys" -p "Critic (web chat)"'),
        "handoff": ("Print the prompt for the next model", "handoff --inline --copy"),
        "add": ("Take a model's reply back", "add --paste"),
        "lint": ("Check every discussion", "lint"),
        "promote": ("Write the record, and settle", 'promote --decision "Version the keys."'),
    },
    "Start": {
        "init": ("Set up the hook and the skill", "init --hook --skill claude"),
        "branch": ("Fork the first rounds", 'branch cache --at 2 "No cache"'),
    },
    "Carry": {
        "relay": ("Carry by clipboard, a key a turn", "relay"),
        "round": ("Append a blank round", "round --as Critic"),
        "note": ("Steer, or rule on points", 'note -m "Measured." --agree P1'),
        "run": ("Let agent CLIs take the turns", "run --agent claude --agent codex"),
    },
    "Check": {
        "status": ("See where it stands", "status cache"),
        "show": ("Print a point's trail, or a round", "show cache P1"),
        "view": ("Write one HTML page", "view cache"),
        "restore": ("Put rewritten rounds back", "restore cache"),
        "undo": ("Take off the last round", "undo cache"),
        "waive": (
            "Excuse a rule in one round",
            'waive cache --rule stance --round 2 --reason "Clear."',
        ),
        "rules": ("List the rules, or explain one", "rules stance"),
    },
    "End": {
        "close": ("End without a conclusion", 'close --reason "Overtaken."'),
        "reopen": ("Take an ending back", "reopen cache"),
    },
    "Serve": {"mcp": ("Offer the same work to an agent", "mcp")},
}
COMMANDS = {name: about for group in GROUPS.values() for name, about in group.items()}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = import_module(f"stage_discuss.cli.commands.{cmd_name}").command
        command.name, command.epilog = cmd_name, f"\b\nExample: discuss {COMMANDS[cmd_name][1]}"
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
