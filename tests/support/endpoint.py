"""A scripted OpenAI-compatible server on loopback.

with ScriptedEndpoint(lambda request: "a reply") as server:
    ...  # point a client at server.url, then look at server.requests
"""

import contextlib
import json
import threading
from collections.abc import Iterable
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any


@dataclass
class Response:
    body: Any = b""
    """Bytes go as they are, anything else as JSON."""
    status: int = 200
    headers: dict[str, str] = field(default_factory=dict)
    delay: float = 0
    """Seconds of silence first. Closing the server ends the wait."""
    drop: bool = False
    """Close the connection instead of answering."""
    trickle: bool = False
    """Send white space without end, as a gateway does to keep a connection open."""
    events: Iterable[Any] | None = None
    """A stream to send in place of the body. A number is a pause in seconds, bytes go as they are, the rest as JSON."""


def completion(text, *, finish="stop", usage=(100, 20), **options):
    """A chat completion. `usage` is tokens in and out, or None; `options` are those of Response."""
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish}
    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return Response({"id": "scripted", "object": "chat.completion", "choices": [choice], "usage": counts}, **options)


def delta(text=None, *, finish=None, **fields):
    """One event of a streamed chat completion."""
    return {"choices": [{"index": 0, "delta": {"content": text, **fields}, "finish_reason": finish}]}


def ending(usage=(100, 20), finish="stop", **counts):
    """The events that close a streamed chat completion."""
    counts |= {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return [delta(finish=finish), {"choices": [], "usage": counts}, b"data: [DONE]\n\n"]


def error(status, message, *, headers=None, **fields):
    """An error in OpenAI's shape; `fields` are such as `code` and `param`."""
    return Response({"error": {"message": message, **fields}}, status, headers or {})


def in_turn(*responses):
    """A script that gives these in order, and then the last one for ever."""
    queue = iter(responses)
    return lambda request: next(queue, responses[-1])


class ScriptedEndpoint:
    """`script(request_body)` returns a Response, or a str for a completion billed at a token per four characters.

    Each request has a thread of its own, so a script may block.
    """

    def __init__(self, script, port=0, key=None):
        self.script, self.key = script, key
        self.requests = []
        self.headers = []
        self.paths = []
        self.closing = threading.Event()
        self._lock = threading.Lock()
        self._failures = []
        self._server = _Server(("127.0.0.1", port), _Handler)
        self._server.endpoint = self
        self.port = self._server.server_port
        self.url = f"http://127.0.0.1:{self.port}/v1"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception):
        self.closing.set()
        self._server.shutdown()
        self._server.server_close()
        if self._failures:
            raise self._failures[0]

    def respond(self, path, headers, request):
        if self.key and headers["Authorization"] != f"Bearer {self.key}":
            return error(401, "Incorrect API key provided", code="invalid_api_key")
        messages = request.get("messages", request.get("input"))
        if not messages:  # the daemon's check of its key, which no script needs to know of
            return error(400, "Invalid 'messages': empty array", code="empty_array")
        with self._lock:
            self.paths.append(path)
            self.headers.append(headers)
            self.requests.append(request)
        if path.partition("?")[0] != ("/v1/chat/completions" if "messages" in request else "/v1/responses"):
            return error(404, "Not Found")
        try:
            response = self.script(request)
        except Exception as failure:  # a dropped connection would be retried for ever, and hide the test's own fault
            self._failures.append(failure)
            return error(400, f"The script raised {failure!r}")
        if isinstance(response, str):
            prompt = sum(len(message["content"]) for message in messages)
            usage = (prompt // 4 + 1, len(response) // 4 + 1)
            if request.get("stream"):
                return Response(events=[delta(response[:9]), delta(response[9:]), *ending(usage)])
            return completion(response, usage=usage)
        return response


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        endpoint, length = self.server.endpoint, int(self.headers["Content-Length"])
        with contextlib.suppress(ConnectionError):  # clients time out, and get killed
            content = self.rfile.read(length)
            if len(content) == length:
                response = endpoint.respond(self.path, self.headers, json.loads(content))
                if not endpoint.closing.wait(response.delay) and not response.drop:
                    send = self._send if response.events is None else self._stream
                    send(response, endpoint.closing)

    def _stream(self, response, closing):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in response.events:
            if isinstance(event, int | float):
                if closing.wait(event):
                    return
            elif isinstance(event, bytes):
                self.wfile.write(event)
            else:
                self.wfile.write(f"data: {json.dumps(event, ensure_ascii=False)}\n\n".encode())

    def _send(self, response, closing):
        body = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        length = {} if response.trickle else {"Content-Length": str(len(body))}
        self.send_response(response.status)
        for name, value in {"Content-Type": "application/json", **length, **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        while response.trickle and not closing.wait(0.02):
            self.wfile.write(b" ")
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass
