"""The bounded loop of `run`. It argues until there is a reason to stop, and never settles."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from stage_discuss.agents.config import Agent
from stage_discuss.agents.turn import Event, TreeChanged, Turns
from stage_discuss.markdown.text import digest
from stage_discuss.operations import rounds
from stage_discuss.operations.handoff import is_blind_opening
from stage_discuss.protocol import turns
from stage_discuss.store import transaction
from stage_discuss.store.locks import locked
from stage_discuss.store.state import State

ROUNDS = 2
CAP = 10  # rounds for each agent, when they go on until they agree


class Limits(NamedTuple):
    rounds: int = ROUNDS
    parallel: bool = False
    blind: bool = False
    until_agreed: bool = False
    max_cost: float | None = None
    everyone_required: bool = False


class _Stop(Exception):
    """Its argument is the reason in the `end` event."""


class Run:
    """`pause` is called between rounds, and returns false to stop."""

    def __init__(
        self,
        state: State,
        agents: Sequence[Agent],
        limits: Limits,
        emit: Callable[[Event], None],
        pause: Callable[[State], bool] | None = None,
    ) -> None:
        self.path: Path = state.path
        self.root, self.limits, self.pause, self._emit = state.workspace.root, limits, pause, emit
        strict = (agent._replace(optional=False, fallback=None) for agent in agents)
        self.agents = list(strict if limits.everyone_required else agents)
        self.turns = Turns(self.path, self.root, self._heard, self._may_spend)
        self.took_part: list[str] = []

    def _heard(self, event: Event) -> None:
        if event["event"] == "round" and event["who"] not in self.took_part:
            self.took_part.append(event["who"])
        self._emit({"version": 1} | event)

    def _may_spend(self) -> bool:
        return self.limits.max_cost is None or (self.turns.cost or 0) < self.limits.max_cost

    def go(self, mode: str | None = None) -> tuple[str, State]:
        """Returns why it stopped, and the discussion as it then is."""
        busy = f"another `discuss run` is working on {self.path.name}; wait for it, or stop it"
        with locked(self.path.parent, f"run-{digest(self.path.name)[:16]}", wait=0, busy=busy):
            details: Event = {}
            try:
                self._require_programs()
                rounds.enlist(self.path, [agent.who for agent in self.agents], mode)
                reason = self._rounds()
            except _Stop as stop:
                reason = stop.args[0]
            except TreeChanged as change:
                reason, details = "changed", {"message": str(change)}
            except KeyboardInterrupt:
                reason = "interrupted"
            state = transaction.read(self.path, deleted_ok=True)
            still = [trail.point.id for trail in state.open_trails]
            spent = {"tokens": self.turns.tokens, "cost": self.turns.cost}
            self._heard(
                {"event": "end", "reason": reason, "took_part": self.took_part, "open": still}
                | spent
                | details
            )
            return reason, state

    def _require_programs(self) -> None:
        """Spend nothing on a run that a missing program would end."""
        for agent in self.agents:
            if not any(each.optional or each.program(self.root) for each in agent.chain()):
                message = f"{agent.command[0]} is not installed"
                self._heard(
                    {
                        "event": "failure",
                        "agent": agent.name,
                        "who": str(agent.who),
                        "failure": "missing",
                        "message": message,
                    }
                )
                raise _Stop("failed")

    def _rounds(self) -> str:
        for cycle in range(self.limits.rounds):
            before = transaction.inspect(self.path)
            if cycle and self.pause and not self.pause(before):
                return "stopped"
            for batch, blind in self._batches(cycle):
                self._take(batch, blind)
            after = transaction.inspect(self.path)
            if after.trails and not after.open_trails:
                return "agreed"
            if not any(self._is_due(after, agent) for agent in self.agents):
                return "waiting"
            if self.limits.until_agreed and _positions(before) == _positions(after):
                return "stalled"
        return "limit"

    def _is_due(self, state: State, agent: Agent) -> bool:
        is_new = state.discussion.last_round_of(agent.who) is None
        return is_new or not state.trails or bool(turns.owed_points(state.discussion, agent.who))

    def _batches(self, cycle: int) -> Iterator[tuple[list[Agent], bool]]:
        """Who speaks together, and whether blind. Whoever was silent longest goes first."""
        state = transaction.inspect(self.path)
        by_who = {agent.who: agent for agent in self.agents}
        waiting = [by_who[who] for who in turns.by_longest_silence(state.discussion, list(by_who))]
        openers = [
            agent
            for agent in waiting
            if state.discussion.last_round_of(agent.who) is None
            and (self.limits.blind or is_blind_opening(state, agent.who))
        ]
        if openers and cycle == 0:  # together, so that none can read another's opening in the file
            yield openers, True
            return
        for group in [waiting] if self.limits.parallel else [[agent] for agent in waiting]:
            state = transaction.inspect(self.path)
            if due := [
                agent for agent in group if agent in self.agents and self._is_due(state, agent)
            ]:
                yield due, False

    def _take(self, batch: list[Agent], blind: bool) -> None:
        while batch:
            if not self._may_spend():
                raise _Stop("cost")
            failed = self.turns.take(batch, blind)
            if any(not (agent.optional or agent.fallback) for agent in failed):
                raise _Stop("failed")
            batch = []
            for agent in failed:
                rounds.leave(self.path, agent.who)
                self.agents.remove(agent)
                if agent.fallback and all(agent.fallback.who != other.who for other in self.agents):
                    stand_in = agent.fallback._replace(
                        role=agent.fallback.role or agent.role,
                        optional=agent.optional or agent.fallback.optional,
                    )
                    rounds.enlist(self.path, [stand_in.who])
                    self.agents.append(stand_in)
                    batch.append(stand_in)
            if not self.agents:
                raise _Stop("failed")


def _positions(state: State) -> object:
    """Where everyone stands; it is the same after a round in which nothing moved."""
    return {
        number: (
            trail.standing,
            {who: trail.positions(who)[-1] for who in (trail.point.author, *trail.latest)},
        )
        for number, trail in state.trails.items()
    }
