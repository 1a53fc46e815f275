"""Which agents there are, how each one is called, and which commands the user has approved."""

import os
import re
import tomllib
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest
from stage_discuss.protocol.participants import Participant, choose_model
from stage_discuss.store import files
from stage_discuss.store.programs import find_program
from stage_discuss.store.resources import load_role
from stage_discuss.store.settings import Settings, Table, suggest, user_folder, validate

_HERE = Path(__file__).parent
_DEFAULT_TIMEOUT = 600.0  # seconds
_SYSTEM_PROMPT = "You are a software engineer. You have no tools. Follow the message."
_APPROVALS_FILE = "approved-commands"  # beside the user's settings

PRESETS: dict[str, Table] = tomllib.loads(files.read_text(_HERE / "presets.toml").text)


class Agent(NamedTuple):
    """An agent CLI as it is set up: who it signs as, and how it is called."""

    name: str
    who: Participant
    command: tuple[str, ...]
    output: str  # the name of its output format
    role: str | None
    timeout: float
    optional: bool
    fallback: "Agent | None"
    needs_approval: bool  # the repository's settings give the command, or an unconfined preset
    is_confined: bool  # a coding agent that runs without tools, away from the repository
    needs_end_line: bool  # its CLI does not say when a reply was cut off
    warnings: tuple[str, ...] = ()  # given whenever it runs

    def program(self, root: Path) -> str | None:
        """Find the path of its program; None when that is not installed."""
        name = self.command[0]
        if os.path.dirname(name):
            name = str(root / name)
        return find_program(name, scripts_too=True)

    def with_fallbacks(self) -> Iterator["Agent"]:
        """Yield this agent, then each that stands in for the one before."""
        yield self
        if self.fallback:
            yield from self.fallback.with_fallbacks()


def choose_agents(settings: Settings, names: Sequence[str]) -> list[Agent]:
    """Take the named agents; or else those of the settings; or else the installed coding agents."""
    is_named_by_user = bool(names)
    names = names or _default_names(settings)
    if not names:
        raise DiscussError(
            f"no agent is installed or set up. Install one of {', '.join(PRESETS)} and name it "
            "with --agent, or add [agents.NAME] to discuss.toml."
        )
    agents = [_load_agent(settings, name, is_named_by_user) for name in dict.fromkeys(names)]
    signers: dict[Participant, str] = {}
    for agent in with_fallbacks(agents):
        first = signers.setdefault(agent.who, agent.name)
        if first != agent.name:
            raise DiscussError(
                f"{first} and {agent.name} both sign as {agent.who}; give each its own `sign_as`"
            )
    return agents


def with_fallbacks(agents: Sequence[Agent]) -> list[Agent]:
    """List the agents and all their fallbacks, each once."""
    return list(dict.fromkeys(member for agent in agents for member in agent.with_fallbacks()))


def _default_names(settings: Settings) -> list[str]:
    if chosen := settings.table("run").get("agents"):
        return list(chosen)
    configured = settings.table("agents")
    fallbacks = {values.get("fallback") for values in configured.values()}
    if primary := [name for name in configured if name not in fallbacks]:
        return primary
    automatic = [name for name, preset in PRESETS.items() if not preset.get("only_by_name")]
    return [name for name in automatic if find_program(name, scripts_too=True)]


