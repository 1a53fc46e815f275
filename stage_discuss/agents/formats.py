"""The output format of each agent CLI. A reader raises when the output has another shape."""

import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from stage_discuss.markdown.text import shorten
from stage_discuss.protocol.ids import ID

_TOKEN_COUNTS = (
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
)
_UNAUTHORIZED = 401
_GEMINI_NO_LOGIN = 41
_GEMINI_UNTRUSTED = 55

_ROUND_HEADING = re.compile(r"(?im)^[#* ]{0,9}round \d")
_RECORD = re.compile(r"(?m)^\W*+BEGIN RECORD")
_ENTRY = re.compile(rf"(?m)^[-*] \**{ID}")
_TITLE = re.compile(r"(?m)^# ")
_STARTS_A_LINE = re.compile(rf"#{{1,6}} |[-*] \**{ID}")


class Output(NamedTuple):
    stdout: str
    stderr: str
    code: int


class AgentResult(NamedTuple):
    """An agent's reply or its failure. Tokens and cost are None where it does not report them."""

    text: str = ""
    tokens: int | None = None
    cost: float | None = None  # in US dollars
    failure: str = ""  # its name, as in `run --json`
    message: str = ""
    has_error_code: bool = False  # the tool named the cause, so its words need not be searched

    def failed(self, failure: str, message: str) -> "AgentResult":
        return self._replace(failure=failure, message=message)


def total(*values: Any) -> Any:
    """Add up the values that are plausible numbers; None when none is."""
    known = [value for value in values if type(value) in (int, float) and 0 <= value < 1e15]
    return sum(known) if known else None


def _read_text(output: Output) -> AgentResult:
    return AgentResult(output.stdout)


def _read_claude(output: Output) -> AgentResult:
    events = _json_objects(output.stdout)
    return _read_result(events, _join_claude_messages(events), _TOKEN_COUNTS)


def _join_claude_messages(events: Sequence[Any]) -> list[str]:
    """Join claude's pieces of text into messages.

    At its limit of tokens, claude goes on by itself. Only a tool call ends a message.
    """
    messages = [""]
    for event in events:
        if event.get("type") != "assistant" or event.get("parent_tool_use_id"):
            continue
        for block in event["message"]["content"]:
            if block["type"] == "tool_use":
                messages.append("")
            elif block["type"] == "text":
                messages[-1] = _append_piece(messages[-1], block["text"])
    return [message for message in messages if message]


def _append_piece(text: str, piece: str) -> str:
    """Append a piece of text, with a line end if it starts a heading or an entry.

    A piece may go on in the middle of a word. A line end between two pieces is lost.
    """
    if text and not text.endswith("\n") and _STARTS_A_LINE.match(piece):
        return f"{text}\n{piece}"
    return text + piece


def _read_reasonix(output: Output) -> AgentResult:
    """Read a result like claude's, but which counts the cached tokens among the input as well."""
    events = _json_objects(output.stdout)
    messages = []
    is_cut = False
    for event in events:
        if event.get("kind") == "message":
            messages.append(event.get("text", ""))
        elif event.get("kind") == "usage":  # a new answer of the model has ended
            is_cut = False
        elif event.get("kind") == "notice" and "max output tokens" in event.get("text", ""):
            is_cut = True
    answer = _read_result(events, messages, ("input_tokens", "output_tokens"))
    return _cut_off(answer) if is_cut else answer


def _read_result(events: Sequence[Any], messages: list[str], counts: Sequence[str]) -> AgentResult:
    """Read the result that ends some events. `counts` are the keys of its tokens."""
    results = (event for event in events if "kind" not in event)
    result = [event for event in results if event.get("type", "result") == "result"][-1]
    usage = result.get("usage") or {}
    tokens = total(*(usage.get(key) for key in counts))
    cost = None
    if str(result.get("currency") or "USD").upper() in ("USD", "$"):
        cost = total(result.get("total_cost_usd"))
    last_piece = result.get("result") or ""
    answer = AgentResult(last_piece, tokens, cost)

    cause = result.get("api_error")
    if cause == "max_output_tokens" or result.get("stop_reason") == "max_tokens":
        return _cut_off(answer)
    if result.get("is_error") or str(result.get("subtype", "")).startswith("error"):
        code = (
            result.get("api_error_status") or cause or _http_status(r"\(HTTP (\d{3})\)", last_piece)
        )
        error = last_piece or result.get("subtype")
        return _fail_with_error(answer, error, code, is_login=cause == "no_credential")
    if not messages or last_piece.strip() not in messages[-1]:
        messages.append(last_piece)
    return answer._replace(text=_whole_reply(messages))


def _read_codex(output: Output) -> AgentResult:
    """Read the reply, the tokens and any error from codex's JSON lines."""
    messages = []
    tokens = None
    error = None
    for event in _json_objects(output.stdout):
        if event["type"] == "item.completed" and event["item"].get("type") == "agent_message":
            messages.append(event["item"]["text"])
            error = None
        elif event["type"] == "turn.completed":
            usage = event.get("usage") or {}
            tokens = total(tokens, usage.get("input_tokens"), usage.get("output_tokens"))
            error = None
        elif event["type"] == "turn.failed":
            error = event.get("error", "the turn failed")
            break
        elif event["type"] == "error" and tokens is None:  # it may only be reconnecting
            error = event

    answer = AgentResult(_whole_reply(messages), tokens)
    if error is None:
        return answer
    if "reason: max_output_tokens" in str(error):
        return _cut_off(answer)
    return _fail_with_error(answer, error, _http_status(r"\bstatus:? (\d{3})\b", str(error)))


