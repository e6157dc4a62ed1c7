"""The records of `mw-cli run`, in mac-worker's layout. Nothing else writes them.

Killed at any moment, this leaves records that open: a file is replaced whole, and a task's folder
is built and taken apart under a name that is not an id, which readers skip.
"""

import contextlib
import fcntl
import hashlib
import os
import time
from collections.abc import Iterator

import orjson

from mw_follow_turn.files import make_folder, replace_file
from mw_follow_turn.turn import (
    Json,
    RecordError,
    Task,
    TaskPlace,
    TurnIds,
    chosen_root,
    find_tasks,
    host_root,
    job_folder,
    own_root,
    read_task,
    task_name,
)
from mw_follow_turn.turn.records import read_record
from mw_herdr_client.program import ExitError

FORMAT_VERSION = 1
RETENTION_MILLIS = 30 * 24 * 60 * 60 * 1000


def writable_root() -> str:
    """Never mac-worker's, even if `MW_ROOT` names it: it rejects records that are not its own."""
    chosen = chosen_root()
    return chosen if chosen and os.path.realpath(chosen) != os.path.realpath(host_root()) else own_root()


class TurnRecord:
    """The records of the turn that this process supervises. Any method may raise `OSError`."""

    def __init__(self, place: TaskPlace, worktree_id: str, agent: str) -> None:
        self.place = place
        self.ids = TurnIds(place.project_id, worktree_id, os.urandom(16).hex())
        self.folder = job_folder(place.root, self.ids)
        self.number = 1
        self._agent = agent

    @classmethod
    def for_new_task(cls, working_folder: str, agent: str) -> "TurnRecord":
        folder_id = hashlib.sha256(os.fsencode(working_folder)).hexdigest()
        return cls(TaskPlace(writable_root(), folder_id, os.urandom(16).hex()), folder_id, agent)

    def begin_task(self, title: str) -> None:
        self._begin_job()
        meta = {
            "mw_herdr_format": FORMAT_VERSION,
            "task_id": self.place.task_id,
            "project_id": self.ids.project_id,
            "worktree_id": self.ids.worktree_id,
            "agent": self._agent,
            "title": title,
            "close_policy": "never",
            "created_at_millis": now_millis(),
        }
        draft = _out_of_sight(self.place)
        make_folder(draft)
        _write(f"{draft}/meta.json", meta)
        _write(f"{draft}/status.json", self._running([]) | {"updated_at_millis": now_millis()})
        os.rename(draft, self.place.folder)

    def begin_follow_up(self, title: str | None) -> None:
        with self._status() as status:
            _refuse_if_running(read_task(self.place))
            for entry in status["turns"]:
                if entry.get("terminal") is None:  # Its supervisor crashed.
                    entry.update(terminal="lost", outcome={"kind": "lost"})
            self.number = status["turns"][-1]["turn_number"] + 1
            self._begin_job()
            status.update(self._running(status["turns"]))
            if title:
                meta_path = f"{self.place.folder}/meta.json"
                _write(meta_path, read_record(meta_path) | {"title": title})

    def update_job(self, state: str, **details: object) -> None:
        status = {"state": state, "supervisor_pid": os.getpid(), **details, "updated_at_millis": now_millis()}
        _write(f"{self.folder}/status.json", status)

    def update_turn(self, of_turn: Json, of_task: Json | None = None) -> None:
        with self._status() as status:
            status.update(of_task or {})
            for entry in status["turns"]:
                if entry["turn_id"] == self.ids.job_id:
                    entry.update(of_turn)

    def _begin_job(self) -> None:
        make_folder(self.folder)
        # Held until we die, however we die. Nothing waits for it: readers only test it, to notice a crash.
        fcntl.flock(os.open(self.folder, os.O_RDONLY), fcntl.LOCK_EX)
        _write(f"{self.folder}/meta.json", self.ids._asdict() | {"created_at_millis": now_millis()})
        self.update_job("running")

    def _running(self, earlier_turns: list[Json]) -> Json:
        entry = {
            "turn_number": self.number,
            "turn_id": self.ids.job_id,
            "agent": self._agent,
            "terminal": None,
            "outcome": None,
            "log_truncated": False,
            "started_at_millis": now_millis(),
            "ended_at_millis": None,
        }
        blank: Json = {"last_outcome": None, "summary": None, "questions": [], "files_changed": []}
        return {"state": "active", **blank, "turns": [*earlier_turns, entry]}

    @contextlib.contextmanager
    def _status(self) -> Iterator[Json]:
        path = f"{self.place.folder}/status.json"
        with _locked(self.place):
            status = read_record(path)
            yield status
            _write(path, status | {"updated_at_millis": now_millis()})


def delete_task(place: TaskPlace) -> None:
    import shutil

    with _locked(place):
        task = read_task(place)
        _refuse_if_running(task)
        os.rename(place.folder, _out_of_sight(place))
    for turn in task.turns:
        shutil.rmtree(job_folder(place.root, task.ids(turn)), ignore_errors=True)
    shutil.rmtree(_out_of_sight(place))


def delete_idle_tasks() -> int:
    """Delete our own tasks that have been idle for 30 days, and say how many there were."""
    deleted = 0
    for place in find_tasks(writable_root())[0]:
        with contextlib.suppress(OSError, RecordError, ExitError):
            task = read_task(place)
            if task.ours and 0 < task.updated_at_millis < now_millis() - RETENTION_MILLIS:
                delete_task(place)
                deleted += 1
    return deleted


def now_millis() -> int:
    return time.time_ns() // 1_000_000


def _refuse_if_running(task: Task) -> None:
    if task.running:
        raise ExitError(f"{task_name(task.place.task_id)} is still running a turn", os.EX_TEMPFAIL)


@contextlib.contextmanager
def _locked(place: TaskPlace) -> Iterator[None]:
    descriptor = os.open(place.folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


def _out_of_sight(place: TaskPlace) -> str:
    return place._replace(task_id=f".{place.task_id}").folder


def _write(path: str, record: Json) -> None:
    replace_file(path, orjson.dumps(record))