def _load_agent(
    settings: Settings, given: str, is_named_by_user: bool, fallback_of: tuple[str, ...] = ()
) -> Agent:
    """Build an agent from its settings and its preset. `given` is `NAME` or `NAME:MODEL`."""
    name, _, model = given.partition(":")
    if name in fallback_of:
        circle = " -> ".join([*fallback_of, name])
        raise DiscussError(f"the fallbacks go in a circle: {circle}; correct discuss.toml")
    values = dict(settings.table("agents").get(name, {}))
    if model:
        validate({"agents": {"agent": {"model": model}}}, "settings", f"--agent {given}")
        values["model"] = model

    preset_name = _preset_name(settings, name, values)
    preset = PRESETS.get(preset_name, {})
    if preset.get("needs_model") and "model" not in values and "command" not in values:
        raise DiscussError(
            f"{name} needs a model; give --agent {name}:MODEL, or set `model` in [agents.{name}]"
        )
    if "role" in values:
        load_role(settings, values["role"])  # so that a wrong name costs no call
    fallback = None
    if "fallback" in values:
        fallback = _load_agent(settings, values["fallback"], False, (*fallback_of, name))

    in_repository = settings.from_repository.get("agents", {})
    is_repositorys_choice = "preset" in in_repository.get(name, {})
    if not is_named_by_user:
        is_repositorys_choice = bool(in_repository) or "agents" in settings.from_repository.get(
            "run", {}
        )
    has_repositorys_command = "command" in in_repository.get(name, {})
    return Agent(
        name=given,
        who=_signer(name, preset_name, values),
        command=tuple(_command(values, preset)),
        output=preset.get("output", "text"),
        role=values.get("role"),
        timeout=values.get("timeout", _DEFAULT_TIMEOUT),
        optional=values.get("optional", False),
        fallback=fallback,
        needs_approval=has_repositorys_command or (is_repositorys_choice and "caution" in preset),
        is_confined=preset.get("is_confined", False) and "command" not in values,
        needs_end_line=preset.get("needs_end_line", False) and "command" not in values,
        warnings=(preset["caution"],) if "caution" in preset else (),
    )


def _preset_name(settings: Settings, name: str, values: Table) -> str:
    """Name an agent's preset; empty for one that has only a command of its own."""
    if "command" in values and "preset" not in values:
        return ""
    preset_name: str = values.get("preset", name)
    if preset_name in PRESETS:
        return preset_name
    configured = settings.table("agents")
    if name in configured and "preset" not in values:
        hint = "Give it a `command` or a `preset`."
    else:
        hint = suggest(preset_name, [*PRESETS, *configured])
    raise DiscussError(f"no agent or preset is named {preset_name!r}. {hint}")


def _signer(name: str, preset_name: str, values: Table) -> Participant:
    try:
        return choose_model(_signature(name, preset_name, values))
    except DiscussError as error:
        raise DiscussError(f"discuss.toml: agents.{name}.sign_as: {error}") from None


def _signature(name: str, preset_name: str, values: Table) -> str:
    if "sign_as" in values:
        return str(values["sign_as"])
    if name == preset_name:
        return f"{values.get('model') or PRESETS[name]['name']} ({name} CLI)"
    return f"{name} ({preset_name or 'command'})"


def _command(values: Table, preset: Table) -> Iterator[str]:
    """Yield the agent's own command or its preset's, with each word in braces filled in."""
    model = values.get("model", "")
    own_command = values.get("command")
    for argument in own_command or preset["command"]:
        if argument == "{policy}":
            yield str(_HERE / "gemini-policy.toml")
        elif argument == "{system}":
            yield _SYSTEM_PROMPT
        elif own_command or argument != "{model}":
            yield argument.replace("{model}", model)
        elif model:
            yield from (part.replace("{model}", model) for part in preset["model_arguments"])


def unapproved_agents(root: Path, agents: Sequence[Agent]) -> list[Agent]:
    """List the agents whose command or its files this user has yet to approve."""
    approved = (files.read_if_exists(user_folder() / _APPROVALS_FILE) or b"").split()
    return [
        agent
        for agent in with_fallbacks(agents)
        if agent.needs_approval and _approval_digest(root, agent).encode() not in approved
    ]


def approve(root: Path, agents: Sequence[Agent]) -> None:
    """Remember that the user lets these agents' commands run in this repository."""
    lines = "\n".join(_approval_digest(root, agent) for agent in agents)
    files.append_lines(user_folder() / _APPROVALS_FILE, lines)


def _approval_digest(root: Path, agent: Agent) -> str:
    named = files_named_by(root, agent)
    contents = [(name, digest(files.read_if_exists(root / name) or b"")) for name in named]
    return digest(repr((str(root), agent.command, *contents)))


def files_named_by(root: Path, agent: Agent) -> list[str]:
    """List the repository's files that a command names: in an argument, or as a module."""
    words = set(agent.command)
    for argument in agent.command:
        words.update(re.split(r"""[\s=;&|<>()"']+""", argument))
    for option, module in pairwise(agent.command):
        if option == "-m":
            package = module.replace(".", "/")
            words.update([f"{package}.py", f"{package}/__main__.py"])
    paths = (Path(os.path.normpath(root / word)) for word in words)
    inside = (path for path in paths if path.is_relative_to(root) and os.path.isfile(path))
    return sorted({path.relative_to(root).as_posix() for path in inside})
