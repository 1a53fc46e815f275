"""The bounded loop of `run`. It goes on until there is a reason to stop, and never settles."""

from collections.abc import Callable, Iterator, Sequence
from typing import Literal, NamedTuple

from stage_discuss.actions.rounds import enlist, mark_as_left
from stage_discuss.agents.call import Budget, RunEvent, TreeChanged
from stage_discuss.agents.config import Agent
from stage_discuss.agents.tasks import write_rounds
from stage_discuss.markdown.text import digest
from stage_discuss.prompts.handoff import is_blind_opening
from stage_discuss.prompts.schedule import in_speaking_order, is_due, reason_to_stop_after_cycle
from stage_discuss.sealing import transaction
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import locked

DEFAULT_ROUNDS = 2  # for each agent

StopReason = Literal[
    "agreed", "waiting", "limit", "stalled", "cost", "failed", "changed", "stopped", "interrupted"
]


class RunOptions(NamedTuple):
    rounds: int = DEFAULT_ROUNDS
    parallel: bool = False
    blind: bool = False
    until_agreed: bool = False
    max_cost: float | None = None
    everyone_required: bool = False


class _Batch(NamedTuple):
    """Agents who write at the same time."""

    agents: list[Agent]
    blind: bool = False


class _Stop(Exception):
    def __init__(self, reason: StopReason) -> None:
        self.reason = reason


class Run:
    """One run of the agents on a discussion, cycle by cycle.

    `emit` is told of every step. `pause` is called between cycles, and returns false to stop.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        agents: Sequence[Agent],
        options: RunOptions,
        emit: Callable[[RunEvent], None],
        pause: Callable[[Snapshot], bool] | None = None,
    ) -> None:
        self.path = snapshot.path
        self.root = snapshot.workspace.root
        self.options = options
        self.emit = emit
        self.pause = pause
        self.agents = list(agents)
        if options.everyone_required:
            self.agents = [agent._replace(optional=False, fallback=None) for agent in agents]
        self.budget = Budget(options.max_cost)
        self.took_part: list[str] = []

    def go(self, mode: str | None = None) -> tuple[StopReason, Snapshot]:
        """Take the rounds. Returns why it stopped, and the discussion as it then is."""
        busy = f"another `discuss run` is working on {self.path.name}; wait for it, or stop it"
        with locked(self.path.parent, f"run-{digest(self.path.name)[:16]}", wait=0, busy=busy):
            details = {}
            try:
                self._require_programs()
                enlist(self.path, [agent.who for agent in self.agents], mode)
                reason = self._take_rounds()
            except _Stop as stop:
                reason = stop.reason
                if reason == "cost":
                    details["message"] = self.budget.why_no_more()
            except TreeChanged as change:
                reason = "changed"
                details["message"] = str(change)
            except KeyboardInterrupt:
                reason = "interrupted"

            snapshot = read_snapshot(self.path, deleted_ok=True)
            self._report(
                {
                    "event": "end",
                    "reason": reason,
                    "took_part": self.took_part,
                    "open": [trail.point.id for trail in snapshot.discussion.open_trails],
                    "tokens": self.budget.tokens,
                    "cost": self.budget.cost,
                    **details,
                }
            )
            return reason, snapshot

    def _report(self, event: RunEvent) -> None:
        if event["event"] == "round" and event["who"] not in self.took_part:
            self.took_part.append(event["who"])
        self.emit({"version": 1} | event)

    def _require_programs(self) -> None:
        """Stop at once if a required agent is not installed, so that nothing is spent."""
        for agent in self.agents:
            if any(
                member.optional or member.program(self.root) for member in agent.with_fallbacks()
            ):
                continue
            self._report(
                {
                    "event": "failure",
                    "agent": agent.name,
                    "who": str(agent.who),
                    "failure": "missing",
                    "message": f"{agent.command[0]} is not installed",
                }
            )
            raise _Stop("failed")

    def _take_rounds(self) -> StopReason:
        """Run cycles, in which each agent may write once, and return why they stopped."""
        for cycle in range(self.options.rounds):
            before = transaction.read_and_record(self.path)
            if cycle > 0 and self.pause and not self.pause(before):
                return "stopped"
            for batch in self._batches(is_first_cycle=cycle == 0):
                self._take_batch(batch)

            stop = reason_to_stop_after_cycle(
                transaction.read_and_record(self.path),
                [agent.who for agent in self.agents],
                began_after=len(before.discussion.rounds),
                until_agreed=self.options.until_agreed,
            )
            if stop:
                return stop
        return "limit"

    def _batches(self, is_first_cycle: bool) -> Iterator[_Batch]:
        """Yield the batches of one cycle.

        Each is worked out after the one before it has written.
        """
        snapshot = transaction.read_and_record(self.path)
        agent_of = {agent.who: agent for agent in self.agents}
        in_order = [agent_of[who] for who in in_speaking_order(snapshot, agent_of)]
        blind_openers = [agent for agent in in_order if self._opens_blind(snapshot, agent)]
        if is_first_cycle and blind_openers:
            # They run together, so that none can read another's opening in the file.
            yield _Batch(blind_openers, blind=True)
            return

        groups = [in_order] if self.options.parallel else [[agent] for agent in in_order]
        for group in groups:
            now = transaction.read_and_record(self.path)
            due = [agent for agent in group if agent in self.agents and is_due(now, agent.who)]
            if due:
                yield _Batch(due)

    def _opens_blind(self, snapshot: Snapshot, agent: Agent) -> bool:
        if snapshot.discussion.last_round_of(agent.who):
            return False
        return self.options.blind or is_blind_opening(snapshot, agent.who)

    def _take_batch(self, batch: _Batch) -> None:
        """Let a batch write, and then the fallbacks of those who failed."""
        agents = batch.agents
        while agents:
            if self.budget.why_no_more():
                raise _Stop("cost")
            failed = write_rounds(self.path, agents, batch.blind, self.budget, self._report)
            if any(not agent.optional and not agent.fallback for agent in failed):
                raise _Stop("failed")
            agents = []
            for agent in failed:
                if stand_in := self._replace_agent(agent):
                    agents.append(stand_in)
            if not self.agents:
                raise _Stop("failed")

    def _replace_agent(self, failed: Agent) -> Agent | None:
        """Drop an agent that failed, and return the fallback that takes its place."""
        mark_as_left(self.path, failed.who)
        self.agents.remove(failed)
        fallback = failed.fallback
        if fallback is None or any(fallback.who == agent.who for agent in self.agents):
            return None
        stand_in = fallback._replace(
            role=fallback.role or failed.role, optional=fallback.optional or failed.optional
        )
        enlist(self.path, [stand_in.who])
        self.agents.append(stand_in)
        return stand_in
