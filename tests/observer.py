"""A real HTTP server on loopback that notes each POST and answers as it is told."""

import contextlib
import json
import socket
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DROP = "drop"  # In place of an answer: close the connection.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def setup(self):
        super().setup()
        self.server.observer.connections.append(self.connection)

    def log_message(self, *_):
        pass

    def do_CONNECT(self):
        """As a proxy, it lets nobody through."""
        self.server.observer.requests.append((self.path, self.headers, None))
        self.send_error(407)

    def do_POST(self):
        observer = self.server.observer
        length = int(self.headers["Content-Length"])
        if len(body := self.rfile.read(length)) < length:
            self.close_connection = True
            return
        self.event = json.loads(body)
        observer.requests.append((self.path, self.headers, self.event))
        answer = observer.answer(self)
        if answer == DROP:
            self.close_connection = True
            return
        status, headers, body = answer if isinstance(answer, tuple) else (answer, {}, b"")
        if status < 300:
            observer.events.append(self.event)
        fields = "".join(f"{k}: {v}\r\n" for k, v in ({"Content-Length": len(body)} | headers).items())
        self.wfile.write(f"HTTP/1.1 {status} {self.responses[status][0]}\r\n{fields}\r\n".encode() + body)


class _Server(ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """Clients are killed on purpose."""


class Observer:
    """`answer(request)` gives a status, a (status, headers, body) or DROP. By default it takes `script`."""

    def __init__(self, box=None, script=(), tls=None):
        self.script, self.requests, self.events, self.connections = list(script), [], [], []
        self.port, self._tls = 0, tls
        self.start()
        self.url = f"http://127.0.0.1:{self.port}/api/events"
        if box:
            box.started.append(self)

    def answer(self, request):
        return self.script.pop(0) if self.script else 200

    @property
    def texts(self):
        return [event["message_content"] for event in self.events]

    def start(self):
        """After `stop`, on the same port."""
        self._server = _Server(("127.0.0.1", self.port), _Handler)
        self._server.observer, self.port = self, self._server.server_port
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in self.connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
