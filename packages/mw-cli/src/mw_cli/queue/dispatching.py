"""Let the next turns start. Whoever has changed something does this, under one lock for the root.

The folder `active` has a link to each task that may matter to the queue, which spares a reading of all the
others. It holds no state: a link is made before its turn is recorded, and dropped once the records allow.
"""

import contextlib
import os
import signal
from collections.abc import Iterator

from mw_herdr_client.program import ExitError
from mw_records import (
    OutcomeKind,
    QueuePlace,
    RecordError,
    Task,
    TaskPlace,
    now_millis,
    read_newest_job,
    read_task,
)
from mw_records.files import make_folder
from mw_records.store import locked, record_limit_lifted, record_queue_place, running_jobs

from ..settings import Settings, load_settings
from ..tasks.describing import agent_of
from ..tasks.refusals import handle_of, orphans_of
from .ordering import Entry, decide

# A sleeping supervisor wakes at this signal, which does nothing to a process that has inherited its pid.
NUDGE = signal.SIGCHLD


class Queue:
    """`settings` serve for as long as the file is faulty. Without any, nobody is let in meanwhile."""

    def __init__(self, root: str, settings: Settings | None = None) -> None:
        self._root, self.folder, self._settings = root, f"{root}/active", settings

    @contextlib.contextmanager
    def arriving(self, place: TaskPlace) -> Iterator[list[Task]]:
        """The block records a turn of the task at `place`. It is given the tasks that are active already."""
        make_folder(self.folder)
        with locked(self.folder):
            tasks = self._read_linked()
            try:
                with contextlib.suppress(FileExistsError):
                    os.symlink(f"../tasks/{place.key}", f"{self.folder}/{place.task_id}")
                yield [task for task in tasks.values() if task and task.is_active]
            finally:
                self._dispatch(tasks | {place: _read(place)})

    def dispatch(self) -> None:
        with contextlib.suppress(OSError), locked(self.folder):
            self._dispatch(self._read_linked())

    def tasks(self) -> list[Task]:
        """Every task that is active, and perhaps a few more."""
        with contextlib.suppress(OSError):
            return list(filter(None, self._read_linked().values()))
        return []

    def _read_linked(self) -> dict[TaskPlace, Task | None]:
        links = filter(os.path.islink, (f"{self.folder}/{name}" for name in os.listdir(self.folder)))
        keys = (os.readlink(link).split("/")[-2:] for link in links)
        return {place: _read(place) for place in (TaskPlace(self._root, *key) for key in keys)}

    def _dispatch(self, linked: dict[TaskPlace, Task | None]) -> None:
        queued = [
            task for task in linked.values() if task and task.details.queued_turn and task.details.queue
        ]
        earlier = {
            task.place.sibling(key)
            for task in queued
            if task.details.queue
            for key in task.details.queue.after
        }
        tasks = {place: _read(place) for place in earlier - linked.keys()} | linked
        entries = {
            place: _entry(place, task) for place, task in tasks.items() if task or os.path.isdir(place.folder)
        }
        if queued:
            with contextlib.suppress(ExitError):
                self._settings = load_settings(warn=lambda _: None)
        places, limits = decide(list(entries.values()), self._settings or Settings(), now_millis())
        for task in queued if self._settings else ():
            _move(task, places[task.place.key])
        for place, linked_task in linked.items():
            entry = entries.get(place)
            if linked_task and entry and entry.resets_at_millis > now_millis() and place.key not in limits:
                with contextlib.suppress(OSError, RecordError):
                    record_limit_lifted(linked_task, linked_task.turns[-1])
            if not (entry and (entry.has_living_agent or entry.state == "queued" or place.key in limits)):
                with contextlib.suppress(OSError):
                    os.unlink(f"{self.folder}/{place.task_id}")


def _read(place: TaskPlace) -> Task | None:
    try:
        return read_task(place)
    except RecordError:
        return None


def _entry(place: TaskPlace, task: Task | None) -> Entry:
    if task is None:  # Its records are damaged, so to be safe a turn of it that still runs has a slot.
        return Entry(
            place.key, place.task_id[:12], "?", "damaged", QueuePlace(counts=True), bool(running_jobs(place))
        )
    entry = Entry(
        place.key,
        handle_of(task),
        agent_of(task),
        task.state,
        task.details.queue or QueuePlace(),
        has_living_agent=task.running or bool(orphans_of(task)),
    )
    if not task.turns:
        return entry
    last, notes = task.turns[-1], task.notes(task.turns[-1])
    return entry._replace(
        limited_at_millis=last.ended_at_millis,
        resets_at_millis=0 if notes.limit_was_lifted else notes.resets_at_millis,
        done_at_millis=last.ended_at_millis if last.state == OutcomeKind.DONE else 0,
    )


def _move(task: Task, place: QueuePlace) -> None:
    if place == task.details.queue:
        return
    with contextlib.suppress(OSError, RecordError):  # The next look will try again.
        record_queue_place(task, place)
        if (place.is_abandoned or not place.waiting_for) and (pid := read_newest_job(task).supervisor_pid):
            os.kill(pid, NUDGE)
