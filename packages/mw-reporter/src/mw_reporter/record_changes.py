"""Notice what changes in the roots, by polling: macOS and Linux share no way of being told."""

import heapq
import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from mw_follow_turn.turn import RecordError, TaskPlace, find_tasks, folder_of_jobs, read_task, task_folders

# A job's folder and its task's record are not written at the same moment, and each scan chooses what to
# watch by what the one before has read.
SETTLING_SCANS = 3
SCAN_SECONDS = 10.0
NEWEST_OPEN_TASKS = 50

Stamp = tuple[int, int] | None


class _Progress(NamedTuple):
    job_id: str
    state: str
    closed: bool


def stamp(path: str) -> Stamp:
    """Differs once the file has been written or replaced."""
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_ctime_ns


class RecordChanges:
    """`moved_on` gathers the tasks in which a turn started or ended since the first poll.

    Thousands of tasks cost too much to look at each time. So a poll covers those that are likely to change:
    the running ones, those with a row, and the newest that are still open. It covers all the others when a
    new task or job has appeared, and now and then for safety.
    """

    def __init__(self) -> None:
        self.running: set[TaskPlace] = set()
        self.moved_on: set[TaskPlace] = set()
        self.unreadable: dict[TaskPlace, str] = {}
        self._job_folders: dict[TaskPlace, str] = {}  # Of the tasks that can have another turn.
        self._newest_open: list[TaskPlace] = []
        self._folders: dict[str, Stamp] = {}
        self._stamps: dict[TaskPlace, Stamp] = {}
        self._progress: dict[TaskPlace, _Progress] = {}
        self._scans_owed, self._scan_at = 0, 0.0
        self.poll(())
        self.moved_on.clear()

    def poll(self, with_rows: Iterable[TaskPlace]) -> bool:
        """Whether anything that a row shows has changed."""
        places, gone = self._scan() if self._is_scan_due() else ({*with_rows, *self._newest_open}, False)
        # A crash changes no file, and a record that could not be read may have been half made.
        to_read = self.running | self.unreadable.keys()
        for place in places:
            latest = stamp(f"{place.folder}/status.json")
            if latest is None or latest != self._stamps.get(place):
                self._stamps[place] = latest
                to_read.add(place)
        return any([self._read(place) for place in to_read]) or gone  # noqa: C419 (every one is read)

    def _is_scan_due(self) -> bool:
        if not self._folders or any(stamp(folder) != known for folder, known in self._folders.items()):
            self._scans_owed = SETTLING_SCANS
        return self._scans_owed > 0 or time.monotonic() >= self._scan_at

    def _scan(self) -> tuple[Iterable[TaskPlace], bool]:
        """Every task, and whether any has gone."""
        self._scans_owed -= 1
        self._scan_at = time.monotonic() + SCAN_SECONDS
        self._folders = {folder: stamp(folder) for folder in {*task_folders(), *self._job_folders.values()}}
        places, complete = find_tasks()
        gone = self._stamps.keys() - places if complete else ()
        for place in gone:
            self._forget(place)
        self._newest_open = heapq.nlargest(
            NEWEST_OPEN_TASKS, self._job_folders, key=lambda place: (self._stamps[place] or (0, 0))[1]
        )
        return places, bool(gone)

    def _read(self, place: TaskPlace) -> bool:
        try:
            task = read_task(place)
        except RecordError as error:
            self.unreadable[place] = str(error)
            return False
        self.unreadable.pop(place, None)
        (self.running.add if task.running else self.running.discard)(place)
        if task.closed:
            self._job_folders.pop(place, None)
        else:
            self._job_folders[place] = folder_of_jobs(place.root, place.project_id, task.worktree_id)
        if not task.turns:
            return False
        before = self._progress.get(place)
        self._progress[place] = now = _Progress(task.turns[-1].job_id, task.turns[-1].state, task.closed)
        if before is None or (before.job_id, before.state) != (now.job_id, now.state):
            self.moved_on.add(place)
        return now != before

    def _forget(self, place: TaskPlace) -> None:
        for table in (self._stamps, self._progress, self._job_folders, self.unreadable):
            table.pop(place, None)
        self.running.discard(place)
        self.moved_on.discard(place)
