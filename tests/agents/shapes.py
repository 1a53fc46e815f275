"""What the real CLIs print, as `make test-agents` shows it, without the fields that nobody reads.

Each function gives stdout, stderr and the exit code. `pieces` are the parts of a reply, and
`error` is None, an HTTP status, "no-login" or "cut-off".
"""

import json

USAGE = {"input_tokens": 7, "output_tokens": 3}
REFUSAL = "The mock says no to this API key."


def json_lines(*events):
    return "".join(f"{json.dumps(event)}\n" for event in events)


def claude(pieces, error=None):
    def message(role, *blocks, **more):
        return {"type": role, "message": {"role": role, "content": blocks}} | more

    events = [{"type": "system", "subtype": "init"}]
    events.append(message("assistant", {"type": "text", "text": "Reading."}))
    events.append(message("assistant", {"type": "tool_use", "name": "Read"}))
    events.append(message("user", {"type": "tool_result"}))
    for index, piece in enumerate(pieces):
        if index:
            events.append(message("user", {"type": "text", "text": "Resume."}, isSynthetic=True))
        events.append(message("assistant", {"type": "text", "text": piece}))
    result = {"type": "result", "subtype": "success", "usage": USAGE, "total_cost_usd": 0.25}
    if error is None:
        return json_lines(*events, result | {"result": pieces[-1], "is_error": False}), "", 0
    causes = {"no-login": "no_credential", "cut-off": "max_output_tokens"}
    cause = {"api_error": causes[error]} if error in causes else {"api_error_status": error}
    return json_lines(*events, result | {"result": REFUSAL, "is_error": True} | cause), "", 1


def codex(pieces, error=None):
    events = [{"type": "thread.started"}, {"type": "turn.started"}]
    for text in ("Reading.", *pieces):
        events.append({"type": "item.completed", "item": {"type": "agent_message", "text": text}})
    if error is None:
        return json_lines(*events, {"type": "turn.completed", "usage": USAGE}), "", 0
    words = {"message": f"unexpected status {error}: {REFUSAL}"}
    if error == "cut-off":
        words = {"message": "Incomplete response returned, reason: max_output_tokens"}
    endings = [{"type": "error"} | words, {"type": "turn.failed", "error": words}]
    return json_lines(*events, *endings), "", 1


def gemini(pieces, error=None):
    warnings = "Warning: few colours.\nCached credentials were loaded.\n"
    if error is None:
        message = {"type": "message", "role": "assistant"}
        events = [message | {"content": piece} for piece in pieces]
        events.append({"type": "result", "stats": {"total_tokens": 10}})
        return "\n".join(map(json.dumps, events)), warnings, 0
    if error == "untrusted":
        return "", warnings, 55
    code = 41 if error == "no-login" else error
    trace = f"    at async main (file:///gemini.js:1:1) {{\n  status: {code}\n}}\n"
    data = {"error": {"type": "Error", "message": REFUSAL, "code": code}}
    return "", warnings + trace + json.dumps(data, indent=2), code % 256


SHAPES = {"claude": claude, "codex": codex, "gemini": gemini}
