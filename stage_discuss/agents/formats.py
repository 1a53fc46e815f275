"""The output format of each agent CLI. A reader raises when the output has another shape."""

import json
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from stage_discuss.markdown.text import shorten

_TOKEN_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
)


class Answer(NamedTuple):
    """Tokens and cost are None where the tool does not report them."""

    text: str = ""
    tokens: int | None = None
    cost: float | None = None  # in US dollars
    failure: str = ""  # its name, as in `run --json`
    message: str = ""

    def failed(self, failure: str, message: str) -> "Answer":
        return self._replace(failure=failure, message=message)


def total(*values: Any) -> Any:
    """The sum of the values that are plausible numbers; None when none is."""
    known = [value for value in values if type(value) in (int, float) and 0 <= value < 1e15]
    return sum(known) if known else None


def _with_reported_error(answer: Answer, error: Any) -> Answer:
    if isinstance(error, dict):
        error = error.get("message", error)
    message = f"it reported an error: {shorten(str(error), 200)}"
    return answer._replace(text="").failed("error", message)


def _json_object(output: str) -> Any:
    """The JSON object in an output that may have notices above it."""
    opening = re.search(r"(?m)^\{", output)
    value, _ = json.JSONDecoder().raw_decode(output, opening.start() if opening else 0)
    return value


def _json_lines(output: str) -> list[Any]:
    events = [json.loads(line) for line in output.split("\n") if line.startswith("{")]
    if not events:
        raise ValueError("no events")
    return events


def _read_result(output: str) -> Answer:
    """The format of claude and reasonix."""
    data = _json_object(output)
    usage = data.get("usage") or {}
    tokens = total(*(usage.get(key) for key in _TOKEN_COUNTS))
    cost = None
    if str(data.get("currency") or "USD").upper() in ("USD", "$"):
        cost = total(data.get("total_cost_usd"))
    answer = Answer(data.get("result") or "", tokens, cost)
    if data.get("is_error") or str(data.get("subtype", "")).startswith("error"):
        return _with_reported_error(answer, answer.text or data.get("subtype"))
    return answer


def _read_codex(output: str) -> Answer:
    text = ""
    tokens = None
    last_error = None
    for event in _json_lines(output):
        if event["type"] == "item.completed" and event["item"].get("type") == "agent_message":
            text = event["item"]["text"]
            last_error = None
        elif event["type"] == "turn.completed":
            usage = event.get("usage") or {}
            tokens = total(tokens, usage.get("input_tokens"), usage.get("output_tokens"))
        elif event["type"] == "turn.failed":
            return _with_reported_error(Answer(text, tokens), event.get("error", "the turn failed"))
        elif event["type"] == "error":  # it may only be reconnecting
            last_error = event
    if last_error and tokens is None:
        return _with_reported_error(Answer(text, tokens), last_error)
    return Answer(text, tokens)


def _read_gemini(output: str) -> Answer:
    data = _json_object(output)
    stats = data.get("stats") or {}
    tokens = None
    for model in (stats.get("models") or {}).values():
        tokens = total(tokens, (model.get("tokens") or {}).get("total"))
    answer = Answer(data.get("response") or "", tokens)
    if data.get("error"):
        return _with_reported_error(answer, data["error"])
    return answer


def _read_pi(output: str) -> Answer:
    ended = [event["message"] for event in _json_lines(output) if event["type"] == "message_end"]
    messages = [message for message in ended if message.get("role") == "assistant"]
    if not messages:
        return Answer()

    tokens = None
    cost = None
    for message in messages:
        usage = message.get("usage") or {}
        used = usage.get("totalTokens") or total(usage.get("input"), usage.get("output"))
        tokens = total(tokens, used)
        cost = total(cost, (usage.get("cost") or {}).get("total"))

    last = messages[-1]
    parts = [part["text"] for part in last.get("content") or () if part.get("type") == "text"]
    answer = Answer("".join(parts), tokens, cost)
    stop_reason = last.get("stopReason", "stop")
    if stop_reason == "stop":
        return answer
    return _with_reported_error(
        answer, last.get("errorMessage") or f"it stopped for: {stop_reason}"
    )


# By the `output` of a preset.
READERS: dict[str, Callable[[str], Answer]] = {
    "text": Answer,
    "result": _read_result,
    "codex": _read_codex,
    "gemini": _read_gemini,
    "pi": _read_pi,
}
