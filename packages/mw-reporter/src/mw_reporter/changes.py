"""Notice what changes in the roots, by polling: macOS and Linux share no way of being told."""

import os
from typing import NamedTuple

from mw_follow_turn.turn import RecordError, TaskPlace, find_tasks, read_task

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


class Changes:
    """`moved_on` gathers the tasks in which a turn started or ended since the first poll."""

    def __init__(self) -> None:
        self.places: list[TaskPlace] = []
        self.complete = True
        self.running: set[TaskPlace] = set()
        self.moved_on: set[TaskPlace] = set()
        self.unreadable: dict[TaskPlace, str] = {}
        self._stamps: dict[TaskPlace, Stamp] = {}
        self._progress: dict[TaskPlace, _Progress] = {}
        self.poll()
        self.moved_on.clear()

    def poll(self) -> bool:
        """Whether anything that a row shows has changed."""
        places, self.complete = find_tasks()
        changed = places != self.places
        if changed and self.complete:
            for gone in self._stamps.keys() - set(places):
                self._forget(gone)
        self.places = places
        # A crash changes no file, and a record that could not be read may have been half made.
        to_read = self.running | self.unreadable.keys()
        for place in places:
            latest = stamp(f"{place.folder}/status.json")
            if latest is None or latest != self._stamps.get(place):
                self._stamps[place] = latest
                to_read.add(place)
        return any([self._read(place) for place in to_read]) or changed  # noqa: C419 (every one is read)

    def _read(self, place: TaskPlace) -> bool:
        try:
            task = read_task(place)
        except RecordError as error:
            self.unreadable[place] = str(error)
            return False
        self.unreadable.pop(place, None)
        (self.running.add if task.running else self.running.discard)(place)
        if not task.turns:
            return False
        before = self._progress.get(place)
        self._progress[place] = now = _Progress(task.turns[-1].job_id, task.turns[-1].state, task.closed)
        if before is None or (before.job_id, before.state) != (now.job_id, now.state):
            self.moved_on.add(place)
        return now != before

    def _forget(self, place: TaskPlace) -> None:
        for table in (self._stamps, self._progress, self.unreadable):
            table.pop(place, None)
        self.running.discard(place)
        self.moved_on.discard(place)
