"""A socket in front of herdr's, which keeps each request: a real herdr does not say what it was sent."""

import contextlib
import os
import socket
import socketserver
import threading
from typing import Any

import orjson


class _Server(socketserver.ThreadingUnixStreamServer):
    # macOS refuses a connection when the queue is full, and the default queue holds five.
    request_queue_size = 128


class Recorder:
    def __init__(self, socket_path: str, herdr_socket_path: str) -> None:
        self.requests: list[dict[str, Any]] = []
        self._socket_path, self._herdr_socket_path = socket_path, herdr_socket_path
        self._server: socketserver.BaseServer | None = None

    def start(self) -> None:
        relay = self._relay

        class Handler(socketserver.StreamRequestHandler):
            def handle(self) -> None:
                with contextlib.suppress(OSError):
                    self.wfile.write(relay(self.rfile.readline()))

        self._server = _Server(self._socket_path, Handler)
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def stop(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
            os.unlink(self._socket_path)
            self._server = None

    def _relay(self, request: bytes) -> bytes:
        self.requests.append(orjson.loads(request))
        with socket.socket(socket.AF_UNIX) as herdr, herdr.makefile("rb") as replies:
            herdr.connect(self._herdr_socket_path)
            herdr.sendall(request)
            return replies.readline()
