"""One request to one agent, with its repair: running it, reading its answer, and what it cost."""

import datetime
import re
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from stage_discuss import limits
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.text import has_words, shorten
from stage_discuss.protocol.ids import ID
from stage_discuss.protocol.model import Prompt
from stage_discuss.sessions.agents import claude, gemini
from stage_discuss.sessions.agents.config import Agent
from stage_discuss.sessions.agents.formats import READERS, Answer, Output, total
from stage_discuss.sessions.agents.guard import Guard
from stage_discuss.sessions.agents.process import MOST_OUTPUT, Launch, Outcome, execute
from stage_discuss.store import files
from stage_discuss.store.acting import environment_for_agent
from stage_discuss.store.history import Usage
from stage_discuss.store.workspace import Workspace, output_folder

RunEvent = dict[str, Any]  # one line of `run --json`

_LOGIN = re.compile(
    r"(?i)\b(?:log ?in|sign ?in|logged (?:in|out)|authenticat\w+|unauthori[sz]ed|api.key|"
    r"credentials)\b"
)
_LONGEST_NOTICE = 2000  # characters; anything longer is not a login notice


class TreeChanged(Refused):
    """Something wrote to the work tree while an agent ran."""


class Budget:
    """Adds up what calls cost, and says when `--max-cost` allows no more of them."""

    def __init__(self, max_cost: float | None) -> None:
        self.max_cost = max_cost
        self.tokens: int | None = None
        self.cost: float | None = None
        self.unknown_from = ""  # an agent that did not report the cost of a call

    def count(self, call: "Call", answer: Answer) -> None:
        self.tokens = total(self.tokens, answer.tokens)
        self.cost = total(self.cost, answer.cost)
        if call.outcome and answer.cost is None:
            self.unknown_from = call.agent.name

    def why_no_more(self) -> str:
        """Why no further call may start, as a sentence; empty when one may."""
        if self.max_cost is None:
            return ""
        if self.unknown_from:
            return (
                f"{self.unknown_from} did not report what its call cost, so --max-cost cannot "
                "bound this run. Leave that option out, and bound it with --rounds."
            )
        return "the cost has reached --max-cost." if (self.cost or 0) >= self.max_cost else ""


@dataclass
class Call:
    """One request to one agent. Its time, tokens and cost add up over the repair."""

    agent: Agent
    prompt: str
    discussion: Path
    is_repair: bool = False
    answer_count: int = 0  # how often its requests were answered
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
        """Run the agent's program on the prompt. A failure is returned in the answer."""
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
        if agent.output == "claude" and not agent.has_own_command:
            launch = claude.keep_deny_rules(launch)
        if agent.output == "gemini" and not agent.has_own_command:
            launch = gemini.without_hooks(gemini.keep_policies(launch), self.discussion)
        return gemini.without_mentions(launch) if agent.output == "gemini" else launch

    def require_no_changes(self, guard: Guard) -> None:
        if changes := guard.changes():
            raise TreeChanged(
                f"the work tree changed while {self.agent.name} ran: {', '.join(changes[:20])}. "
                f"Nothing was undone, so check those. Its output is in {self.save_output()}."
            )

    def ask_again(self, reply: str, why: str, request: str) -> RunEvent:
        """Turn the prompt into a request for a repair, and return the event that says so."""
        self._continue_with(reply, request)
        self.is_repair = True
        return self.event("repair", message=why)

    def answer(self, reply: str, answers: Prompt) -> RunEvent:
        """Add the answers to its requests to the prompt, and return the event that says so."""
        self._continue_with(reply, answers.text)
        self.answer_count += 1
        return self.event("requests", includes=[*answers.includes], warnings=[*answers.warnings])

    def _continue_with(self, reply: str, message: str) -> None:
        """An agent remembers nothing, so a further message goes with the prompt and its reply."""
        masker = Masker(Workspace.of(self.discussion).settings)
        added = f"You replied:\n\n{as_code_block(reply)}\n\n{message}"
        self.prompt += "\n\n" + masker.mask(added, "the reply")

    def failure(self, failure: str, message: str) -> RunEvent:
        """The event for a failure. It saves the output, if there is any."""
        event = self.event("failure", **self.usage, failure=failure, message=message)
        if self.outcome:
            event["raw"] = str(self.save_output())
        return event

    def save_output(self) -> Path:
        """Keep the latest process's stdout and stderr in a new file, and return its path."""
        time = datetime.datetime.now().strftime("%Y%m%d-%H%M%S")
        agent = re.sub(r"[^A-Za-z0-9_.-]", "_", self.agent.name)[:40]
        folder = output_folder(self.discussion.parent)
        descriptor, name = tempfile.mkstemp(".out", f"{time}-{agent}-", folder)
        with open(descriptor, "wb") as file:
            if self.outcome:
                file.write(self.outcome.stdout + b"\n--- stderr ---\n" + self.outcome.stderr)
        return Path(name)


def read_answer(output_format: str, outcome: Outcome) -> Answer:
    """Read what a program printed as a reply, or as the failure that explains it best."""
    if outcome.stopped == "endless":
        return Answer().failed("endless", f"it wrote more than {MOST_OUTPUT // 1024**2} MiB")
    if outcome.stopped:
        return Answer().failed("timeout", f"it gave no answer in {outcome.seconds:.0f} s")
    stderr = outcome.stderr.decode(errors="replace").strip()
    try:
        answer = _parse_output(output_format, outcome, stderr)
    except limits.TooLarge as error:
        return Answer().failed("endless", f"its reply is {error}")

    if answer.failure in ("login", "refused"):
        return answer
    stderr = stderr[-_LONGEST_NOTICE:]
    explanation = answer.message or answer.text.strip() or stderr
    if _asks_for_login(answer, explanation, stderr if outcome.code else ""):
        return answer.failed("login", f"it asks for a login: {shorten(explanation, 160)}")
    if outcome.code and answer.failure:
        return answer.failed("exit", answer.message)
    if outcome.code:
        why = shorten(stderr[-300:] or explanation, 300)
        return answer.failed("exit", f"it exited with {outcome.code}: {why}".rstrip(": "))
    if not answer.failure and not has_words(answer.text):
        return answer.failed("empty", "it printed no reply")
    return answer


def _parse_output(output_format: str, outcome: Outcome, stderr: str) -> Answer:
    try:
        stdout = files.decode(outcome.stdout, "its output").text
        answer = READERS[output_format](Output(stdout, stderr, outcome.code))
        size = len(files.Text(answer.text).encode())
    except (DiscussError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        start = shorten(outcome.stdout[:_LONGEST_NOTICE].decode(errors="replace"), 160)
        if not start:
            return Answer()
        return Answer().failed("error", f"its output cannot be read: {start}")
    limits.check_size(size)
    return answer


def _asks_for_login(answer: Answer, explanation: str, error_output: str) -> bool:
    """Guess from its words whether a tool that gave no error code asks for a login.

    Where it reported an error, its warnings do not count.
    """
    is_a_round = re.search(rf"\b{ID}|\bRound \d", answer.text)
    if answer.has_error_code or is_a_round or len(explanation) >= _LONGEST_NOTICE:
        return False
    if answer.failure:
        error_output = ""
    return _LOGIN.search(f"{explanation} {error_output}") is not None
