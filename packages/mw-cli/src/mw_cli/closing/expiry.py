"""Delete merged tasks and plain commands after 30 idle days, and trash as old. No turn waits for this."""

import contextlib
import math
import os
import time

from mw_agents import COMMAND
from mw_herdr_client.program import ExitError
from mw_herdr_client.siblings import start_in_background
from mw_records import (
    Action,
    RecordError,
    Stage,
    Task,
    TaskPlace,
    find_tasks,
    now_millis,
    read_task,
    stage_of,
    writable_root,
)
from mw_records.files import replace_file
from mw_records.store import deleting, half_deleted, locked
from mw_worktrees import expired_trash, sweep_trash

from ..environment import store_folder
from ..locating.refusals import refuse_if_busy
from ..worktrees.saving import record_what_git_says
from ..worktrees.stored import target_lacks_its_work
from .removal import close_worktree, finish_deleting

RETENTION_MILLIS = 30 * 24 * 60 * 60 * 1000
ASKING_SECONDS = 24 * 60 * 60
_ASKED = "asked"
# The reporter takes longer than this to show a turn's end, and `run` waits for that anyway.
BRIEF_SECONDS = 0.05


def tidy_up_if_due() -> None:
    """Look through as many tasks as a moment allows. If there is work, a background process does it all."""
    give_up_at, places = time.monotonic() + BRIEF_SECONDS, find_tasks(writable_root())[0]
    # Each call starts elsewhere, so that in a large store every task has its turn.
    start = int.from_bytes(os.urandom(4)) % max(len(places), 1)
    sample = (place for place in places[start:] + places[:start] if time.monotonic() < give_up_at)
    if any(map(_is_due, sample)) or half_deleted(writable_root()) or expired_trash(store_folder()):
        with contextlib.suppress(OSError):
            start_in_background(__name__)


def _is_due(place: TaskPlace) -> bool:
    """Only git can say whether others have merged a task's work since, and it is asked once a day."""
    try:
        task = read_task(place)
    except RecordError:
        return False
    return _may_expire(task) and (not task.work or _seconds_since_asked(place) > ASKING_SECONDS)


def _may_expire(task: Task) -> bool:
    stage, is_old = stage_of(task), 0 < task.updated_at_millis < now_millis() - RETENTION_MILLIS
    may_be_merged = stage is Stage.MERGED or stage.allows(Action.MERGE)
    # An agent's answer may be all that it was asked for, so it stays until the operator closes it.
    is_plain = stage.is_at_rest and all(turn.agent == COMMAND for turn in task.turns)
    return task.ours and is_old and (may_be_merged or is_plain)


def _seconds_since_asked(place: TaskPlace) -> float:
    with contextlib.suppress(OSError):
        return time.time() - os.stat(f"{place.folder}/{_ASKED}").st_mtime
    return math.inf


def _expire(place: TaskPlace) -> None:
    """It raises if the task has to stay after all."""
    with deleting(place) as task:
        if task is None or not _may_expire(task):
            raise ExitError("it has changed since it was found to be due")
        refuse_if_busy(task, Action.CLOSE)
        if target_lacks_its_work(task):
            replace_file(f"{place.folder}/{_ASKED}", b"", durable=False)
            record_what_git_says(place)
            raise ExitError("it has unmerged work")
        close_worktree(place, task)


if __name__ == "__main__":
    with locked(f"{writable_root()}/tasks"):  # Turns that end together would otherwise all do the same work.
        for due in filter(_is_due, find_tasks(writable_root())[0]):
            with contextlib.suppress(OSError, RecordError, ExitError):
                _expire(due)
        finish_deleting()
        sweep_trash(store_folder())
