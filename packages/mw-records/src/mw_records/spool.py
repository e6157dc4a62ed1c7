"""Work that has to wait for herdr: a folder of notes, and the one background process that reads them.

Adding a note takes no lock, so any number of commands can add theirs within their time budgets.
"""

import contextlib
import fcntl
import os
import time
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson

from mw_herdr_client.places import account_home

from .files import make_folder, replace_file

# A note that has waited this long, as over a restart of the machine, is out of date and is dropped.
LIFETIME_SECONDS = 300.0


class Note(NamedTuple):
    path: str
    written_at: float
    content: Any

    @property
    def age_seconds(self) -> float:
        """A note from the future, after the clock was set back, is as old as it is far ahead."""
        return abs(time.time() - self.written_at)

    def remove(self) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(self.path)


class Spool:
    """The notes of one kind for the herdr at `socket_path`."""

    def __init__(self, kind: str, socket_path: str) -> None:
        self._socket_path = os.path.abspath(socket_path)
        checksum = zlib.crc32(os.fsencode(os.path.realpath(socket_path)))
        self.folder = f"{state_home()}/mw-herdr/{kind}-{checksum:08x}"

    def add(self, content: object, *, worker: str) -> None:
        """Leave a note, and start the module `worker` unless it is running.

        The worker's arguments are the socket's path and the `claim` that it must pass to `rounds`.
        """
        from mw_herdr_client.siblings import start_in_background  # It loads `subprocess`, which is slow.

        make_folder(self.folder)
        replace_file(f"{self.folder}/{time.time_ns()}-{os.getpid()}", orjson.dumps(content))
        # We take the claim and hand it on, or commands that come together would each start a process.
        if (claim := self._claim()) is not None:
            start_in_background(worker, self._socket_path, claim=claim)
            os.close(claim)

    def notes(self) -> list[Note]:
        """Return the notes, oldest first, and delete any that is damaged or out of date."""
        notes = []
        with contextlib.suppress(OSError):
            for name in sorted(os.listdir(self.folder)):
                if (nanoseconds := name.partition("-")[0]).isdigit():
                    path = f"{self.folder}/{name}"
                    note = Note(path, int(nanoseconds) / 1e9, _content_of(path))
                    if note.content is not None and note.age_seconds < LIFETIME_SECONDS:
                        notes.append(note)
                    else:
                        note.remove()
        return notes

    def rounds(self, claim: int | None, pause_seconds: float) -> Iterator[list[Note]]:
        """Yield the notes again and again, until the worker has removed them all or they are out of date."""
        while claim is not None:
            while notes := self.notes():
                yield notes
                time.sleep(pause_seconds)
            os.close(claim)
            # A note that arrived just before we let go has started no worker, so we look once more.
            claim = self._claim() if self.notes() else None

    def _claim(self) -> int | None:
        """Return a descriptor whose holder is the one worker, or `None` if there is one already."""
        descriptor = os.open(self.folder, os.O_RDONLY | os.O_DIRECTORY)
        if try_lock(descriptor):
            return descriptor
        os.close(descriptor)
        return None


def try_lock(descriptor: int) -> bool:
    """Take a lock that lasts until the descriptor is closed or its holder dies, unless someone has it."""
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _content_of(path: str) -> Any:
    with contextlib.suppress(OSError, orjson.JSONDecodeError), open(path, "rb") as file:
        return orjson.loads(file.read())


def state_home() -> str:
    """This is the same on macOS, because platformdirs takes longer to import than a ping takes to send."""
    folder = os.environ.get("XDG_STATE_HOME", "")
    return folder if os.path.isabs(folder) else f"{account_home()}/.local/state"
