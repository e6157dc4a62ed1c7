"""The pings that wait for one herdr, as a folder with a file for each.

Adding a file takes no lock, so any number of notifiers can add theirs within their time budget.
"""

import contextlib
import fcntl
import os
import time
import zlib
from typing import NamedTuple

import orjson

from mw_herdr_client.places import account_home
from mw_records.files import make_folder, replace_file

from .ping import Ping

# A ping that has waited this long, as over a restart of the machine, is no longer news.
LIFETIME_SECONDS = 300.0
# A toast stays for three seconds, so what arrives within this time of one has ended together with it.
TOGETHER_SECONDS = 4.0

_SUFFIX = ".ping"


class WaitingPing(NamedTuple):
    """`unanswered` means that herdr was sent this ping and gave no answer, so it may yet show it."""

    path: str
    ping: Ping
    unanswered: bool
    age_seconds: float


class Backlog:
    def __init__(self, socket_path: str) -> None:
        checksum = zlib.crc32(os.fsencode(os.path.realpath(socket_path)))
        self._folder = f"{_state_home()}/mw-herdr/pings-{checksum:08x}"
        self._last_shown = f"{self._folder}/last-shown"

    def add(self, ping: Ping, *, unanswered: bool) -> None:
        make_folder(self._folder)
        path = f"{self._folder}/{time.time_ns()}-{os.getpid()}{_SUFFIX}"
        replace_file(path, orjson.dumps([*ping, unanswered]))

    def remove(self, waiting: list[WaitingPing]) -> None:
        for entry in waiting:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(entry.path)

    def is_empty(self) -> bool:
        return not any(_age_seconds(path) < LIFETIME_SECONDS for path in self._paths())

    def read(self) -> list[WaitingPing]:
        """The pings in the order in which to show them. This deletes any that is damaged or too old."""
        waiting = []
        for path in self._paths():
            if (entry := _read_ping(path)) and entry.age_seconds < LIFETIME_SECONDS:
                waiting.append(entry)
            else:
                os.unlink(path)
        return sorted(waiting, key=lambda entry: (entry.ping.rank, entry.path))

    def note_one_shown(self) -> None:
        """Record that a ping did not have to wait, since it counts among those that end together."""
        with contextlib.suppress(OSError):
            make_folder(self._folder)
            os.close(os.open(self._last_shown, os.O_WRONLY | os.O_CREAT, 0o600))
            os.utime(self._last_shown)

    def one_was_just_shown(self) -> bool:
        return _age_seconds(self._last_shown) < TOGETHER_SECONDS

    def claim(self) -> int | None:
        """A descriptor whose holder alone may show these pings, or `None` if another process has that."""
        descriptor = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return None
        return descriptor

    def _paths(self) -> list[str]:
        try:
            return [f"{self._folder}/{name}" for name in os.listdir(self._folder) if name.endswith(_SUFFIX)]
        except OSError:
            return []


def _state_home() -> str:
    """This is the same on macOS, because platformdirs takes longer to import than a ping takes to send."""
    folder = os.environ.get("XDG_STATE_HOME", "")
    return folder if os.path.isabs(folder) else f"{account_home()}/.local/state"


def _read_ping(path: str) -> WaitingPing | None:
    with contextlib.suppress(OSError, orjson.JSONDecodeError), open(path, "rb") as file:
        match orjson.loads(file.read()):
            case [str(title), str(body), str(kind), bool(unanswered)]:
                return WaitingPing(path, Ping(title, body, kind), unanswered, _age_seconds(path))
    return None


def _age_seconds(path: str) -> float:
    """A file from the future, after the clock was set back, is as old as it is far ahead."""
    try:
        return abs(time.time() - os.stat(path).st_mtime)
    except OSError:
        return float("inf")
