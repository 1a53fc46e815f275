"""One loopback server that speaks the APIs of Anthropic, OpenAI and Google, from a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Say(NamedTuple):
    text: str
    is_cut: bool = False


class Use(NamedTuple):
    tool: str
    arguments: object
    said: str = ""  # what the model says before it calls the tool


class Fail(NamedTuple):
    status: int


def anthropic(step, number):
    if isinstance(step, Say):
        block = {"type": "text", "text": ""}
        delta = {"type": "text_delta", "text": step.text}
        reason = "max_tokens" if step.is_cut else "end_turn"
    else:
        block = {"type": "tool_use", "id": f"toolu_{number}", "name": step.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(step.arguments)}
        reason = "tool_use"
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": "mock"}
    message |= {"content": [], "usage": {"input_tokens": 7, "output_tokens": 0}}
    blocks = [(block, delta)]
    if isinstance(step, Use) and step.said:
        blocks.insert(0, ({"type": "text", "text": ""}, {"type": "text_delta", "text": step.said}))
    content = []
    for index, (block, delta) in enumerate(blocks):
        content += [
            {"type": "content_block_start", "index": index, "content_block": block},
            {"type": "content_block_delta", "index": index, "delta": delta},
            {"type": "content_block_stop", "index": index},
        ]
    return [
        {"type": "message_start", "message": message},
        *content,
        {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": 3}},
        {"type": "message_stop"},
    ]


def openai(step, number):
    usage = {"input_tokens": 7, "output_tokens": 3, "total_tokens": 10}
    response = {"id": f"resp_{number}", "usage": usage}
    ending = "response.completed"
    if isinstance(step, Say):
        content = [{"type": "output_text", "text": step.text}]
        item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
        if step.is_cut:
            ending = "response.incomplete"
            response["incomplete_details"] = {"reason": "max_output_tokens"}
    elif isinstance(step.arguments, dict):
        item = {"type": "function_call", "call_id": f"call_{number}", "name": step.tool}
        item["arguments"] = json.dumps(step.arguments)
    else:
        item = {"type": "custom_tool_call", "call_id": f"call_{number}", "name": step.tool}
        item["input"] = step.arguments
    said = openai(Say(step.said), number)[1:2] if isinstance(step, Use) and step.said else []
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        *said,
        {"type": "response.output_item.done", "item": item},
        {"type": ending, "response": response},
    ]


def google(step, number):
    reason = "STOP"
    if isinstance(step, Say):
        part = {"text": step.text}
        if step.is_cut:
            reason = "MAX_TOKENS"
    else:
        part = {"functionCall": {"name": step.tool, "args": step.arguments}}
    said = [{"text": step.said}] if isinstance(step, Use) and step.said else []
    candidate = {"content": {"role": "model", "parts": [*said, part]}, "finishReason": reason}
    usage = {"promptTokenCount": 7, "candidatesTokenCount": 3, "totalTokenCount": 10}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_APIS = {"/v1/messages": anthropic, "/v1/responses": openai, ":streamGenerateContent": google}


class Mock(ThreadingHTTPServer):
    """Each request takes the next step of `script`; the last one repeats.

    A step may be a function, which gets the request and returns the step.
    """

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = []
        self.requests = []
        threading.Thread(target=self.serve_forever, daemon=True).start()

    @property
    def received(self):
        return "\n".join(self.requests)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        path = self.path.partition("?")[0]
        api = next((api for ending, api in _APIS.items() if path.endswith(ending)), None)
        if api is None:
            self.send_error(404)
            return
        number = len(self.server.requests)
        self.server.requests.append(body)
        step = self.server.script[min(number, len(self.server.script) - 1)]
        if callable(step):
            step = step(json.loads(body))
        if isinstance(step, Fail):
            error = {"type": "api_error", "code": step.status, "message": "The mock says no."}
            self._send(step.status, "application/json", json.dumps({"error": error}))
        else:
            self._send(200, "text/event-stream", "".join(map(_event, api(step, number))))

    def _send(self, status, kind, text):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode())))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _event(data):
    name = f"event: {data['type']}\n" if "type" in data else ""
    return f"{name}data: {json.dumps(data)}\n\n"
