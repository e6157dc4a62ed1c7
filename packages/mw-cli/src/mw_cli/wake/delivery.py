"""Tell the interactive agent that delegated a task that a turn of it has ended."""

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator

from mw_herdr_client import Client, HerdrError
from mw_herdr_client.program import ExitError
from mw_records import (
    RecordError,
    Task,
    TaskPlace,
    WakeState,
    WakeTarget,
    find_tasks,
    read_private,
    read_task,
)
from mw_records.store import set_wake_state

from .agent_pane import Readiness, agent_above_us, readiness, screen_check_of, type_prompt

PATIENCE_SECONDS = 600.0
POLL_SECONDS = 1.0
# The pane must be ready before and after this pause, and turns that end during it share the prompt.
SETTLING_SECONDS = 2.0


def caller_to_wake(socket: str) -> WakeTarget:
    """The interactive agent that is running this command, in the herdr at `socket`."""
    pane_id = os.environ.get("HERDR_PANE_ID")
    try:
        target = agent_above_us(Client(socket), pane_id) if pane_id else None
    except HerdrError as error:
        if not error.answered:
            raise _refusal(f"cannot reach herdr ({error.kind}), as happens in a sandbox") from None
        target = None
    if target is None:
        how = "start Codex with --no-daemon, and OpenCode 2 with --standalone"
        raise _refusal(f"needs an interactive agent in its own herdr pane ({how})")
    if not screen_check_of(target):
        raise _refusal(f"cannot tell when it is safe to type into {target.agent}")
    return target


def deliver(place: TaskPlace, job_id: str) -> None:
    """Prompt the agent once it is ready, or give up after ten minutes. The turn's record then says which.

    It ends early, with nothing typed, when the task is closed or gets a newer turn.
    """
    private = read_private(place)
    if private.wake is None:
        return
    client, give_up_at = Client(private.socket), time.monotonic() + PATIENCE_SECONDS
    while True:
        # Even the record is read under the lock, because the holder changes it while it tries to send.
        with _pane_lock(place.root, private.wake):
            task = _due_task(place)
            if task is None or task.turns[-1].job_id != job_id:
                return
            state = readiness(client, private.wake)
            if state is Readiness.GONE or time.monotonic() > give_up_at:
                _record([task], WakeState.UNDELIVERED)
                return
            if state is Readiness.READY:
                time.sleep(SETTLING_SECONDS)
                _prompt_if_still_ready(client, private.wake, _due_tasks(place.root, private.wake))
        time.sleep(POLL_SECONDS)


def wake_text(tasks: list[Task]) -> str:
    """It is typed as if by the operator, so it holds only our own words, the tasks' names and their ids."""
    lines = []
    for task in tasks:
        short_id = task.place.task_id[:12]
        label = f"{task.name} ({short_id})" if task.name else short_id
        lines.append(f"[mw-herdr] task {label}: {task.ended_as}. Read it with: mw-cli result {short_id}")
    return "\n".join(lines)


def _refusal(reason: str) -> ExitError:
    return ExitError(f"--wake {reason}; or leave it out and use mw-cli wait", os.EX_USAGE)


@contextlib.contextmanager
def _pane_lock(root: str, target: WakeTarget) -> Iterator[None]:
    """Each agent's lock is one byte of a file that all share, so that no files pile up."""
    with open(os.open(f"{root}/wake.lock", os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
        fcntl.lockf(file, fcntl.LOCK_EX, 1, target.pid)
        yield


def _due_task(place: TaskPlace) -> Task | None:
    """The task, if it is still stored, and its newest turn has ended without the agent being told."""
    try:
        task = read_task(place)
    except RecordError:
        return None
    return task if task.wake is WakeState.PENDING and not task.is_active else None


def _due_tasks(root: str, target: WakeTarget) -> list[Task]:
    due = (task for place in find_tasks(root)[0] if (task := _due_task(place)))
    for_target = [task for task in due if read_private(task.place).wake == target]
    return sorted(for_target, key=lambda task: task.turns[-1].ended_at_millis)


def _prompt_if_still_ready(client: Client, target: WakeTarget, tasks: list[Task]) -> None:
    # They stop being pending before the text is sent, so that nobody sends it again if we are killed.
    claimed = _record(tasks, WakeState.UNDELIVERED)
    if not claimed:
        return
    if readiness(client, target) is not Readiness.READY:
        _record(claimed, WakeState.PENDING)
    elif type_prompt(client, target, wake_text(claimed)):
        _record(claimed, WakeState.DELIVERED)


def _record(tasks: list[Task], state: WakeState) -> list[Task]:
    """Set the state of each task's wake, and return the tasks for which that worked."""
    recorded = []
    for task in tasks:
        with contextlib.suppress(OSError, RecordError):
            set_wake_state(task.place, task.turns[-1].job_id, state)
            recorded.append(task)
    return recorded
