"""An HTTP server on loopback, whose replies a test scripts."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


@dataclass
class Asked:
    method: str
    path: str
    query: dict
    headers: Message
    raw: bytes

    @property
    def body(self):
        return json.loads(self.raw)


@dataclass
class Sent:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


class Server(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handle=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.asked = []
        if handle:
            self.handle = handle
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Tests kill clients and let them time out."""

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        address = urlsplit(self.path)
        raw = self.rfile.read(int(self.headers.get("content-length", 0)))
        asked = Asked(self.command, address.path, dict(parse_qsl(address.query)), self.headers, raw)
        self.server.asked.append(asked)
        sent = self.server.handle(asked)
        sent = sent if isinstance(sent, Sent) else Sent(sent)
        if isinstance(sent.body, Iterator):
            content, chunks = b"", sent.body
        else:
            chunks = [content := sent.body if isinstance(sent.body, bytes) else json.dumps(sent.body).encode()]
        headers = {"content-type": "application/json", "content-length": len(content), **sent.headers}
        self.send_response(sent.status)
        for name, value in headers.items():
            self.send_header(name, str(value))
        self.end_headers()
        for chunk in chunks:
            self.wfile.write(chunk)
        self.close_connection = int(headers["content-length"]) != len(content)

    do_POST = do_GET  # noqa: N815

    def log_message(self, *_):
        pass
