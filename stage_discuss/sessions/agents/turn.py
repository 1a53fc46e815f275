"""One batch of turns: call the agents, add each reply as it comes, and ask once for a repair."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path

from stage_discuss.checks import transaction
from stage_discuss.errors import DiscussError, Refused
from stage_discuss.markdown.text import one_line
from stage_discuss.operations.add import Answered, add, reading_of
from stage_discuss.operations.handoff import PromptOptions, write_prompts
from stage_discuss.operations.rounds import seal_last_round
from stage_discuss.protocol.model import Round
from stage_discuss.protocol.participants import Participant
from stage_discuss.sessions.agents.call import Budget, Call, RunEvent
from stage_discuss.sessions.agents.config import Agent
from stage_discuss.sessions.agents.formats import Answer
from stage_discuss.sessions.agents.guard import Guard
from stage_discuss.store.snapshot import Snapshot

_MOST_ANSWERS = 2  # to requests alone, in one turn


class TurnTaker:
    """Has agents write their rounds. `emit` is told of every step."""

    def __init__(
        self,
        path: Path,
        root: Path,
        emit: Callable[[RunEvent], None],
        budget: Budget,
    ) -> None:
        self.path = path
        self.root = root
        self.emit = emit
        self.budget = budget

    def take(self, agents: Sequence[Agent], blind: bool) -> list[Agent]:
        """Let agents answer the file as it is, at the same time. Returns those who failed."""
        roles = {agent.who: agent.role for agent in agents if agent.role}
        names = {agent.who: agent.name for agent in agents}
        readers = [agent.who for agent in agents if agent.has_file_tools]
        options = PromptOptions(
            inline=True, blind=blind, role=roles, agents=names, with_file_tools=readers
        )
        state, prompts, _ = transaction.change(
            self.path, lambda snapshot: write_prompts(snapshot, list(names), options)
        )
        guard = Guard(state, [agent.who for agent in agents])
        calls = []
        for agent, prompt in zip(agents, prompts, strict=True):
            call = Call(agent, prompt.text, self.path)
            calls.append(call)
            self.emit(call.start_event(prompt))

        cancel = threading.Event()
        with ThreadPoolExecutor(len(agents)) as pool:
            try:
                return self._complete(
                    calls, guard, lambda call: pool.submit(call.run, self.root, cancel)
                )
            finally:
                cancel.set()

    def _complete(
        self, calls: Sequence[Call], guard: Guard, start: Callable[[Call], Future[Answer]]
    ) -> list[Agent]:
        """Run the calls and their repairs to the end. Returns the agents who failed."""
        running = {start(call): call for call in calls}
        failed = []
        while running:
            # The timeout lets Ctrl-C through on Windows.
            done, _ = wait(running, timeout=0.5, return_when=FIRST_COMPLETED)
            for future in [future for future in running if future in done]:
                call = running.pop(future)
                event = self._handle(call, future.result(), guard)
                self.emit(event)
                if event["event"] in ("repair", "requests"):
                    running[start(call)] = call
                elif event["event"] == "failure":
                    failed.append(call.agent)
        return failed

    def _handle(self, call: Call, answer: Answer, guard: Guard) -> RunEvent:
        """Take an agent's answer. The event is `round`, `requests`, `repair` or `failure`."""
        self.budget.count(call, answer)
        call.require_no_changes(guard)
        try:
            own = _take_own_round(self.path, call.agent.who, len(guard.snapshot.discussion.rounds))
        except Refused as refusal:
            if not call.is_repair:
                return self._refused(call, answer.text, refusal)
            own = None  # its reply may hold the repair
        if own:
            remark = f"It wrote the round itself. What it said besides is in {call.save_output()}."
            return _round_event(call, own, [remark])
        if answer.failure:
            return call.failure(answer.failure, answer.message)
        return self._add(call, answer.text)

    def _add(self, call: Call, reply: str) -> RunEvent:
        try:
            added = add(
                self.path,
                reply,
                who=str(call.agent.who),
                usage=call.usage,
                is_whole=not call.agent.needs_end_line,
            )
        except Answered as answered:
            if call.answer_count == _MOST_ANSWERS or self.budget.why_no_more():
                request = "No more requests can be answered. Write your round with what you have."
                return self._ask_again(call, reply, "it only asked for more files", request)
            return call.answer(reply, answered.answers)
        except Refused as refusal:
            return self._refused(call, reply, refusal)
        except DiscussError as error:
            return self._ask_again(call, reply, one_line(str(error)))
        if added.outcome == "duplicate":
            return self._ask_again(call, reply, f"it repeated Round {added.round.number}")
        return _round_event(call, added.round, added.remarks)

    def _refused(self, call: Call, reply: str, refusal: Refused) -> RunEvent:
        why = " ".join(refusal.details) or str(refusal)
        if refusal.cause == "cut-off":
            why = str(refusal)
        return self._ask_again(call, reply, one_line(why), refusal.prompt)

    def _ask_again(self, call: Call, reply: str, why: str, repair_prompt: str = "") -> RunEvent:
        """Ask for a repair; or fail, if this was the repair or no more may be spent."""
        if call.is_repair:
            return call.failure("refused", why)
        if reason := self.budget.why_no_more():
            return call.failure("refused", f"{why} No repair was asked for: {reason}")
        request = repair_prompt or f"Your round needs a fix ({why}). Write your new round."
        return call.ask_again(reply, why, request)


def _round_event(call: Call, round_: Round, remarks: Sequence[str]) -> RunEvent:
    return call.event(
        "round", **call.usage, round=round_.number, message=reading_of(round_), remarks=[*remarks]
    )


def _take_own_round(path: Path, who: Participant, after: int) -> Round | None:
    """Seal and return a round that the agent wrote into the file itself, past the first `after`.

    One with errors is refused, with its repair prompt.
    """

    def act(snapshot: Snapshot) -> Round | None:
        round_ = snapshot.discussion.last_round_of(who)
        if round_ is None or round_.position <= after:
            return None
        if round_ is snapshot.unsealed:
            seal_last_round(snapshot)
        return round_

    return transaction.change(path, act)
