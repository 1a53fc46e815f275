"""Calling agents: run each program, read its answer, count the cost, and ask once for a repair."""

import contextlib
import datetime
import os
import re
import tempfile
import threading
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from stage_discuss import limits
from stage_discuss.agents import presets
from stage_discuss.agents.config import Agent
from stage_discuss.agents.formats import READERS, AgentResult, Output, total
from stage_discuss.agents.process import MOST_OUTPUT, Launch, ProcessResult, execute
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.evidence.secrets import Masker
from stage_discuss.markdown.escaping import as_code_block
from stage_discuss.markdown.text import digest, has_words, one_line, shorten
from stage_discuss.prompts.prompt import Prompt
from stage_discuss.protocol.ids import ID
from stage_discuss.protocol.participants import Participant
from stage_discuss.store import files, revisions
from stage_discuss.store.acting import environment_for_agent
from stage_discuss.store.history import History, Usage
from stage_discuss.store.snapshot import Snapshot, read_snapshot
from stage_discuss.store.workspace import Workspace, locked, markdown_files, output_folder


class _Tree(NamedTuple):
    head: str
    stamps: dict[str, tuple[int, int, int]]  # the size and times of each file
    discussions: dict[str, str]  # the digest of each


class Guard:
    """Remembers HEAD, the files that git does not ignore, and the discussions, to compare later.

    `writers` may each append a round of their own to this discussion.
    """

    def __init__(self, snapshot: Snapshot, writers: Collection[Participant] = ()) -> None:
        self.snapshot = snapshot
        self.writers = writers
        self.root = snapshot.workspace.root
        self.folder = snapshot.path.parent
        self.before = self._read_tree()

    def changes(self) -> list[str]:
        """List what has changed since, other than through a `discuss` command."""
        with locked(self.folder):
            before, now = self.before, self._read_tree()
            changed = {name for name, _ in before.stamps.items() ^ now.stamps.items()}
            changed |= {name for name, _ in before.discussions.items() ^ now.discussions.items()}
            if before.head != now.head:
                changed.add("HEAD")
            if self.snapshot.name in changed and self._has_only_their_rounds():
                changed.remove(self.snapshot.name)
            return sorted(name for name in changed if not self._was_written_by_us(name, now))

    def _has_only_their_rounds(self) -> bool:
        """Tell whether the discussion has only gained rounds, at most one by each of `writers`."""
        before = self.snapshot.discussion
        try:
            now = read_snapshot(self.snapshot.path).discussion
        except DiscussError:
            return False
        kept, added = now.rounds[: len(before.rounds)], now.rounds[len(before.rounds) :]
        is_same_above = [round_.text for round_ in kept] == [
            round_.text for round_ in before.rounds
        ]
        signers = {round_.signer for round_ in added}
        if now.head != before.head or not is_same_above or len(signers) != len(added):
            return False
        return bool(signers) and signers.issubset(self.writers)

    def _was_written_by_us(self, name: str, now: _Tree) -> bool:
        current = now.discussions.get(name)
        return current is not None and History(self.root / name, current).last_written == current

    def _read_tree(self) -> _Tree:
        workspace = Workspace(self.root)
        head = revisions.head(self.root) if workspace.is_git else ""
        discussions = self._discussion_digests(workspace)
        own_output = _output_files()  # `discuss run > log` changes a file too
        stamps = {}
        for name in workspace.source_files:
            with contextlib.suppress(OSError):
                status = os.lstat(os.path.join(self.root, name))
                if (status.st_dev, status.st_ino) not in own_output and name not in discussions:
                    stamps[name] = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        return _Tree(head, stamps, discussions)

    def _discussion_digests(self, workspace: Workspace) -> dict[str, str]:
        if not self.folder.is_dir():
            return {}
        return {
            workspace.name(path): digest(files.read_if_exists(path) or b"")
            for path in markdown_files(self.folder)
            if path.is_file() and path.name != "SKILL.md"
        }