def _read_gemini(output: Output) -> AgentResult:
    """Read the reply, the tokens and any error from gemini's JSON and exit code."""
    if output.code == _GEMINI_UNTRUSTED:  # only under a `command` of the user's own
        message = "it does not trust this folder; start `gemini` here once, and trust it"
        return AgentResult(has_error_code=True).failed("error", message)
    if output.stdout.strip():
        data = _fold_gemini_events(_json_objects(output.stdout))
    else:
        data = _read_gemini_stderr(output.stderr)
    stats = data.get("stats") or {}
    tokens = total(stats.get("total_tokens"))
    for model in (stats.get("models") or {}).values():
        tokens = total(tokens, (model.get("tokens") or {}).get("total"))
    answer = AgentResult(data.get("response") or "", tokens)

    is_login = output.code == _GEMINI_NO_LOGIN
    if error := data.get("error"):
        code = error.get("code") if isinstance(error, dict) else None
        code = code or _http_status(r"(?m)^  status: (\d{3})$", output.stderr)
        return _fail_with_error(answer, error, code, is_login)
    if is_login:
        return _fail_with_error(answer, output.stderr[-300:], output.code, is_login)
    return answer


def _fold_gemini_events(events: Sequence[Any]) -> Any:
    """Fold a stream of events into the object of `--output-format json`, with every message."""
    if "type" not in events[0]:
        return events[0]
    messages = [""]
    summary = {"status": "error"}  # until a result says otherwise
    error = "its stream of events broke off"
    for event in events:
        if event["type"] == "message" and event["role"] == "assistant":
            messages[-1] += event["content"]
        elif event["type"] == "tool_use":
            messages.append("")
        elif event["type"] == "result":
            summary = event
        elif event["type"] == "error":
            error = event.get("message") or error
    if summary.get("status") == "error" and not summary.get("error"):
        summary["error"] = error
    return summary | {"response": _whole_reply(list(filter(None, messages)))}


def _read_gemini_stderr(stderr: str) -> Any:
    """Read the JSON that ends gemini's stderr when it fails, below warnings and a stack trace."""
    starts = [found.start() for found in re.finditer(r'(?m)^\{\s*"', stderr)]
    if not starts:
        return {}
    return _json_objects(stderr[starts[-1] :])[0]


def _read_pi(output: Output) -> AgentResult:
    """Read the reply, the tokens, the cost and any error from pi's JSON lines."""
    events = _json_objects(output.stdout)
    ended = [event["message"] for event in events if event["type"] == "message_end"]
    messages = [message for message in ended if message.get("role") == "assistant"]
    if not messages:
        return AgentResult()

    tokens = None
    cost = None
    texts = []
    for message in messages:
        usage = message.get("usage") or {}
        used = usage.get("totalTokens") or total(usage.get("input"), usage.get("output"))
        tokens = total(tokens, used)
        cost = total(cost, (usage.get("cost") or {}).get("total"))
        parts = message.get("content") or ()
        texts.append("".join(part["text"] for part in parts if part.get("type") == "text"))

    last = messages[-1]
    answer = AgentResult(_whole_reply(texts), tokens, cost)
    stop_reason = last.get("stopReason", "stop")
    if stop_reason == "stop":
        return answer
    if stop_reason == "length":
        return _cut_off(answer)
    error = last.get("errorMessage") or f"it stopped for: {stop_reason}"
    return _fail_with_error(answer, error, _http_status(r"^(\d{3})\b", error))


def _json_objects(output: str) -> list[Any]:
    """Parse the JSON objects that begin a line. Notices may stand between them."""
    objects = []
    end = 0
    for opening in re.finditer(r'(?m)^\{\s*"', output):
        if opening.start() >= end:
            value, end = json.JSONDecoder().raw_decode(output, opening.start())
            objects.append(value)
    if not objects:
        raise ValueError("no JSON object")
    return objects


def _whole_reply(messages: Sequence[str]) -> str:
    """Join the message in which the reply begins with all later ones. The rest is chatter."""

    def having(pattern: re.Pattern[str]) -> list[int]:
        return [index for index, message in enumerate(messages) if pattern.search(message)]

    starts = having(_RECORD)[-1:] or having(_ROUND_HEADING)[-1:] or having(_ENTRY)
    starts = starts or having(_TITLE)[-1:] or [-1]
    return "\n\n".join(messages[starts[0] :])


def _fail_with_error(
    answer: AgentResult, error: Any, code: object = None, is_login: bool = False
) -> AgentResult:
    """Turn an answer into the failure for an error that the tool reported."""
    if isinstance(error, dict):
        error = error.get("message", error)
    words = shorten(str(error), 300)
    if isinstance(code, int) and str(code) not in words:
        words += f" ({code})"
    answer = answer._replace(text="", has_error_code=code is not None)
    if is_login or code == _UNAUTHORIZED:
        return answer.failed("login", f"it asks for a login: {words}")
    return answer.failed("error", f"it reported an error: {words}")


def _cut_off(answer: AgentResult) -> AgentResult:
    answer = answer._replace(text="", has_error_code=True)
    return answer.failed("refused", "its reply was cut off at the model's limit of output tokens")


def _http_status(pattern: str, text: str) -> int | None:
    """Find the HTTP status in the message of a tool that has no field for it."""
    found = re.findall(pattern, text)
    return int(found[-1]) if found else None


# By the `output` of a preset.
READERS: dict[str, Callable[[Output], AgentResult]] = {
    "text": _read_text,
    "claude": _read_claude,
    "reasonix": _read_reasonix,
    "codex": _read_codex,
    "gemini": _read_gemini,
    "pi": _read_pi,
}
