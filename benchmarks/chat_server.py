"""A loopback server that speaks OpenAI's chat completions protocol, and answers as a given function says."""

from __future__ import annotations

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, NamedTuple

Json = dict[str, Any]


class Response(NamedTuple):
    status: int
    body: Json | str


def completion(content: str, finish_reason: str = "stop") -> Response:
    choice = {"index": 0, "message": {"role": "assistant", "content": content}, "finish_reason": finish_reason}
    usage = {"prompt_tokens": 200, "completion_tokens": 20, "total_tokens": 220}
    return Response(200, {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage})


class ChatServer(ThreadingHTTPServer):
    """`answer` takes the two offers of a request, and gives a verdict or a whole response."""

    def __init__(self, answer: Callable[[Json, Json], str | Response]) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.requests: list[Json] = []
        self.keys: set[str | None] = set()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_: object) -> None:
        self.shutdown()
        self.server_close()

    @property
    def pairs(self) -> list[Json]:
        return [json.loads(each["messages"][-1]["content"]) for each in self.requests]


class _Handler(BaseHTTPRequestHandler):
    server: ChatServer

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(request)
        self.server.keys.add(self.headers["Authorization"])
        found = self.server.answer(**json.loads(request["messages"][-1]["content"]))
        if isinstance(found, str):
            found = completion(json.dumps({"verdict": found, "reason": f"They look {found}."}))
        body = (found.body if isinstance(found.body, str) else json.dumps(found.body)).encode()
        with suppress(ConnectionError):
            self.send_response(found.status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Retry-After-Ms", "1")
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass
