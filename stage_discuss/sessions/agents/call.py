"""One request to one agent, with its repair: running it, and what it cost."""

import datetime
import re
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.prompts.build import Prompt
from stage_discuss.sessions.agents import gemini
from stage_discuss.sessions.agents.config import Agent
from stage_discuss.sessions.agents.formats import Answer, total
from stage_discuss.sessions.agents.guard import Guard
from stage_discuss.sessions.agents.outputs import read_answer
from stage_discuss.sessions.agents.process import Launch, Outcome, execute
from stage_discuss.store.acting import environment_for_agent
from stage_discuss.store.history.events import Usage
from stage_discuss.store.locks import output_folder

RunEvent = dict[str, Any]  # one line of `run --json`


class TreeChanged(Refused):
    """Something wrote to the work tree while an agent ran."""


@dataclass
class Call:
    agent: Agent
    prompt: str
    discussion: Path
    is_repair: bool = False
    seconds: float = 0.0
    tokens: int | None = None
    cost: float | None = None
    outcome: Outcome | None = None  # that of its latest process

    @property
    def usage(self) -> Usage:
        return {"tokens": self.tokens, "cost": self.cost, "seconds": round(self.seconds, 2)}

    def event(self, name: str, **details: object) -> RunEvent:
        who = str(self.agent.who)
        return {"version": 1, "event": name, "agent": self.agent.name, "who": who, **details}

    def start_event(self, prompt: Prompt) -> RunEvent:
        warnings = [*self.agent.warnings, *prompt.warnings]
        return self.event("start", includes=[*prompt.includes], warnings=warnings)

    def run(self, root: Path, cancel: threading.Event) -> Answer:
        agent = self.agent
        self.outcome = None
        program = agent.program(root)
        if program is None:
            return Answer().failed("missing", f"{agent.command[0]} is not installed")
        try:
            self.outcome = execute(self._launch(program, root), agent.timeout, cancel)
        except (OSError, ValueError, DiscussError) as error:
            return Answer().failed("missing", f"{program} cannot be started: {error}")
        answer = read_answer(agent.output, self.outcome)
        if agent.output == "gemini":
            answer = answer._replace(text=gemini.without_our_escapes(answer.text, self.prompt))
        self.seconds += self.outcome.seconds
        self.tokens = total(self.tokens, answer.tokens)
        self.cost = total(self.cost, answer.cost)
        return answer

    def _launch(self, program: str, root: Path) -> Launch:
        agent = self.agent
        environment = environment_for_agent(agent.who, root)
        launch = Launch([program, *agent.command[1:]], self.prompt, root, environment)
        if agent.output != "gemini":
            return launch
        if not agent.has_own_command:
            launch = gemini.without_hooks(launch, self.discussion)
        return gemini.without_mentions(launch)

    def require_no_changes(self, guard: Guard) -> None:
        if changes := guard.changes():
            raise TreeChanged(
                f"the work tree changed while {self.agent.name} ran: {', '.join(changes[:20])}. "
                f"Nothing was undone, so check those. Its output is in {self.save_output()}."
            )

    def ask_again(self, reply: str, why: str, request: str) -> RunEvent:
        """An agent remembers nothing, so the repair goes with the prompt and its own reply."""
        self.prompt = f"{self.prompt}\n\nYou replied:\n\n{as_code_block(reply)}\n\n{request}"
        self.is_repair = True
        return self.event("repair", message=why)

    def failure(self, failure: str, message: str) -> RunEvent:
        event = self.event("failure", **self.usage, failure=failure, message=message)
        if self.outcome:
            event["raw"] = str(self.save_output())
        return event

    def save_output(self) -> Path:
        time = datetime.datetime.now().strftime("%Y%m%d-%H%M%S")
        agent = re.sub(r"[^A-Za-z0-9_.-]", "_", self.agent.name)[:40]
        folder = output_folder(self.discussion.parent)
        descriptor, name = tempfile.mkstemp(".out", f"{time}-{agent}-", folder)
        with open(descriptor, "wb") as file:
            if self.outcome:
                file.write(self.outcome.stdout + b"\n--- stderr ---\n" + self.outcome.stderr)
        return Path(name)
