"""Record one turn, from its beginning to its end."""

import contextlib
import fcntl
import os
from typing import Any, NamedTuple

import orjson

from .. import (
    Details,
    Job,
    Private,
    Session,
    TaskPlace,
    TurnEnd,
    TurnIds,
    WakeState,
    format,
)
from ..decoding import Json
from ..files import make_folder, open_log, replace_file
from ..private import REPLY, read_private
from ..reading import job_folder, read_record, read_task, status_path
from ..task import RecordError
from .changes import Guard, change_private, claimed_name, edited_status, locked, out_of_sight, write_private
from .deleting import purge

# This much more than the status takes is set aside when a turn begins, so
# that its outcome can be written to a disk that has filled.
RESERVED_BYTES = 64 * 1024


class NewTask(NamedTuple):
    title: str
    details: Details
    private: Private


class TurnRecorder:
    """The records of the turn that this process supervises. Methods raise `OSError` and `RecordError`."""

    def __init__(
        self, place: TaskPlace, worktree_id: str, agent: str, *, agent_is_guess: bool = False
    ) -> None:
        self.place = place
        self.ids = TurnIds(place.project_id, worktree_id, os.urandom(16).hex())
        self.folder = job_folder(place.root, self.ids)
        self.number = 1
        self.agent, self._agent_is_guess = agent, agent_is_guess
        self._job = Job(os.getpid(), session_pid=os.getsid(0))
        self._reserve = f"{place.folder}/.outcome"
        self._life_lock: int | None = None

    @staticmethod
    def new_place(root: str, working_folder: str) -> TaskPlace:
        """The project's id is the SHA-256 of the folder, and so is the worktree's."""
        import hashlib  # It is slow to import, and only a new task needs it.

        return TaskPlace(root, hashlib.sha256(os.fsencode(working_folder)).hexdigest(), os.urandom(16).hex())

    def begin_task(self, task: NewTask) -> None:
        name, status, draft = task.details.name, Json(), out_of_sight(self.place)
        try:
            with claimed_name(self.place, name) if name else contextlib.nullcontext():
                make_folder(draft.folder)
                with locked(draft.folder):
                    meta = format.task_meta(self.place, self.ids, self.agent, task.title, task.details)
                    _write(f"{draft.folder}/{format.META}", meta)
                    self._begin_job(status, task.private)
                    write_private(draft, task.private)
                    replace_file(status_path(draft), format.encode_status(status))
                    os.rename(draft.folder, self.place.folder)
        except OSError:
            self._abandon_job()
            purge([draft])
            raise

    def begin_follow_up(
        self, guard: Guard, *, title: str = "", offered: Private | None = None, reply: str = ""
    ) -> None:
        try:
            with edited_status(self.place) as status:
                guard(read_task(self.place))
                private = read_private(self.place).continued_by(offered)
                self._begin_job(status, private)
                dropped = format.drop_oldest_turns(status)
                if reply:
                    replace_file(f"{self.folder}/{REPLY}", reply.encode(errors="replace"))
                with contextlib.suppress(RecordError):  # A damaged file is left for the operator to mend.
                    write_private(self.place, private.without_sessions(dropped))
                if title:
                    path = f"{self.place.folder}/{format.META}"
                    _write(path, format.retitled(read_record(path), title))
        except OSError:
            self._abandon_job()
            raise
        for job_id in dropped:
            _remove(job_folder(self.place.root, self.ids._replace(job_id=job_id)))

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
        with contextlib.suppress(OSError):  # It is the task's status that says when a turn has ended.
            self._write_job_file(format.STATUS, format.ended_job(self._job, end.kind, exit_status))
        try:
            with edited_status(self.place, draft=self._reserve) as status:
                format.end_turn(status, self.ids.job_id, end)
        finally:
            self.release()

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
        details = Details(
            agent_is_guess=self._agent_is_guess, wake=WakeState.PENDING if private.wake else None
        )
        self.number = format.begin_turn(status, self.ids.job_id, self.agent, details)

    def _abandon_job(self) -> None:
        self.release()
        _remove(self.folder)

    def _note(self, **facts: object) -> None:
        with edited_status(self.place) as status:
            format.note(status, self.ids.job_id, **facts)

    def _write_job_file(self, name: str, record: Json) -> None:
        """It is not synced: it describes processes, which a power cut ends anyway, and no reader needs it."""
        replace_file(f"{self.folder}/{name}", orjson.dumps(record), durable=False)


def _write(path: str, record: Json) -> None:
    replace_file(path, orjson.dumps(record))


def _remove(folder: str) -> None:
    import shutil  # It is slow to import, and a turn that begins well does not need it.

    shutil.rmtree(folder, ignore_errors=True)