def _output_files() -> set[tuple[int, int]]:
    """Return the device and inode of this process's stdout and stderr."""
    found = set()
    for descriptor in (1, 2):
        with contextlib.suppress(OSError):
            status = os.fstat(descriptor)
            found.add((status.st_dev, status.st_ino))
    return found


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

    def count(self, call: "Call", answer: AgentResult) -> None:
        self.tokens = total(self.tokens, answer.tokens)
        self.cost = total(self.cost, answer.cost)
        if call.outcome and answer.cost is None:
            self.unknown_from = call.agent.name

    def why_no_more(self) -> str:
        """Say why no further call may start, as a sentence; empty when one may."""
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
    request_trips: int = 0  # how often its requests were answered
    characters_answered: int = 0  # the characters of those answers
    seconds: float = 0.0
    tokens: int | None = None
    cost: float | None = None
    outcome: ProcessResult | None = None  # that of its latest process

    @property
    def usage(self) -> Usage:
        return {"tokens": self.tokens, "cost": self.cost, "seconds": round(self.seconds, 2)}

    def event(self, name: str, **details: object) -> RunEvent:
        who = str(self.agent.who)
        return {"version": 1, "event": name, "agent": self.agent.name, "who": who, **details}

    def start_event(self, prompt: Prompt) -> RunEvent:
        warnings = [*self.agent.warnings, *prompt.warnings]
        return self.event("start", includes=[*prompt.includes], warnings=warnings)

    def run(self, root: Path, cancel: threading.Event) -> AgentResult:
        """Run the agent's program on the prompt. A failure is returned in the answer."""
        agent = self.agent
        self.outcome = None
        program = agent.program(root)
        if program is None:
            return AgentResult().failed("missing", f"{agent.command[0]} is not installed")
        try:
            self.outcome = execute(self._launch(program, root, cancel), agent.timeout, cancel)
        except (OSError, ValueError, DiscussError) as error:
            return AgentResult().failed("missing", f"{program} cannot be started: {error}")
        answer = read_answer(agent.output, self.outcome)
        if agent.output == "gemini":
            answer = answer._replace(
                text=presets.unescape_gemini_mentions(answer.text, self.prompt)
            )
        self.seconds += self.outcome.seconds
        self.tokens = total(self.tokens, answer.tokens)
        self.cost = total(self.cost, answer.cost)
        return answer

    def _launch(self, program: str, root: Path, cancel: threading.Event) -> Launch:
        agent = self.agent
        environment = environment_for_agent(agent.who, root)
        launch = Launch([program, *agent.command[1:]], self.prompt, root, environment)
        if agent.is_confined:
            launch = presets.confine(launch, agent.output, cancel)
        return presets.escape_gemini_mentions(launch) if agent.output == "gemini" else launch

    def require_no_changes(self, guard: Guard) -> None:
        if changes := guard.changes():
            raise TreeChanged(
                f"the work tree changed while {self.agent.name} ran: {', '.join(changes[:20])}. "
                f"Nothing was undone, so check those. Its output is in {self.save_output()}."
            )

    def ask_for_repair(self, reply: str, refusal: Refused, budget: Budget) -> RunEvent:
        """Turn the prompt into a request for a repair; or fail, if none may be asked for."""
        details = "" if refusal.cause == "cut-off" else " ".join(refusal.details)
        why = one_line(details or str(refusal))
        if self.is_repair:
            return self.failure("refused", why)
        if reason := budget.why_no_more():
            return self.failure("refused", f"{why} No repair was asked for: {reason}")
        self._continue_with(reply, refusal.prompt or f"It needs a fix ({why}). Write it again.")
        self.is_repair = True
        return self.event("repair", message=why)

    def answer_requests(self, reply: str, answers: Prompt) -> RunEvent:
        """Add the answers to its requests to the prompt, and return the event that says so."""
        self._continue_with(reply, answers.text)
        self.request_trips += 1
        self.characters_answered += len(answers.text)
        return self.event("requests", includes=[*answers.includes], warnings=[*answers.warnings])

    def _continue_with(self, reply: str, message: str) -> None:
        """Append the agent's reply and our next message to the prompt: it remembers nothing."""
        masker = Masker(Workspace.of(self.discussion).settings)
        added = f"You replied:\n\n{as_code_block(masker.mask(reply, 'the reply'))}\n\n{message}"
        self.prompt += "\n\n" + masker.mask_again(added, "the reply")

    def failure(self, failure: str, message: str) -> RunEvent:
        """Make the event for a failure, and save the output if there is any."""
        event = self.event("failure", **self.usage, failure=failure, message=message)
        if self.outcome:
            event["raw"] = str(self.save_output())
        return event

    def save_output(self) -> Path:
        """Keep the latest process's stdout and stderr in a new file, and return its path."""
        time = datetime.datetime.now().strftime("%Y%m%d-%H%M%S")
        agent = re.sub(r"[^A-Za-z0-9_.-]", "_", self.agent.name)[:40]
        folder = output_folder(self.discussion.parent)
        descriptor, name = tempfile.mkstemp(
            ".out", f"{self.discussion.stem[:120]}.{time}-{agent}-", folder
        )
        with open(descriptor, "wb") as file:
            if self.outcome:
                file.write(self.outcome.stdout + b"\n--- stderr ---\n" + self.outcome.stderr)
        return Path(name)


