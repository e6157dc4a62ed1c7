"""Delete our own tasks that have been idle for 30 days. No turn ever waits for this."""

import contextlib
import os
import time

from mw_herdr_client.program import ExitError
from mw_herdr_client.siblings import Hook, start_in_background
from mw_records import (
    RecordError,
    Task,
    find_tasks,
    now_millis,
    read_private,
    read_task,
    writable_root,
)
from mw_records.store import delete_task

from ..reporting import remove_rows
from .refusals import refuse_if_busy

RETENTION_MILLIS = 30 * 24 * 60 * 60 * 1000
# The reporter takes longer than this to show a turn's end, and `run` waits for that anyway.
BRIEF_SECONDS = 0.05


def delete_idle_tasks_briefly() -> list[Hook]:
    """Look through as many tasks as a moment allows, and return the hooks that remove their rows.

    If that finds expired ones but does not get to the end, a process in the background does the rest.
    """
    deleted, is_complete = _delete_idle_tasks(until=time.monotonic() + BRIEF_SECONDS)
    if deleted and not is_complete:
        with contextlib.suppress(OSError):
            start_in_background(__name__)
    return remove_rows(deleted)


def _delete_idle_tasks(until: float) -> tuple[dict[str, list[str]], bool]:
    """Returns the ids of those deleted, by the socket of their rows, and whether it saw every task."""
    places = find_tasks(writable_root())[0]
    # Each call starts elsewhere, so that in a large store every task has its turn.
    start = int.from_bytes(os.urandom(4)) % max(len(places), 1)
    deleted: dict[str, list[str]] = {}
    for place in places[start:] + places[:start]:
        with contextlib.suppress(OSError, RecordError, ExitError):
            if _has_expired(read_task(place)):
                socket = read_private(place).socket
                delete_task(place, _refuse_unless_expired)
                deleted.setdefault(socket, []).append(place.task_id)
        if time.monotonic() >= until:
            return deleted, False
    return deleted, True


def _has_expired(task: Task) -> bool:
    is_old = 0 < task.updated_at_millis < now_millis() - RETENTION_MILLIS
    return task.ours and is_old and not task.waits_for_operator


def _refuse_unless_expired(task: Task) -> None:
    refuse_if_busy(task)
    if not _has_expired(task):
        raise ExitError("it has just had another turn")


if __name__ == "__main__":
    for hook in remove_rows(_delete_idle_tasks(until=float("inf"))[0]):
        hook.answer()
