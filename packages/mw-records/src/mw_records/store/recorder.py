"""Record one turn, from its beginning to its end."""

import contextlib
import fcntl
import hashlib
import os
import shutil
from collections.abc import Callable
from typing import Any, NamedTuple

import orjson

from mw_herdr_client.text import redact_secrets

from .. import (
    Job,
    Labels,
    Private,
    Session,
    TaskPlace,
    TurnEnd,
    TurnIds,
    format,
)
from ..decoding import Json
from ..files import make_folder, open_log, replace_file
from ..outcome import OutcomeKind
from ..private import PROMPT, REPLY, UNSENT, read_private
from ..progress import Origin, Work
from ..reading import job_folder, read_record, read_task, status_path
from ..task import RecordError, TurnStart
from .changes import Guard, change_private, claimed_name, edited_status, locked, out_of_sight, write_private
from .deletion import purge

# This much more than the status takes is set aside when a turn begins, so
# that its outcome can be written to a disk that has filled.
RESERVED_BYTES = 64 * 1024


class NewTask(NamedTuple):
    title: str
    labels: Labels
    private: Private
    work: Work | None = None


class FollowUp(NamedTuple):
    """What changes in a task as it gets another turn."""

    title: str = ""
    change: Callable[[Private], Private] = lambda private: private
    ends: tuple["TurnRecorder", TurnEnd] | None = None
    """The turn before, which then ends in the same write, so that no reader sees the task at rest."""


