"""One request over one connection, within a deadline."""

import errno
import socket
import time

from .protocol import HerdrError

CONNECT_SECONDS = 0.5
REPLY_SECONDS = 3.0
MAX_REPLY_BYTES = 16 * 1024 * 1024


class Deadline:
    """A moment on the monotonic clock, which several steps share as their budget."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds

    def left(self) -> float:
        """The seconds that remain. When none do, this raises the `timeout` error."""
        seconds = self._end - time.monotonic()
        if seconds <= 0:
            raise HerdrError("timeout")
        return seconds

    def within(self, seconds: float) -> "Deadline":
        """The sooner of this deadline and `seconds` from now."""
        return Deadline(min(seconds, self.left()))


def exchange(path: str, request: bytes, deadline: Deadline) -> bytes:
    """Send one line and return the line that answers it."""
    with _connect(path, deadline.within(CONNECT_SECONDS)) as connection:
        try:
            # We send at once after connecting, because herdr sleeps for 100 ms if it finds nothing to read.
            connection.sendall(request)
            return _read_line(connection, deadline.within(REPLY_SECONDS))
        except TimeoutError:
            raise HerdrError("timeout") from None
        except OSError as error:
            raise HerdrError("protocol", error.strerror or "") from None


def _connect(path: str, deadline: Deadline) -> socket.socket:
    while True:
        seconds = deadline.left()
        connection = socket.socket(socket.AF_UNIX)
        connection.settimeout(seconds)
        try:
            connection.connect(path)
        except OSError as error:
            connection.close()
            if error.errno != errno.EAGAIN:
                raise HerdrError(_connect_failure(error), error.strerror or str(error)) from None
            time.sleep(0.01)  # Linux reports a full backlog at once, instead of waiting for room.
        else:
            return connection


def _connect_failure(error: OSError) -> str:
    if isinstance(error, TimeoutError):
        return "timeout"
    # A path too long for a socket has no errno, and nothing can be listening there.
    return "absent" if error.errno in (errno.ENOENT, errno.ENOTDIR, None) else "refused"


def _read_line(connection: socket.socket, deadline: Deadline) -> bytes:
    line = bytearray()
    while True:
        connection.settimeout(deadline.left())
        chunk = connection.recv(256 * 1024)
        if not chunk:
            raise HerdrError("protocol", "the connection closed before a whole reply")
        head, newline, _ = chunk.partition(b"\n")
        line += head
        if len(line) > MAX_REPLY_BYTES:
            raise HerdrError("protocol", "the reply is over 16 MiB")
        if newline:
            return bytes(line)
