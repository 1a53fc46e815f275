"""Which agents there are, how each is called, and which commands the user has approved."""

import os
import shutil
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import digest
from stage_discuss.protocol.participants import Participant
from stage_discuss.protocol.participants import choose_model as participant
from stage_discuss.store import files, resources
from stage_discuss.store.schemas import nearest, validate
from stage_discuss.store.settings import Settings, user_folder

_HERE = Path(__file__).parent
PRESETS: dict[str, dict[str, Any]] = tomllib.loads((_HERE / "presets.toml").read_text("utf-8"))
TIMEOUT = 600.0  # seconds


class Agent(NamedTuple):
    name: str
    who: Participant
    command: tuple[str, ...]
    output: str
    role: str | None
    timeout: float
    optional: bool
    fallback: "Agent | None"
    from_repository: bool  # its command is the repository's word, not the user's

    def program(self, root: Path) -> str | None:
        """Where its program is. This also finds the `.cmd` files that npm makes on Windows."""
        name = self.command[0]
        found = shutil.which(str(root / name) if os.path.dirname(name) else name)
        # Windows looks in the current folder first, where a repository could plant a program.
        return str(found) if found and os.path.isabs(found) else None

    def chain(self) -> Iterator["Agent"]:
        yield self
        yield from self.fallback.chain() if self.fallback else ()


def with_fallbacks(agents: Sequence[Agent]) -> list[Agent]:
    return list(dict.fromkeys(each for agent in agents for each in agent.chain()))


def choose_agents(settings: Settings, names: Sequence[str]) -> list[Agent]:
    """The named agents; else those of the settings; else the coding agents that are installed."""
    configured = settings.table("agents")
    standby = {values.get("fallback") for values in configured.values()}
    names = (
        names
        or settings.table("run").get("agents")
        or [name for name in configured if name not in standby]
        or [name for name, p in PRESETS.items() if not p.get("only_by_name") and shutil.which(name)]
    )
    if not names:
        raise DiscussError(
            f"no agent is installed or set up. Install one of {', '.join(PRESETS)} and name it "
            "with --agent, or add [agents.NAME] to discuss.toml."
        )
    agents = [_agent(settings, name, ()) for name in dict.fromkeys(names)]
    signers: dict[Participant, str] = {}
    for agent in with_fallbacks(agents):
        if signers.setdefault(agent.who, agent.name) != agent.name:
            raise DiscussError(
                f"{signers[agent.who]} and {agent.name} both sign as {agent.who}; give each "
                f"its own `sign_as`"
            )
    return agents


def _agent(settings: Settings, given: str, above: tuple[str, ...]) -> Agent:
    name, _, model = given.partition(":")
    if name in above:
        raise DiscussError(
            f"the fallbacks go in a circle: {' -> '.join([*above, name])}; end it in discuss.toml"
        )
    configured = settings.table("agents")
    values = configured.get(name, {}) | ({"model": model} if model else {})
    if model:
        validate({"agents": {"agent": {"model": model}}}, "settings", f"--agent {given}")
    base = values.get("preset", "" if "command" in values else name)
    if base and base not in PRESETS:
        hint = (
            "Give it a `command` or a `preset`."
            if name in configured and "preset" not in values
            else ""
        )
        raise DiscussError(
            f"no agent or preset is named {base!r}. "
            f"{hint or nearest(base, [*PRESETS, *configured])}"
        )
    preset, model = PRESETS.get(base, {}), values.get("model", "")
    if preset.get("needs_model") and not model and "command" not in values:
        raise DiscussError(
            f"{name} needs a model: give --agent {name}:MODEL, or set `model` in [agents.{name}]"
        )
    if "role" in values:
        resources.role(settings, values["role"])
    signature = (
        f"{model or preset['name']} ({base} CLI)"
        if name == base
        else f"{name} ({base or 'command'})"
    )
    return Agent(
        name=given,
        who=participant(values.get("sign_as", signature)),
        command=tuple(_command(values.get("command"), preset, model)),
        output=preset.get("output", "text"),
        role=values.get("role"),
        timeout=values.get("timeout", TIMEOUT),
        optional=values.get("optional", False),
        fallback=_agent(settings, values["fallback"], (*above, name))
        if "fallback" in values
        else None,
        from_repository="command" in settings.layers[1].get("agents", {}).get(name, {}),
    )


def _command(own: list[str] | None, preset: dict[str, Any], model: str) -> Iterator[str]:
    for argument in own or preset["command"]:
        if argument == "{model}" and not own:
            yield from (
                part.replace("{model}", model) for part in preset["model_arguments"] if model
            )
        elif argument == "{policy}":
            yield str(_HERE / "gemini-policy.toml")
        else:
            yield argument.replace("{model}", model)


def _approval(root: Path, agent: Agent) -> str:
    return digest(repr((str(root), agent.command)))


def unapproved(root: Path, agents: Sequence[Agent]) -> list[Agent]:
    """Those whose command comes from the repository, and is new to this user in this place."""
    known = (files.current(user_folder() / "approved-commands") or b"").split()
    everyone = with_fallbacks(agents)
    return [a for a in everyone if a.from_repository and _approval(root, a).encode() not in known]


def approve(root: Path, agents: Sequence[Agent]) -> None:
    """Remember outside the repository, where it cannot approve itself."""
    files.append_lines(
        user_folder() / "approved-commands", "\n".join(_approval(root, a) for a in agents)
    )
