"""Hand the waking of a delegating agent to a process of its own, which may try for ten minutes."""

import contextlib
import sys

from mw_herdr_client.siblings import start_in_background
from mw_records import RecordError, Task, TaskPlace, WakeState
from mw_records.store import set_wake_state

from .delivery import deliver


def wake_in_background(task: Task) -> None:
    """It does nothing unless the task was started with `--wake`."""
    try:
        if task.wake is WakeState.PENDING:
            start_in_background(__name__, *task.place, task.all_turns[-1].job_id)
    except OSError:
        give_up_waking(task)


def give_up_waking(task: Task) -> None:
    if task.wake is WakeState.PENDING:
        with contextlib.suppress(OSError, RecordError):
            set_wake_state(task.place, task.all_turns[-1].job_id, WakeState.UNDELIVERED)


if __name__ == "__main__":
    deliver(TaskPlace(*sys.argv[1:4]), sys.argv[4])
