"""Notice what changes in the roots, by polling: macOS and Linux share no way of being told."""

import heapq
import os
import time
from collections.abc import Iterable
from typing import NamedTuple

from mw_records import (
    RecordError,
    Stage,
    Stamp,
    Task,
    TaskPlace,
    Turn,
    find_tasks,
    folder_of_jobs,
    now_millis,
    read_task,
    stage_of,
    stamp,
    status_path,
    task_folders,
)

# One scan may not see all of a new turn, because its job's folder and its task's record are written at
# different moments. So a change is followed by this many scans.
SETTLING_SCANS = 3
SCAN_SECONDS = 10.0
NEWEST_OPEN_TASKS = 50
# A root that vanishes may be on a volume that comes back, so its tasks are remembered for this long.
AWAY_SECONDS = 60.0


class _Progress(NamedTuple):
    number: int
    stage: Stage
    has_ended: bool
    closed: bool


class RecordChanges:
    """`moved_on` gathers the tasks in which a turn started or ended since we began, and `ended` the turns.

    Thousands of tasks cost too much to look at each time. So a poll covers those that are likely to change:
    the running ones, those with a row, and the newest that are still open. It covers all the others when a
    new task or job has appeared, and now and then for safety.
    """

    def __init__(self) -> None:
        self.running: set[TaskPlace] = set()
        self.moved_on: set[TaskPlace] = set()
        self.ended: list[tuple[Task, Turn]] = []
        self.unreadable: dict[TaskPlace, str] = {}
        # This holds the folder of jobs of each task that may still get another turn.
        self._job_folders: dict[TaskPlace, str] = {}
        self._newest_open: list[TaskPlace] = []
        self._folders: dict[str, Stamp] = {}
        self._stamps: dict[TaskPlace, Stamp] = {}
        self._progress: dict[TaskPlace, _Progress] = {}
        self._scans_owed, self._scan_at = 0, 0.0
        self._last_seen: dict[str, float] = {}  # This says when each root last held tasks.
        self._began_at_millis = now_millis()
        self.poll(())

    def a_root_is_away(self) -> bool:
        """Whether a root that held tasks has vanished, so recently that their rows should stay."""
        recent = [
            root for root, moment in self._last_seen.items() if time.monotonic() - moment < AWAY_SECONDS
        ]
        return not all(os.path.isdir(f"{root}/tasks") for root in recent)

    def poll(self, with_rows: Iterable[TaskPlace]) -> bool:
        """Whether anything that a row shows has changed."""
        places, gone = self._scan() if self._is_scan_due() else ({*with_rows, *self._newest_open}, False)
        # These are read at every poll: a running turn may crash without changing any file, and an unreadable
        # record may just have been half written.
        to_read = self.running | self.unreadable.keys()
        for place in places:
            latest = stamp(status_path(place))
            if latest is None or latest != self._stamps.get(place):
                self._stamps[place] = latest
                to_read.add(place)
        return any([self._read(place) for place in to_read]) or gone  # noqa: C419 (each must be read)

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
        self._last_seen |= dict.fromkeys({place.root for place in places}, time.monotonic())
        gone = self._stamps.keys() - places if complete and not self.a_root_is_away() else ()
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
            if os.path.lexists(place.folder):
                self.unreadable[place] = str(error)
            return False
        self.unreadable.pop(place, None)
        is_running = stage_of(task) is Stage.RUNNING
        (self.running.add if is_running else self.running.discard)(place)
        if task.closed:
            self._job_folders.pop(place, None)
        else:
            self._job_folders[place] = folder_of_jobs(place.root, place.project_id, task.worktree_id)
        if not task.turns:
            return False
        before = self._progress.get(place)
        newest = task.turns[-1]
        self._progress[place] = now = _Progress(
            newest.number, stage_of(task), bool(newest.outcome), task.closed
        )
        ended = [turn for turn in task.turns if turn.outcome and self._is_news(task, turn, before)]
        self.ended += [(task, turn) for turn in ended]
        if ended or (is_running and (before is None or before.number != now.number)):
            self.moved_on.add(place)
        return now != before

    def _is_news(self, task: Task, turn: Turn, before: _Progress | None) -> bool:
        """Whether this turn ended after we began to watch, and has not been counted yet."""
        if before is None:
            # An old task also looks new when its root has just appeared, so we go by the time of the end.
            ended_at_millis = turn.ended_at_millis or (
                task.updated_at_millis if turn is task.turns[-1] else 0
            )
            return ended_at_millis > self._began_at_millis
        return turn.number > before.number or (turn.number == before.number and not before.has_ended)

    def _forget(self, place: TaskPlace) -> None:
        for table in (self._stamps, self._progress, self._job_folders, self.unreadable):
            table.pop(place, None)
        self.running.discard(place)
        self.moved_on.discard(place)
