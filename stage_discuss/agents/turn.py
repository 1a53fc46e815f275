"""One batch of turns: call the agents, add each reply as it comes, and ask once for a repair."""

import datetime
import re
import tempfile
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stage_discuss.agents.config import Agent
from stage_discuss.agents.formats import Answer, total
from stage_discuss.agents.guard import Guard
from stage_discuss.agents.outputs import read_answer
from stage_discuss.agents.process import Outcome, execute
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.text import one_line
from stage_discuss.operations.add import add
from stage_discuss.operations.handoff import handoff
from stage_discuss.store.history.events import Usage
from stage_discuss.store.locks import output_folder

RunEvent = dict[str, Any]  # one line of `run --json`


class TreeChanged(Exception):
    """Something wrote to the work tree while an agent ran."""


@dataclass
class _Call:
    """One agent's turn, including its repair."""

    agent: Agent
    prompt: str
    is_repair: bool = False
    seconds: float = 0.0
    tokens: int | None = None
    cost: float | None = None
    outcome: Outcome | None = None  # that of its latest process

    @property
    def usage(self) -> Usage:
        return {"tokens": self.tokens, "cost": self.cost, "seconds": round(self.seconds, 2)}

    def event(self, name: str, **details: object) -> RunEvent:
        return {"event": name, "agent": self.agent.name, "who": str(self.agent.who), **details}


class TurnTaker:
    """`emit` is told of every step. `may_spend` is asked before a repair."""

    def __init__(
        self,
        path: Path,
        root: Path,
        emit: Callable[[RunEvent], None],
        may_spend: Callable[[], bool],
    ) -> None:
        self.path = path
        self.root = root
        self.emit = emit
        self.may_spend = may_spend
        self.tokens: int | None = None
        self.cost: float | None = None

    def take(self, agents: Sequence[Agent], blind: bool) -> list[Agent]:
        """Let agents answer the file as it is, at the same time. Returns those who failed."""
        roles = {agent.who: agent.role for agent in agents if agent.role}
        signatures = [str(agent.who) for agent in agents]
        prompts = handoff(self.path, to=signatures, inline=True, blind=blind, role=roles).prompts
        guard = Guard(self.root, self.path)
        calls = []
        for agent, prompt in zip(agents, prompts, strict=True):
            call = _Call(agent, prompt.text)
            calls.append(call)
            self.emit(call.event("start", includes=[*prompt.includes], warnings=[*prompt.warnings]))

        cancel = threading.Event()
        with ThreadPoolExecutor(len(agents)) as pool:
            try:
                return self._complete(
                    calls, guard, lambda call: pool.submit(self._run, call, cancel)
                )
            finally:
                cancel.set()

    def _complete(
        self, calls: Sequence[_Call], guard: Guard, start: Callable[[_Call], Future[Answer]]
    ) -> list[Agent]:
        running = {start(call): call for call in calls}
        failed = []
        while running:
            # The timeout lets Ctrl-C through on Windows.
            done, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            for future in [future for future in running if future in done]:
                call = running.pop(future)
                event = self._handle(call, future.result(), guard)
                self.emit(event)
                if event["event"] == "repair":
                    running[start(call)] = call
                elif event["event"] == "failure":
                    failed.append(call.agent)
        return failed

    def _run(self, call: _Call, cancel: threading.Event) -> Answer:
        agent = call.agent
        call.outcome = None
        program = agent.program(self.root)
        if program is None:
            return Answer().failed("missing", f"{agent.command[0]} is not installed")
        command = [program, *agent.command[1:]]
        try:
            call.outcome = execute(command, call.prompt, self.root, agent.timeout, cancel)
        except (OSError, ValueError) as error:
            return Answer().failed("missing", f"{program} cannot be started: {error}")
        call.seconds += call.outcome.seconds
        return read_answer(agent.output, call.outcome)

    def _handle(self, call: _Call, answer: Answer, guard: Guard) -> RunEvent:
        call.tokens = total(call.tokens, answer.tokens)
        call.cost = total(call.cost, answer.cost)
        self.tokens = total(self.tokens, answer.tokens)
        self.cost = total(self.cost, answer.cost)
        if changes := guard.changes():
            raise TreeChanged(
                f"the work tree changed while {call.agent.name} ran: {', '.join(changes[:20])}. "
                f"Nothing was undone, so check those. Its output is in {self._save_output(call)}."
            )
        if answer.failure:
            return self._failure(call, answer.failure, answer.message)
        return self._add(call, answer.text)

    def _add(self, call: _Call, reply: str) -> RunEvent:
        try:
            added = add(self.path, reply, who=str(call.agent.who), usage=call.usage)
        except Refused as refusal:
            why = " ".join(refusal.details) or str(refusal)
            return self._ask_again(call, reply, one_line(why), refusal.prompt)
        except DiscussError as error:
            return self._ask_again(call, reply, one_line(str(error)))
        if added.outcome == "duplicate":
            return self._ask_again(call, reply, f"it repeated Round {added.round.number}")
        return call.event(
            "round",
            **call.usage,
            round=added.round.number,
            message=added.reading,
            remarks=list(added.remarks),
        )

    def _ask_again(self, call: _Call, reply: str, why: str, repair_prompt: str = "") -> RunEvent:
        if call.is_repair or not self.may_spend():
            return self._failure(call, "refused", why)
        # An agent remembers nothing, so the repair goes with the prompt and its own reply.
        request = repair_prompt or f"It was refused: {why}. Write your new round."
        call.prompt = f"{call.prompt}\n\nYou replied:\n\n{as_code_block(reply)}\n\n{request}"
        call.is_repair = True
        return call.event("repair", message=why)

    def _failure(self, call: _Call, failure: str, message: str) -> RunEvent:
        event = call.event("failure", **call.usage, failure=failure, message=message)
        if call.outcome:
            event["raw"] = str(self._save_output(call))
        return event

    def _save_output(self, call: _Call) -> Path:
        time = datetime.datetime.now().strftime("%Y%m%d-%H%M%S")
        agent = re.sub(r"[^A-Za-z0-9_.-]", "_", call.agent.name)[:40]
        folder = output_folder(self.path.parent)
        descriptor, name = tempfile.mkstemp(".out", f"{time}-{agent}-", folder)
        with open(descriptor, "wb") as file:
            if call.outcome:
                file.write(call.outcome.stdout + b"\n--- stderr ---\n" + call.outcome.stderr)
        return Path(name)
