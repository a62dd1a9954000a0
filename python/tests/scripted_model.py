"""A scripted Chat Completions server on loopback."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import SimpleQueue
from typing import Any

# A reply's choice, an HTTP status to fail with, or None to stay silent.
Reply = dict[str, Any] | int | None

# Only keeps a broken test from hanging.
PATIENCE = 120


def say(text: str, stop: str = "stop") -> Reply:
    return {"delta": {"content": text}, "finish_reason": stop}


def stall_after(text: str) -> Reply:
    return {"delta": {"content": text}}


def call(name: str, saying: str = "", **arguments: object) -> Reply:
    made = {"index": 0, "id": "call", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return {"delta": {"content": saying, "tool_calls": [made]}, "finish_reason": "tool_calls"}


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.bodies: list[bytes] = []
        self.answer: Callable[[list[Any]], Reply] = lambda _messages: say("Done.")
        self.silences: SimpleQueue[None] = SimpleQueue()
        self.is_over = threading.Event()

    def script(self, *replies: Reply) -> None:
        left = list(replies)
        self.answer = lambda _messages: left.pop(0)

    def await_silences(self, count: int = 1) -> None:
        for _ in range(count):
            self.silences.get(timeout=PATIENCE)


class _Handler(BaseHTTPRequestHandler):
    server: ScriptedModel

    def do_GET(self) -> None:
        self._send(200, "application/json", json.dumps({"data": [{"id": "other", "context_length": 8000}]}))

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.server.bodies.append(body)
        reply = self.server.answer(json.loads(body)["messages"])
        if reply is None:
            self.server.silences.put(None)
            self.server.is_over.wait()
        elif isinstance(reply, int):
            self._send(reply, "application/json", json.dumps({"error": {"message": "A scripted failure."}}))
        elif "finish_reason" not in reply:
            self._send(200, "text/event-stream", f"data: {json.dumps({'choices': [{'index': 0, **reply}]})}\n\n")
            self.server.silences.put(None)
            self.server.is_over.wait()
        else:
            chunk = {"choices": [{"index": 0, **reply}], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
            self._send(200, "text/event-stream", f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n")

    def _send(self, status: int, kind: str, text: str) -> None:
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", kind)
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, format: str, *args: object) -> None:
        pass
