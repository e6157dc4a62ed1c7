"""Let the next turns start. Whoever has changed something does this, under one lock for the root.

The folder `active` has a link to each task that may matter to the queue, which spares a reading of all the
others. It holds no state: a link is made before its turn is recorded, and dropped once the records allow.
"""

import contextlib
import os
import signal
from collections.abc import Collection, Iterator

from mw_herdr_client.program import ExitError
from mw_records import (
    OutcomeKind,
    QueuePlace,
    RecordError,
    Stage,
    Task,
    TaskPlace,
    Turn,
    now_millis,
    read_newest_job,
    read_private,
    read_task,
    stage_of,
)
from mw_records.files import make_folder
from mw_records.store import locked, record_limit_lifted, record_queue_place, running_jobs

from ..locating.naming import agent_of, handle_of
from ..settings import Settings, load_settings
from .entry import Entry
from .ordering import decide

# A sleeping supervisor wakes at this signal, which does nothing to a process that has inherited its pid.
NUDGE = signal.SIGCHLD


class Queue:
    """`settings` serve for as long as the file is faulty. Without any, nobody is let in meanwhile."""

    def __init__(self, root: str, settings: Settings | None = None) -> None:
        self._root, self.folder, self._settings = root, f"{root}/active", settings

    @contextlib.contextmanager
    def arriving(self, place: TaskPlace) -> Iterator[list[Task]]:
        """The block records a turn of the task at `place`. It is given the tasks that `tasks` would give."""
        make_folder(self.folder)
        with locked(self.folder):
            tasks = self._read_linked()
            try:
                with contextlib.suppress(FileExistsError):
                    os.symlink(f"../tasks/{place.key}", f"{self.folder}/{place.task_id}")
                yield list(filter(None, tasks.values()))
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

    def release(self, places: Collection[TaskPlace]) -> None:
        """These tasks wait no longer for their agent's account, nor for their next try."""
        with locked(self.folder):
            for task in self.tasks():
                if task.place in places:
                    _move(task, task.queue._replace(held_at_millis=0, released_at_millis=now_millis()))
            self._dispatch(self._read_linked())

    def _read_linked(self) -> dict[TaskPlace, Task | None]:
        links = filter(os.path.islink, (f"{self.folder}/{name}" for name in os.listdir(self.folder)))
        keys = (os.readlink(link).split("/")[-2:] for link in links)
        return {place: _read(place) for place in (TaskPlace(self._root, *key) for key in keys)}

    def _dispatch(self, linked: dict[TaskPlace, Task | None]) -> None:
        queued = [task for task in linked.values() if task and task.queued_turn]
        earlier = {task.place.sibling(key) for task in queued for key in task.queue.after}
        tasks = {place: _read(place) for place in earlier - linked.keys()} | linked
        entries = {
            place: _entry(place, task) for place, task in tasks.items() if task or os.path.isdir(place.folder)
        }
        if queued:
            with contextlib.suppress(ExitError):
                self._settings = load_settings(read_private(queued[0].place).rules.settings_path)
        places, refusals = decide(list(entries.values()), self._settings or Settings(), now_millis())
        if self._settings:
            for task in queued:
                _move(task, places[task.place.key])
        for place, linked_task in linked.items():
            if place.key not in refusals:
                self._forget_what_is_over(place, linked_task, entries.get(place))

    def _forget_what_is_over(self, place: TaskPlace, task: Task | None, entry: Entry | None) -> None:
        """For a task whose refusal by the service, if it had one, matters no more."""
        with contextlib.suppress(OSError, RecordError):
            if task and (turn := _refused_turn(task)):
                record_limit_lifted(task, turn)
            if not (entry and (entry.has_living_agent or entry.stage is Stage.QUEUED)):
                os.unlink(f"{self.folder}/{place.task_id}")


def _read(place: TaskPlace) -> Task | None:
    try:
        return read_task(place)
    except RecordError:
        return None


def _entry(place: TaskPlace, task: Task | None) -> Entry:
    if task is None:  # Its records are damaged, so to be safe a turn of it that still runs has a slot.
        return Entry(
            place.key,
            place.task_id[:12],
            "?",
            Stage.FAILED,
            QueuePlace(counts=True),
            bool(running_jobs(place)),
        )
    stage, refused = stage_of(task), _refused_turn(task)
    return Entry(
        place.key,
        handle_of(task),
        agent_of(task),
        stage,
        task.queue,
        has_living_agent=stage is Stage.RUNNING or _has_outlived_its_supervisor(task),
        refused_at_millis=refused.ended_at_millis if refused else 0,
        resets_at_millis=refused.notes.resets_at_millis if refused else 0,
        answered_at_millis=max((turn.notes.answered_at_millis for turn in task.turns), default=0),
    )


def _refused_turn(task: Task) -> Turn | None:
    """The newest that met a usage limit or failed on the account, unless that has been lifted since."""
    refused = (
        turn for turn in task.turns[::-1] if turn.notes.resets_at_millis or turn.notes.failed_on_account
    )
    turn = next(refused, None)
    return turn if turn and not turn.notes.limit_was_lifted else None


def _has_outlived_its_supervisor(task: Task) -> bool:
    if task.ended_as != OutcomeKind.LOST:
        return False
    from ..supervisor.processes import command_is_alive  # noqa: PLC0415 (psutil is slow to import)

    return command_is_alive(read_newest_job(task))


def _move(task: Task, place: QueuePlace) -> None:
    if place == task.queue:
        return
    with contextlib.suppress(OSError, RecordError):  # The next look will try again.
        record_queue_place(task, place)
        is_news = (
            place.is_abandoned or not place.waiting_for or place.needs_operator != task.queue.needs_operator
        )
        if is_news and (pid := read_newest_job(task).supervisor_pid):
            os.kill(pid, NUDGE)
