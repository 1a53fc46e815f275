import shlex
import signal
import sys
from collections.abc import Sequence

import click

from stage_discuss.agents import config
from stage_discuss.agents.run import CAP, ROUNDS, Limits, Run
from stage_discuss.cli import console, shared
from stage_discuss.cli.keyboard import keyboard
from stage_discuss.cli.progress import Progress
from stage_discuss.cli.steering import steer
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.text import plural
from stage_discuss.operations.handoff import handoff, with_mode
from stage_discuss.operations.preconditions import require_open, require_sound
from stage_discuss.store import find, transaction
from stage_discuss.store.state import State
from stage_discuss.views import wording

_EXIT_CODES = {"failed": 1, "changed": 1, "interrupted": 130}


@click.command()
@shared.file_argument()
@click.option(
    "--agent",
    "names",
    multiple=True,
    metavar="NAME[:MODEL]",
    help="A preset or an agent from the settings. Repeat it.",
)
@click.option(
    "--rounds",
    type=click.IntRange(1),
    metavar="N",
    help=f"Rounds for each agent; {ROUNDS} by default, or {CAP} with --until-agreed.",
)
@click.option("--parallel", is_flag=True, help="Let the agents write each round at the same time.")
@click.option("--blind", is_flag=True, help="Let them open without seeing anyone's rounds.")
@click.option("--pause", is_flag=True, help="Wait for your note between rounds.")
@click.option("--until-agreed", is_flag=True, help="Go on until nothing is open or nothing moves.")
@click.option(
    "--max-cost",
    type=click.FloatRange(0, min_open=True),
    metavar="USD",
    help="Start no call once the reported cost reaches this sum.",
)
@shared.mode_option()
@click.option(
    "--dry-run", is_flag=True, help="Show who is installed, the commands and the prompts."
)
@click.option(
    "-y", "--yes", is_flag=True, help="Approve commands from the repository's discuss.toml."
)
@click.option("--json", "as_json", is_flag=True, help="Print the events as JSON lines.")
def command(
    file: str | None,
    names: tuple[str, ...],
    rounds: int | None,
    parallel: bool,
    blind: bool,
    pause: bool,
    until_agreed: bool,
    max_cost: float | None,
    mode: str | None,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Let agent CLIs take the turns, read-only and bounded. It never settles."""
    state = transaction.read(find.find(file))
    require_open(state)
    require_sound(state)
    agents, rules = config.choose_agents(state.settings, names), with_mode(state, mode).mode
    until_agreed = until_agreed or rules.until_agreed
    usual = CAP if until_agreed else state.settings.table("run").get("rounds", ROUNDS)
    limits = Limits(
        rounds or rules.rounds or usual,
        parallel,
        blind,
        until_agreed,
        max_cost,
        rules.everyone_required,
    )
    if dry_run:
        _show_plan(state, agents, limits, mode, as_json)
        return
    if pause and not console.has_terminal():
        raise DiscussError(
            "--pause needs a terminal; leave it out, or run one round at a time with --rounds 1"
        )
    _approve(state, agents, yes)
    console.tell(
        f"At most {plural(limits.rounds, 'round')} each for "
        f"{', '.join(agent.name for agent in agents)}."
    )
    for name in ("SIGTERM", "SIGHUP"):  # so that the agents are stopped too
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    pauses = (pause or rules.pause) and console.has_terminal()
    with Progress(as_json, max_cost is not None) as progress:
        reason, state = Run(state, agents, limits, progress.show, _pause if pauses else None).go(
            mode
        )
    if reason not in _EXIT_CODES and state.open_trails and not as_json:
        console.tell("\nFor you to decide:\n")
        console.say(wording.both_sides(state, state.open_trails))
    shared.report(state, go_on=reason not in _EXIT_CODES)
    sys.exit(_EXIT_CODES.get(reason, 0))


def _show_plan(
    state: State, agents: Sequence[config.Agent], limits: Limits, mode: str | None, as_json: bool
) -> None:
    for agent in config.with_fallbacks(agents):
        made = handoff(
            state.path,
            to=[str(agent.who)],
            inline=True,
            blind=limits.blind,
            role=agent.role,
            mode=mode,
            dry_run=True,
        )
        prompt, installed = made.prompts[0], agent.program(state.workspace.root) is not None
        if as_json:
            facts = {
                "agent": agent.name,
                "who": str(agent.who),
                "command": agent.command,
                "installed": installed,
            }
            console.say_json({"version": 1, "event": "plan", **facts, "prompt": prompt.text}, None)
        else:
            console.say(
                f"======== {agent.name}, as {agent.who}: "
                f"{'installed' if installed else 'not installed'}"
            )
            console.say(f"$ {shlex.join(agent.command)}\n\n{prompt.text}\n")
        shared.describe(state, prompt)


def _approve(state: State, agents: Sequence[config.Agent], yes: bool) -> None:
    new = config.unapproved(state.workspace.root, agents)
    if not new:
        return
    console.tell("This repository's discuss.toml names commands that would run as you:")
    console.tell(
        *(f"  {agent.name}: {shlex.join(agent.command)}".replace("\n", "\\n") for agent in new)
    )
    if not yes and not console.has_terminal():
        raise Refused(
            "they are not approved yet; read them, then run this at a terminal or with --yes"
        )
    if not yes and not click.confirm("Run them?", err=True):
        raise Refused("nothing was run")
    try:
        config.approve(state.workspace.root, new)
    except DiscussError as error:
        console.tell(f"Warning: the approval holds for this run only: {error}")


def _pause(state: State) -> bool:
    console.tell(f"\nSo far: {wording.tally(state)}.")
    with keyboard() as keys:
        typed = keys.line("Your note for the next round (Enter for none, q to stop): ")
        if typed is None or typed.strip().lower() == "q":
            return False
        steer(keys, state.path, typed)
    return True
