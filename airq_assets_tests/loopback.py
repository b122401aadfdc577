"""A scripted HTTP server on 127.0.0.1 that stands in for a provider.

with Loopback() as server:
    server.on("/data", Reply(status=503), Reply({"answer": 42}))  # the last reply repeats
    server.on("/files/.*", lambda request: Reply(request.path))
    ...
    assert server.requests[0].query == {"page": "1"}
"""

import json
import re
import threading
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from airq_assets.sources import http


@dataclass
class Reply:
    body: object = b""
    """Bytes, text, or anything else as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    is_cut: bool = False
    """The connection closes halfway through the body."""


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: Message
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class _Handler(BaseHTTPRequestHandler):
    def answer(self):
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        reply = self.server.reply_to(
            Request(self.command, unquote(url.path), dict(parse_qsl(url.query)), self.headers, body)
        )
        content, headers = reply.body, {}
        if not isinstance(content, bytes | str):
            content, headers = json.dumps(content), {"Content-Type": "application/json"}
        content = content.encode() if isinstance(content, str) else content
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(content), **headers, **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(content[: len(content) // 2] if reply.is_cut else content)

    do_GET = do_HEAD = do_POST = do_PUT = do_DELETE = answer

    def log_message(self, *_):
        pass


class Loopback(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self._scripts = []

    def on(self, pattern, *replies):
        """Answer paths that match with each reply, or function of the request, in turn. Later scripts win."""
        self._scripts.insert(0, (pattern, list(replies)))

    def asked(self, pattern):
        return [request for request in self.requests if re.fullmatch(pattern, request.path)]

    def reply_to(self, request):
        self.requests.append(request)
        for pattern, replies in self._scripts:
            if re.fullmatch(pattern, request.path):
                reply = replies.pop(0) if len(replies) > 1 else replies[0]
                return reply(request) if callable(reply) else reply
        return Reply(status=404)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, kwargs={"poll_interval": 0.01}, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


@pytest.fixture
def waits(monkeypatch):
    """The seconds that the HTTP client would have slept."""
    seconds = []
    monkeypatch.setattr(http, "sleep", seconds.append)
    return seconds


@pytest.fixture
def server(waits, monkeypatch):
    """Use it through `pytest_plugins`, or import it together with `waits`."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with Loopback() as loopback:
        yield loopback
