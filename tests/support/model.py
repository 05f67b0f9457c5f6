"""A scripted model on loopback that speaks the APIs of Anthropic, OpenAI and Gemini."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

INPUT_TOKENS, OUTPUT_TOKENS = 1000, 50
_ERRORS = {
    401: "authentication_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    529: "overloaded_error",
}


def say(text):
    return {"type": "text", "text": text}


def fail(status, headers=None):
    return {"type": "failure", "status": status, "headers": headers or {}}


def use(tool, **given):
    return {"type": "tool_use", "name": tool, "input": given}


class Model(ThreadingHTTPServer):
    """Each request that offers tools gets the next step: a content block, a failure, or a status for good."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.steps = []
        self.requests = []
        self.keys = set()
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def answer(self, request):
        # Codex's newer models get theirs among the input.
        if not (request.get("tools") or "additional_tools" in json.dumps(request.get("input"))):
            return say("Nothing to add.")
        self.requests.append(request)
        if self.steps and isinstance(self.steps[0], int):
            return fail(self.steps[0])
        return self.steps.pop(0) if self.steps else say("The script has run out.")

    def heard(self, number):
        return json.dumps(
            next(filter(None, map(self.requests[number].get, ("messages", "input", "contents"))))
        )


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        self.server.keys.add(self.headers.get("x-api-key") or self.headers.get("authorization"))
        step = self.server.answer(request)
        if step["type"] == "failure":
            kind = _ERRORS[step["status"]]
            error = {"type": kind, "message": "Scripted refusal", "code": step["status"]}
            body = json.dumps({"type": "error", "error": error})
            self._send(step["status"], "application/json", body, step["headers"])
        else:
            dialect = (
                _openai if "/responses" in self.path else _gemini if "Content" in self.path else _anthropic
            )
            events = dialect(step, len(self.server.requests), request.get("model"))
            self._send(
                200,
                "text/event-stream",
                "".join(map(_frame, events)),
                step.get("headers"),
            )

    def _send(self, status, content_type, body, headers=None):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body.encode())))
        for name, value in (headers or {}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body.encode())


def _frame(event):
    return (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"


def _openai(block, number, _model):
    if block["type"] == "text":
        item = {
            "type": "message",
            "role": "assistant",
            "content": [{"type": "output_text", "text": block["text"]}],
        }
    elif block["name"] == "apply_patch":
        item = {"type": "custom_tool_call", "name": block["name"], "input": block["input"]["patch"]}
    else:
        item = {"type": "function_call", "name": block["name"], "arguments": json.dumps(block["input"])}
        if "." in block["name"]:
            item["namespace"], item["name"] = block["name"].split(".")
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {
            "type": "response.output_item.done",
            "item": item | {"id": f"item_{number}", "call_id": f"call_{number}"},
        },
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _gemini(block, _number, _model):
    part = (
        {"text": block["text"]}
        if "text" in block
        else {"functionCall": {"name": block["name"], "args": block["input"]}}
    )
    usage = {"promptTokenCount": INPUT_TOKENS, "candidatesTokenCount": OUTPUT_TOKENS}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage | {"totalTokenCount": sum(usage.values())}}]


def _anthropic(block, number, model):
    if block["type"] == "text":
        opening, delta, stop = say(""), {"type": "text_delta", "text": block["text"]}, "end_turn"
    else:
        opening, stop = use(block["name"]) | {"id": f"toolu_{number}"}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    usage = {"input_tokens": block.get("input_tokens", INPUT_TOKENS), "output_tokens": 1}
    message = {"id": f"msg_{number}", "type": "message", "role": "assistant", "model": model, "content": []}
    return [
        {"type": "message_start", "message": {**message, "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": opening},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": OUTPUT_TOKENS}},
        {"type": "message_stop"},
    ]
