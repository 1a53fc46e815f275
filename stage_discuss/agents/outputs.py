"""Reading each tool's output: the reply, what it used, and failure under any disguise."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from stage_discuss import limits
from stage_discuss.agents.process import MOST_OUTPUT, Outcome
from stage_discuss.errors import DiscussError
from stage_discuss.markdown.text import has_words, shorten
from stage_discuss.store import files

_LOGIN = re.compile(
    r"(?i)\b(?:log ?in|sign ?in|logged (?:in|out)|authenticat\w+|unauthori[sz]ed|api.key|"
    r"credentials)\b"
)


class Answer(NamedTuple):
    """Tokens and cost are None where the tool does not report them. Cost is in US dollars."""

    text: str = ""
    tokens: int | None = None
    cost: float | None = None
    failure: str = ""  # its name
    message: str = ""


def read_answer(shape: str, outcome: Outcome) -> Answer:
    if outcome.stopped == "endless":
        return Answer(failure="endless", message=f"it wrote more than {MOST_OUTPUT // 1024**2} MiB")
    if outcome.stopped:
        return Answer(failure="timeout", message=f"it gave no answer in {outcome.seconds:.0f} s")
    try:
        stdout = files.decode(outcome.stdout, "its output").text
        answer = _READERS[shape](stdout) if stdout.strip() else Answer()
        limits.check_size(len(files.Text(answer.text).encode()))
    except limits.TooLarge as error:
        return Answer(failure="endless", message=f"its reply is {error}")
    except (DiscussError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
        text = outcome.stdout[:2000].decode(errors="replace")
        answer = Answer(failure="error", message=f"its output cannot be read: {shorten(text, 160)}")
    stderr = outcome.stderr[-2000:].decode(errors="replace").strip()
    said = answer.message or answer.text.strip() or stderr
    is_round = re.search(r"\bP\d|\bRound \d", answer.text)
    if (
        not is_round
        and len(said) < 2000
        and _LOGIN.search(f"{said} {stderr if outcome.code else ''}")
    ):
        return answer._replace(
            failure="login", message=f"it asks for a login: {shorten(said, 160)}"
        )
    if outcome.code:
        why = shorten(answer.message or stderr[-300:] or said, 300)
        return answer._replace(
            failure="exit", message=f"it exited with {outcome.code}: {why}".rstrip(": ")
        )
    if not answer.failure and not has_words(answer.text):
        return answer._replace(failure="empty", message="it printed no reply")
    return answer


def _failed(answer: Answer, error: Any) -> Answer:
    message = error.get("message", error) if isinstance(error, dict) else error
    return answer._replace(
        text="", failure="error", message=f"it reported an error: {shorten(str(message), 200)}"
    )


def _number(value: Any) -> Any:
    return value if type(value) in (int, float) and 0 <= value < 1e15 else None


def total(*values: Any) -> Any:
    """The sum of the values that are known; None when none is."""
    known = [value for value in map(_number, values) if value is not None]
    return sum(known) if known else None


def _object(text: str) -> Any:
    """The JSON object in an output that may have notices above it."""
    start = re.search(r"(?m)^\{", text)
    return json.JSONDecoder().raw_decode(text, start.start() if start else 0)[0]


def _events(text: str) -> list[Any]:
    events = [json.loads(line) for line in text.split("\n") if line.startswith("{")]
    if not events:
        raise ValueError("no events")
    return events


def _result(text: str) -> Answer:
    """claude and reasonix."""
    data = _object(text)
    usage = data.get("usage") or {}
    keys = (
        "input_tokens",
        "output_tokens",
        "cache_creation_input_tokens",
        "cache_read_input_tokens",
    )
    in_dollars = str(data.get("currency") or "USD").upper() in ("USD", "$")
    cost = _number(data.get("total_cost_usd")) if in_dollars else None
    answer = Answer(data.get("result") or "", total(*map(usage.get, keys)), cost)
    is_error = data.get("is_error") or str(data.get("subtype", "")).startswith("error")
    return _failed(answer, answer.text or data.get("subtype")) if is_error else answer


def _codex(text: str) -> Answer:
    answer, error = Answer(), None
    for event in _events(text):
        if event["type"] == "item.completed" and event["item"].get("type") == "agent_message":
            answer, error = answer._replace(text=event["item"]["text"]), None
        elif event["type"] == "turn.completed":
            usage = event.get("usage") or {}
            answer = answer._replace(
                tokens=total(answer.tokens, usage.get("input_tokens"), usage.get("output_tokens"))
            )
        elif event["type"] == "turn.failed":
            return _failed(answer, event.get("error", "the turn failed"))
        elif event["type"] == "error":  # it may only be reconnecting
            error = event
    return _failed(answer, error) if error and answer.tokens is None else answer


def _gemini(text: str) -> Answer:
    data = _object(text)
    models = ((data.get("stats") or {}).get("models") or {}).values()
    tokens = total(*((model.get("tokens") or {}).get("total") for model in models))
    answer = Answer(data.get("response") or "", tokens)
    return _failed(answer, data["error"]) if data.get("error") else answer


def _pi(text: str) -> Answer:
    ends = (event["message"] for event in _events(text) if event["type"] == "message_end")
    messages = [message for message in ends if message.get("role") == "assistant"]
    if not messages:
        return Answer()
    usages, last = [message.get("usage") or {} for message in messages], messages[-1]
    answer = Answer(
        "".join(part["text"] for part in last.get("content") or () if part.get("type") == "text"),
        total(*(u.get("totalTokens") or total(u.get("input"), u.get("output")) for u in usages)),
        total(*((usage.get("cost") or {}).get("total") for usage in usages)),
    )
    stop = last.get("stopReason", "stop")
    return (
        answer
        if stop == "stop"
        else _failed(answer, last.get("errorMessage") or f"it stopped for: {stop}")
    )


_READERS: dict[str, Callable[[str], Answer]] = {
    "text": Answer,
    "result": _result,
    "codex": _codex,
    "gemini": _gemini,
    "pi": _pi,
}