class TurnRecorder:
    """The records of the turn that this process supervises. Methods raise `OSError` and `RecordError`."""

    def __init__(
        self, place: TaskPlace, worktree_id: str, agent: str, start: TurnStart | None = None
    ) -> None:
        self.place = place
        self.ids = TurnIds(place.project_id, worktree_id, os.urandom(16).hex())
        self.folder = job_folder(place.root, self.ids)
        self.number = 1
        self.agent, self._start = agent, start or TurnStart()
        self._job = Job(os.getpid(), session_pid=os.getsid(0))
        self._reserve = f"{place.folder}/.outcome"
        self._life_lock: int | None = None

    @staticmethod
    def new_place(root: str, working_folder: str) -> TaskPlace:
        """The project's id is the SHA-256 of the folder, and so is the worktree's.

        The task's id starts with a numeral, so that a closed task's name, such as `db`, starts no id.
        """
        task_id = str(os.urandom(1)[0] % 10) + os.urandom(16).hex()[1:]
        return TaskPlace(root, hashlib.sha256(os.fsencode(working_folder)).hexdigest(), task_id)

    def begin_task(self, task: NewTask) -> None:
        name, status, draft = task.labels.name, Json(), out_of_sight(self.place)
        try:
            with claimed_name(self.place, name) if name else contextlib.nullcontext():
                make_folder(draft.folder)
                with locked(draft.folder):
                    meta = format.task_meta(self.place, self.ids, self.agent, task.title, task.labels)
                    _write(f"{draft.folder}/{format.META}", meta)
                    if task.work:
                        format.set_work(status, task.work)
                    self._begin_job(status, task.private)
                    self._keep_message(draft, f"{draft.folder}/{PROMPT}")
                    write_private(draft, task.private)
                    replace_file(status_path(draft), format.encode_status(status))
                    os.rename(draft.folder, self.place.folder)
        except OSError:
            self._abandon_job()
            purge([draft])
            raise

    def begin_follow_up(self, guard: Guard, follow_up: FollowUp) -> None:
        try:
            with edited_status(self.place) as status:
                guard(read_task(self.place))
                if follow_up.ends:
                    format.end_turn(status, follow_up.ends[0].ids.job_id, follow_up.ends[1])
                private = follow_up.change(read_private(self.place))
                private = private._replace(questions=(), allow_flags=(), grant_flags=(), denials=())
                self._begin_job(status, private)
                dropped = format.drop_oldest_turns(status)
                self._update_meta(follow_up.title)
                self._keep_message(self.place, f"{self.folder}/{REPLY}")
                with contextlib.suppress(RecordError):  # A damaged file is left for the operator to mend.
                    write_private(self.place, private.without_sessions(dropped))
        except OSError:
            self._abandon_job()
            raise
        for job_id in dropped:
            shutil.rmtree(job_folder(self.place.root, self.ids._replace(job_id=job_id)), ignore_errors=True)

    def record_child(self, pid: int, start_identity: int = 0) -> None:
        self._job = self._job._replace(child_pid=pid, child_start_identity=start_identity)
        self._write_job_file(format.STATUS, format.running_job(self._job))

    def reserve_room(self) -> None:
        with open(os.open(self._reserve, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as reserve:
            reserve.write(b" " * (os.path.getsize(status_path(self.place)) + RESERVED_BYTES))

    def record_agent(self, agent: str) -> None:
        self._note(agent=agent)

    def record_activity(self, activity: str) -> None:
        self._note(activity=activity)

    def log(self, line: bytes) -> None:
        with open(open_log(f"{self.folder}/supervisor.log"), "ab") as log:
            log.write(line)

    def record_session(self, session: Session | None, **changes: Any) -> None:
        """Without a `session`, the next turn goes on from that of an earlier one."""

        def change(private: Private) -> Private:
            others = private.without_sessions([self.ids.job_id]).sessions
            return private._replace(
                sessions=others | ({self.ids.job_id: session} if session else {}), **changes
            )

        change_private(self.place, change)

    def record_end(self, end: TurnEnd, exit_status: int) -> None:
        """If the end cannot be recorded, the turn reads `lost` from now on."""
        try:
            with locked(self.place.folder):
                with edited_status(self.place, draft=self._reserve) as status:
                    self.record_exit(end, exit_status)
                    format.end_turn(status, self.ids.job_id, end)
                # This comes second, or a kill in between would leave the turn lost with nothing to retry.
                if end.kind in (OutcomeKind.DONE, OutcomeKind.NEEDS_INPUT):
                    _unlink(f"{self.place.folder}/{UNSENT}")
        finally:
            self.release()

    def record_exit(self, end: TurnEnd, exit_status: int) -> None:
        with contextlib.suppress(OSError):  # It is the task's status that says when a turn has ended.
            self._write_job_file(format.STATUS, format.ended_job(self._job, end.kind, exit_status))

    def release(self) -> None:
        """Stop being the turn's supervisor."""
        if self._life_lock is not None:
            os.close(self._life_lock)
            self._life_lock = None

    def _begin_job(self, status: Json, private: Private) -> None:
        make_folder(self.folder)
        # The lock dies with us, however we die. Nothing waits for it: readers test it to notice a crash.
        self._life_lock = os.open(self.folder, os.O_RDONLY)
        fcntl.flock(self._life_lock, fcntl.LOCK_EX)
        self._write_job_file(format.META, format.job_meta(self.ids, self.place.task_id))
        self._write_job_file(format.STATUS, format.running_job(self._job))
        self.number = format.begin_turn(
            status, self.ids.job_id, self.agent, self._start, wakes=bool(private.wake)
        )

    def _update_meta(self, title: str) -> None:
        path = f"{self.place.folder}/{format.META}"
        stored = read_record(path)
        if (meta := format.meta_for_another_turn(stored, title)) != stored:
            _write(path, meta)

    def _keep_message(self, place: TaskPlace, path: str) -> None:
        """`retry` sends the operator's last message, so a turn that repeats or repairs leaves that be."""
        message, origin = self._start.message, self._start.origin
        if origin in (Origin.RETRY, Origin.LIMIT_RESET, Origin.PASSING_FAULT):
            return
        if not message:
            _unlink(f"{place.folder}/{UNSENT}")
            return
        replace_file(path, redact_secrets(message.decode(errors="replace")).encode(), durable=False)
        if origin != Origin.REPAIR:
            replace_file(f"{place.folder}/{UNSENT}", message)

    def _abandon_job(self) -> None:
        self.release()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _note(self, **facts: object) -> None:
        with edited_status(self.place) as status:
            format.note(status, self.ids.job_id, **facts)

    def _write_job_file(self, name: str, record: Json) -> None:
        """It is not synced: it describes processes, which a power cut ends anyway, and no reader needs it."""
        replace_file(f"{self.folder}/{name}", orjson.dumps(record), durable=False)


def _write(path: str, record: Json) -> None:
    replace_file(path, orjson.dumps(record))


def _unlink(path: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        os.unlink(path)
