"""The pings that wait for one herdr, which refuses a toast while another is showing."""

import contextlib
import os
import time
from collections.abc import Collection
from typing import NamedTuple

from mw_records.files import make_folder
from mw_records.spool import Note, Spool

from .ping import Ping

# A toast stays for three seconds, so what arrives within this time of one has ended together with it.
TOGETHER_SECONDS = 4.0


class WaitingPing(NamedTuple):
    """`unanswered` means that herdr was sent this ping and gave no answer, so it may yet show it."""

    note: Note
    task_id: str
    ping: Ping
    unanswered: bool


class Backlog:
    def __init__(self, socket_path: str) -> None:
        self.spool = Spool("waiting-pings", socket_path)
        self._last_shown = f"{self.spool.folder}/last-shown"

    def add(self, task_id: str, ping: Ping, *, unanswered: bool) -> None:
        self.spool.add([task_id, *ping, unanswered], worker="mw_notify.announcer")

    def withdraw(self, task_ids: Collection[str]) -> None:
        """Drop the pings of tasks that the operator has closed."""
        for entry in pings_in(self.spool.notes()):
            if entry.task_id in task_ids:
                entry.note.remove()

    def note_one_shown(self) -> None:
        """Record that a ping did not have to wait, since it counts among those that end together."""
        with contextlib.suppress(OSError):
            make_folder(self.spool.folder)
            os.close(os.open(self._last_shown, os.O_WRONLY | os.O_CREAT, 0o600))
            os.utime(self._last_shown)

    def one_was_just_shown(self) -> bool:
        try:
            return abs(time.time() - os.path.getmtime(self._last_shown)) < TOGETHER_SECONDS
        except OSError:
            return False


def pings_in(notes: list[Note]) -> list[WaitingPing]:
    """Return the pings in the order in which to show them, and delete any note that holds none."""
    waiting = []
    for note in notes:
        match note.content:
            case [str(task_id), str(title), str(body), str(kind), bool(unanswered)]:
                waiting.append(WaitingPing(note, task_id, Ping(title, body, kind), unanswered))
            case _:
                note.remove()
    return sorted(waiting, key=lambda entry: entry.ping.rank)
