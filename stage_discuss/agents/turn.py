"""One batch of turns: call the agents, take each reply as it comes, ask once for a repair."""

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
from stage_discuss.agents.guard import Guard
from stage_discuss.agents.outputs import Answer, read_answer, total
from stage_discuss.agents.process import Outcome, execute
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.text import one_line
from stage_discuss.operations.add import add
from stage_discuss.operations.handoff import handoff
from stage_discuss.store.locks import output_folder

Event = dict[str, Any]


class TreeChanged(Exception):
    pass


@dataclass
class Call:
    agent: Agent
    prompt: str
    is_repair: bool = False
    seconds: float = 0.0
    tokens: int | None = None
    cost: float | None = None

    def event(self, name: str, **more: object) -> Event:
        spent = {"seconds": round(self.seconds, 2), "tokens": self.tokens, "cost": self.cost}
        who = {"agent": self.agent.name, "who": str(self.agent.who)}
        return {"event": name, **who, **(spent if name in ("round", "failure") else {}), **more}


class Turns:
    """`emit` hears of every step. `may_spend` is asked before a repair."""

    def __init__(
        self, path: Path, root: Path, emit: Callable[[Event], None], may_spend: Callable[[], bool]
    ) -> None:
        self.path, self.root, self.emit, self.may_spend = path, root, emit, may_spend
        self.tokens: int | None = None
        self.cost: float | None = None

    def take(self, agents: Sequence[Agent], blind: bool) -> list[Agent]:
        """Let agents answer the file as it is, at the same time. Returns those who failed."""
        roles = {agent.who: agent.role for agent in agents if agent.role}
        made = handoff(
            self.path, to=[str(a.who) for a in agents], inline=True, blind=blind, role=roles
        )
        guard, cancel, failed = Guard(self.root, self.path), threading.Event(), []
        with ThreadPoolExecutor(len(agents)) as pool:
            running: dict[Future[tuple[Answer, Outcome | None]], Call] = {}
            try:
                for agent, prompt in zip(agents, made.prompts, strict=True):
                    call = Call(agent, prompt.text)
                    self.emit(
                        call.event(
                            "start", includes=list(prompt.includes), warnings=list(prompt.warnings)
                        )
                    )
                    running[pool.submit(self._call, call, cancel)] = call
                while running:
                    done, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
                    for future in [future for future in running if future in done]:
                        call = running.pop(future)
                        step = self._finish(call, *future.result(), guard)
                        if step == "repair":
                            running[pool.submit(self._call, call, cancel)] = call
                        failed += [call.agent] * (step == "failure")
            finally:
                cancel.set()
        return failed

    def _call(self, call: Call, cancel: threading.Event) -> tuple[Answer, Outcome | None]:
        agent = call.agent
        program = agent.program(self.root)
        if program is None:
            return Answer(failure="missing", message=f"{agent.command[0]} is not installed"), None
        try:
            outcome = execute(
                [program, *agent.command[1:]], call.prompt, self.root, agent.timeout, cancel
            )
        except (OSError, ValueError) as error:
            return Answer(failure="missing", message=f"{program} cannot be started: {error}"), None
        return read_answer(agent.output, outcome), outcome

    def _finish(self, call: Call, answer: Answer, outcome: Outcome | None, guard: Guard) -> str:
        """Returns the name of the event that it emitted."""
        call.seconds += outcome.seconds if outcome else 0
        call.tokens, call.cost = total(call.tokens, answer.tokens), total(call.cost, answer.cost)
        self.tokens, self.cost = total(self.tokens, answer.tokens), total(self.cost, answer.cost)
        if changes := guard.changes():
            raise TreeChanged(
                f"the work tree changed while {call.agent.name} ran: "
                f"{', '.join(changes[:20])}. Nothing "
                f"was undone, so check those. Its output is in {self._keep(call, outcome)}."
            )
        event = None if answer.failure else self._add(call, answer.text)
        if event is None or event["event"] == "failure":
            event = event or call.event("failure", failure=answer.failure, message=answer.message)
            event |= {"raw": str(self._keep(call, outcome))} if outcome else {}
        self.emit(event)
        return str(event["event"])

    def _add(self, call: Call, reply: str) -> Event:
        usage = {"tokens": call.tokens, "cost": call.cost, "seconds": round(call.seconds, 2)}
        try:
            added = add(self.path, reply, who=str(call.agent.who), usage=usage)
            if added.outcome == "added":
                return call.event(
                    "round",
                    round=added.round.number,
                    message=added.reading,
                    remarks=list(added.remarks),
                )
            why, repair = f"it repeated Round {added.round.number}", ""
        except DiscussError as error:
            lines = [line for line in str(error).split("\n") if "--force" not in line]
            why, repair = (
                one_line(" ".join(lines[1:] or lines)),
                error.prompt if isinstance(error, Refused) else "",
            )
        if call.is_repair or not self.may_spend():
            return call.event("failure", failure="refused", message=why)
        # An agent remembers nothing, so the repair goes with the prompt and its own reply.
        repair = repair or f"It was refused: {why}. Write your new round."
        call.prompt = f"{call.prompt}\n\nYou replied:\n\n{as_code_block(reply)}\n\n{repair}"
        call.is_repair = True
        return call.event("repair", message=why)

    def _keep(self, call: Call, outcome: Outcome | None) -> Path:
        stamp = datetime.datetime.now().strftime("%Y%m%d-%H%M%S")
        prefix = f"{stamp}-{re.sub(r'[^A-Za-z0-9_.-]', '_', call.agent.name)[:40]}-"
        handle, name = tempfile.mkstemp(".out", prefix, output_folder(self.path.parent))
        with open(handle, "wb") as file:
            file.write(outcome.stdout + b"\n--- stderr ---\n" + outcome.stderr if outcome else b"")
        return Path(name)
