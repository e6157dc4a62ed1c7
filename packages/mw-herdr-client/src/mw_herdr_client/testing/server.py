"""The fake's socket, and the faults that it can be scripted with."""

import contextlib
import os
import socket
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, Self

import orjson

from ..protocol import Json
from .layout import Layout
from .methods import Methods
from .panes import FakePane, RefusalError
from .terminal import Terminal

Fault = Literal["fail", "stall", "drip", "hang_up", "restart", "nonsense"] | bytes | Callable[[], object]
"""Bytes are sent as the reply. A function is called between handling the request and answering it."""


@dataclass
class _Scripted:
    fault: Fault
    method: str | None
    skip: int
    times: int | None


class FakeHerdr:
    """Serves at `socket_path` inside a `with` block, and lists what it was sent in `requests`.

    Panes run nothing, unless `pane_env` gives an environment to really run their commands in.
    Toasts are off, as in herdr, unless `toast_seconds` says how long each keeps the next away.
    `confirm_close` is herdr's setting of that name.
    """

    def __init__(
        self,
        socket_path: str,
        *,
        pane_env: dict[str, str] | None = None,
        toast_seconds: float | None = None,
        confirm_close: bool = True,
    ) -> None:
        self.socket_path = socket_path
        self.requests: list[Json] = []
        self._pane_env = pane_env
        self._layout = Layout()
        self._methods = Methods(self._layout, self._launch)
        self._methods.toast_seconds = toast_seconds
        self._methods.confirm_close = confirm_close
        self._script: list[_Scripted] = []
        self._lock = threading.RLock()
        self._stopped = threading.Event()
        self._acceptor: threading.Thread | None = None

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    @property
    def notifications(self) -> list[Json]:
        """The parameters of each notification that was shown."""
        return self._methods.notifications

    def script(
        self, fault: Fault, *, method: str | None = None, skip: int = 0, times: int | None = 1
    ) -> None:
        """After `skip` requests (for `method`, if given), meet `times` of them with `fault`; `None` is all.

        With `fail`, `stall`, `restart` and bytes, the request has no effect. With the others it takes effect.
        """
        self._script.append(_Scripted(fault, method, skip, times))

    def call(self, method: str, params: Json | None = None) -> Json:
        """Act as the operator would: not over the socket, not recorded, and never faulted."""
        handler = None if method.startswith("_") else getattr(Methods, method.replace(".", "_"), None)
        if handler is None:
            raise RefusalError("invalid_request", f"unknown variant `{method}`")
        with self._lock:
            return handler(self._methods, params or {}) or {"type": "ok"}

    def resize(self, columns: int, lines: int) -> None:
        """Set the room that the panes of a tab share."""
        self._layout.area = self._layout.area | {"width": columns, "height": lines}

    def start(self) -> None:
        os.makedirs(os.path.dirname(self.socket_path) or ".", exist_ok=True)
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.socket_path)
        listener = socket.socket(socket.AF_UNIX)
        listener.bind(self.socket_path)
        listener.listen(128)
        listener.settimeout(0.02)  # Closing a socket does not wake its `accept` on every system.
        self._stopped = threading.Event()
        self._acceptor = threading.Thread(target=self._accept, args=(listener, self._stopped), daemon=True)
        self._acceptor.start()

    def stop(self, *, crash: bool = False) -> None:
        """Each pane keeps its id and label, and is an idle shell again. A crash leaves the socket file."""
        if self._acceptor is None:
            return
        self._stopped.set()
        self._acceptor.join()
        self._acceptor = None
        if not crash:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self.socket_path)
        with self._lock:
            for tab in self._layout.tabs:
                tab.restart()

    def restart(self) -> None:
        self.stop()
        self.start()

    def _accept(self, listener: socket.socket, stopped: threading.Event) -> None:
        with listener:
            while not stopped.is_set():
                with contextlib.suppress(TimeoutError):
                    threading.Thread(
                        target=self._serve, args=(listener.accept()[0], stopped), daemon=True
                    ).start()

    def _serve(self, connection: socket.socket, stopped: threading.Event) -> None:
        # herdr answers neither a client that has left nor a line that is not UTF-8.
        with (
            connection,
            connection.makefile("rb") as stream,
            contextlib.suppress(OSError, UnicodeDecodeError),
        ):
            try:
                request = dict(orjson.loads(stream.readline().decode()))
            except (orjson.JSONDecodeError, TypeError):
                connection.sendall(_error("", "invalid_request", "not a request"))
                return
            self.requests.append(request)
            self._meet(request, self._next_fault(request), connection, stopped)

    def _meet(
        self, request: Json, fault: Fault | None, connection: socket.socket, stopped: threading.Event
    ) -> None:
        if isinstance(fault, bytes):
            connection.sendall(fault)
        elif fault == "fail":
            connection.sendall(_error(request["id"], "internal_error", "a scripted failure"))
        elif fault == "stall":
            stopped.wait()
        elif fault == "restart":
            self.restart()
        elif fault == "drip":
            self._answer(request)
            while not stopped.wait(0.05):
                connection.sendall(b" ")
        else:
            reply = self._answer(request)
            if callable(fault):
                fault()
            if fault != "hang_up":
                connection.sendall(b"\x1b[2J\xff]nonsense\n" if fault == "nonsense" else reply)

    def _next_fault(self, request: Json) -> Fault | None:
        with self._lock:
            for entry in self._script:
                if entry.method not in (None, request.get("method")) or entry.times == 0:
                    continue
                entry.skip -= 1
                if entry.skip < 0:
                    entry.times = entry.times and entry.times - 1
                    return entry.fault
        return None

    def _answer(self, request: Json) -> bytes:
        try:
            result = self.call(request["method"], request["params"])
            return orjson.dumps({"id": request["id"], "result": result}) + b"\n"
        except RefusalError as refusal:
            return _error(
                "" if refusal.code == "invalid_request" else request["id"], refusal.code, str(refusal)
            )
        except KeyError as missing:
            return _error("", "invalid_request", f"missing field {missing}")

    def _launch(self, pane: FakePane, command: list[str]) -> None:
        def vanish() -> None:
            with self._lock:
                if pane in self._layout.panes:
                    self._layout.take_out(pane)

        if self._pane_env is not None:
            ours = {"HERDR_ENV": "1", "HERDR_SOCKET_PATH": self.socket_path, "HERDR_PANE_ID": pane.pane_id}
            pane.terminal = Terminal(command, self._pane_env | ours | pane.env, vanish)


def _error(request_id: str, code: str, message: str) -> bytes:
    return orjson.dumps({"id": request_id, "error": {"code": code, "message": message}}) + b"\n"
