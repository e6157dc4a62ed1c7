"""Delete our own tasks that have been idle for 30 days. No turn ever waits for this."""

import contextlib
import os
import time

from mw_herdr_client.program import ExitError
from mw_herdr_client.siblings import start_in_background
from mw_records import (
    RecordError,
    Task,
    TaskPlace,
    WorkState,
    find_tasks,
    now_millis,
    read_task,
    writable_root,
)
from mw_records.store import delete_task, half_deleted, locked

from .closing import UnmergedError, finish_closing, has_unmerged_work, remove_worktree
from .refusals import handle_of, refuse_if_busy

RETENTION_MILLIS = 30 * 24 * 60 * 60 * 1000
# The reporter takes longer than this to show a turn's end, and `run` waits for that anyway.
BRIEF_SECONDS = 0.05


def tidy_up_if_due() -> None:
    """Look through as many tasks as a moment allows. If there is work, a background process does it all."""
    give_up_at, places = time.monotonic() + BRIEF_SECONDS, find_tasks(writable_root())[0]
    # Each call starts elsewhere, so that in a large store every task has its turn.
    start = int.from_bytes(os.urandom(4)) % max(len(places), 1)
    sample = (place for place in places[start:] + places[:start] if time.monotonic() < give_up_at)
    if any(map(_is_due, sample)) or half_deleted(writable_root()):
        with contextlib.suppress(OSError):
            start_in_background(__name__)


def _is_due(place: TaskPlace) -> bool:
    try:
        return _has_expired(read_task(place))
    except RecordError:
        return False


def _has_expired(task: Task) -> bool:
    is_old = 0 < task.updated_at_millis < now_millis() - RETENTION_MILLIS
    is_unmerged = task.details.work is not None and task.details.work.state == WorkState.UNMERGED
    return task.ours and is_old and not (task.waits_for_operator or task.is_active or is_unmerged)


def _give_up_worktree(task: Task) -> None:
    """It is called under the task's lock, and raises if the task has to stay after all."""
    refuse_if_busy(task)
    if not _has_expired(task):
        raise ExitError("it has just had another turn")
    if has_unmerged_work(task):
        raise UnmergedError(task)
    remove_worktree(task.place, handle_of(task))


if __name__ == "__main__":
    with locked(f"{writable_root()}/tasks"):  # Turns that end together would otherwise all do the same work.
        for due in filter(_is_due, find_tasks(writable_root())[0]):
            with contextlib.suppress(OSError, RecordError, ExitError):
                delete_task(due, _give_up_worktree)
        finish_closing()
