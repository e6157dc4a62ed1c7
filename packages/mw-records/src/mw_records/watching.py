"""Notice that a file or a task has changed, by polling, at the cost of one `stat`."""

import os
import time

from .reading import read_task, status_path
from .task import Task, TaskPlace

# A crash changes no file, so a task is also read this often.
CRASH_CHECK_SECONDS = 2.0

Stamp = tuple[int, int] | None


def stamp(path: str) -> Stamp:
    """This differs once the file has been written or replaced."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


class TaskWatch:
    def __init__(self, place: TaskPlace, crash_check_seconds: float = CRASH_CHECK_SECONDS) -> None:
        self._place, self._crash_check_seconds = place, crash_check_seconds
        self._stamp: Stamp = None
        self._crash_check_at = 0.0

    def read_if_due(self, *, now: bool = False) -> Task | None:
        """The task, if it may have changed since the last call. It raises `RecordError` like `read_task`."""
        latest = stamp(status_path(self._place))
        if not now and latest == self._stamp and time.monotonic() < self._crash_check_at:
            return None
        self._stamp, self._crash_check_at = latest, time.monotonic() + self._crash_check_seconds
        return read_task(self._place)
