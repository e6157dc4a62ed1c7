"""Read one task's records from its files, and notice when its supervisor has crashed."""

import fcntl
import os
from dataclasses import replace

from . import format
from .decoding import Json, loads
from .ids import TurnIds
from .outcome import Outcome, OutcomeKind
from .task import Job, NewerFormatError, RecordError, Task, TaskPlace, WakeState


def job_folder(root: str, ids: TurnIds) -> str:
    return f"{folder_of_jobs(root, ids.project_id, ids.worktree_id)}/{ids.job_id}"


def folder_of_jobs(root: str, project_id: str, worktree_id: str) -> str:
    return f"{root}/jobs/{project_id}/{worktree_id}"


def status_path(place: TaskPlace) -> str:
    """The file that is replaced whenever a turn of the task starts or ends."""
    return f"{place.folder}/{format.STATUS}"


def read_task(place: TaskPlace) -> Task:
    """The task as it stands, where a turn whose supervisor has crashed is `lost`."""
    task = _read_as_recorded(place)
    if not task.is_active or not _supervisor_is_gone(task):
        return task
    # The supervisor may have recorded the end and left since the first reading.
    again = _read_as_recorded(place)
    if again.is_active and (turn := again.all_turns[-1]).job_id == task.all_turns[-1].job_id:
        turns = [*again.all_turns[:-1], turn._replace(outcome=Outcome(OutcomeKind.LOST))]
        # It is the supervisor that would have seen to the wake.
        return replace(again, turns=turns, queued_turn=None, wake=again.wake and WakeState.UNDELIVERED)
    return again


def is_own_task(place: TaskPlace) -> bool:
    """Whether `mw-cli` made it, in a format that we know. This holds even if its records are damaged."""
    try:
        return format.is_ours(read_record(f"{place.folder}/{format.META}"))
    except NewerFormatError:
        return False
    except RecordError:
        return os.path.exists(f"{place.folder}/{format.PRIVATE}")


def read_newest_job(task: Task) -> Job:
    """The processes of the newest turn, as far as its job's status can be read."""
    try:
        return format.read_job(read_record(f"{_newest_job_folder(task)}/{format.STATUS}"))
    except RecordError:
        return Job()


def read_bytes(path: str, limit: int = format.MAX_RECORD_BYTES) -> bytes:
    try:
        # Without O_NONBLOCK, a FIFO in a record's place would hold us past any budget.
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            data = os.read(descriptor, min(os.fstat(descriptor).st_size, limit + 1))
        finally:
            os.close(descriptor)
    except OSError as error:
        raise RecordError(f"{os.path.basename(path)}: {error.strerror}") from None
    if len(data) > limit:
        raise RecordError(f"{os.path.basename(path)} is over {limit >> 20} MiB")
    return data


def read_record(path: str, limit: int = format.MAX_RECORD_BYTES) -> Json:
    try:
        record = loads(read_bytes(path, limit))
    except ValueError:
        record = None
    if not isinstance(record, dict):
        raise RecordError(f"{os.path.basename(path)} is not a JSON object")
    return record


def is_locked(path: str) -> bool:
    """Whether a living process holds the lock. When that cannot be told, it is taken to be held."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
        finally:
            os.close(descriptor)
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return False


def _read_as_recorded(place: TaskPlace) -> Task:
    meta = read_record(f"{place.folder}/{format.META}")
    format.is_ours(meta)  # A newer format is named as such, though it may have no status.json at all.
    return format.read_task(place, meta, read_record(status_path(place)))


def _newest_job_folder(task: Task) -> str:
    return job_folder(task.place.root, task.ids(task.all_turns[-1]))


def _supervisor_is_gone(task: Task) -> bool:
    if task.ours:
        # Our supervisor locks its job's folder for life, which neither a zombie nor a reused pid can fake.
        return not is_locked(_newest_job_folder(task))
    try:
        if pid := read_newest_job(task).supervisor_pid:
            os.kill(pid, 0)
    except (OSError, OverflowError) as error:
        return isinstance(error, ProcessLookupError)
    return False