def read_answer(output_format: str, outcome: ProcessResult) -> AgentResult:
    """Read what a program printed as a reply, or as the failure that explains it best."""
    if outcome.stopped == "endless":
        return AgentResult().failed("endless", f"it wrote more than {MOST_OUTPUT // 1024**2} MiB")
    if outcome.stopped:
        return AgentResult().failed("timeout", f"it gave no answer in {outcome.seconds:.0f} s")
    stderr = outcome.stderr.decode(errors="replace").strip()
    try:
        answer = _parse_output(output_format, outcome, stderr)
    except limits.TooLarge as error:
        return AgentResult().failed("endless", f"its reply is {error}")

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


def _parse_output(output_format: str, outcome: ProcessResult, stderr: str) -> AgentResult:
    try:
        stdout = files.decode(outcome.stdout, "its output").text
        answer = READERS[output_format](Output(stdout, stderr, outcome.code))
        size = len(files.Text(answer.text).encode())
    except (DiscussError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        start = shorten(outcome.stdout[:_LONGEST_NOTICE].decode(errors="replace"), 160)
        if not start:
            return AgentResult()
        return AgentResult().failed("error", f"its output cannot be read: {start}")
    limits.check_size(size)
    return answer


def _asks_for_login(answer: AgentResult, explanation: str, error_output: str) -> bool:
    """Guess from its words whether a tool that gave no error code asks for a login.

    If its output has an error message, search only that, and not stderr.
    """
    is_a_round = re.search(rf"\b{ID}|\bRound \d", answer.text)
    if answer.has_error_code or is_a_round or len(explanation) >= _LONGEST_NOTICE:
        return False
    if answer.failure:
        error_output = ""
    return _LOGIN.search(f"{explanation} {error_output}") is not None


def call_agents(
    calls: Sequence[Call],
    take: Callable[[Call, AgentResult], RunEvent],
    guard: Guard,
    budget: Budget,
    emit: Callable[[RunEvent], None],
) -> list[RunEvent]:
    """Run the calls at the same time, and return the last event of each.

    `take` uses an answer. If it raises `Refused`, that agent is asked once for a repair.
    """
    cancel = threading.Event()
    root = guard.snapshot.workspace.root
    last_events = []
    with ThreadPoolExecutor(len(calls)) as pool:
        try:
            running = {pool.submit(call.run, root, cancel): call for call in calls}
            while running:
                # The timeout lets Ctrl-C through on Windows.
                done, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
                for future in [future for future in running if future in done]:
                    call = running.pop(future)
                    answer = future.result()
                    budget.count(call, answer)
                    call.require_no_changes(guard)
                    try:
                        event = take(call, answer)
                    except Refused as refusal:
                        event = call.ask_for_repair(answer.text, refusal, budget)
                    emit(event)
                    if event["event"] in ("repair", "requests"):
                        running[pool.submit(call.run, root, cancel)] = call
                    else:
                        last_events.append(event)
        finally:
            cancel.set()
    return last_events
