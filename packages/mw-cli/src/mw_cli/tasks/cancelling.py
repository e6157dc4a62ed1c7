"""End the turns of tasks, and all that they started."""

import contextlib
import os
import signal

from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError
from mw_records import Job, OutcomeKind, Task, TaskPlace, is_own_task, read_newest_job, read_task
from mw_records.store import end_lost_turn, running_jobs

from ..reporting import show_row
from ..supervisor.child import TERM_GRACE_SECONDS
from ..supervisor.signals import CANCEL
from ..wake.background import wake_in_background
from .lookup import Lookup, read_or_refuse
from .refusals import UnreadableTaskError, called
from .waiting import Awaited, await_ends

# A supervisor needs at most the two graces that it gives, and the rest is for a busy machine.
SUPERVISOR_SECONDS = 20.0


def cancel_turn(place: TaskPlace) -> None:
    finish_cancelling(ask_to_cancel(place))


def ask_to_cancel(place: TaskPlace) -> Task:
    """Returns the task as it stood. It is read here, because a pid is the supervisor's only while it runs."""
    task = read_or_refuse(place)
    if task.is_active:
        _signal(read_newest_job(task))
    return task


def cancel_damaged_task(lookup: Lookup, word: str) -> bool:
    """If the task's own records cannot be read, its jobs still name their supervisors."""
    try:
        lookup.task(word)
    except UnreadableTaskError:
        place = lookup.place(word)
    except ExitError:
        return False
    else:
        return False
    jobs = running_jobs(place) if is_own_task(place) else []
    for job in jobs:
        _signal(job)
    return bool(jobs) and any(not running_jobs(place) for _ in polls(0.1, within=SUPERVISOR_SECONDS))


def _signal(job: Job) -> None:
    if job.supervisor_pid:
        with contextlib.suppress(ProcessLookupError):
            os.kill(job.supervisor_pid, CANCEL)
            os.kill(job.supervisor_pid, signal.SIGCONT)  # `mw-cli run` may have been stopped by Ctrl-Z.


def finish_cancelling(task: Task) -> bool:
    """Call this with what `ask_to_cancel` gave. Returns false if the turn had ended by itself."""
    awaited = Awaited(task, until_at_rest=True)
    if not await_ends([awaited], timeout=SUPERVISOR_SECONDS):
        raise ExitError(f"the supervisor of {called(task)} does not answer; try again", os.EX_TEMPFAIL)
    if awaited.task.state == OutcomeKind.LOST:
        return _end_orphans(awaited.task)
    return task.is_active and awaited.task.state == OutcomeKind.CANCELLED


def _end_orphans(task: Task) -> bool:
    from ..supervisor.processes import TurnProcesses  # psutil is slow to import.

    turn = task.turns[-1]
    if not TurnProcesses.left_by(turn.job_id, read_newest_job(task)).end(TERM_GRACE_SECONDS):
        return False
    end_lost_turn(task, OutcomeKind.CANCELLED)
    show_row(task).answer()
    wake_in_background(read_task(task.place))
    return True
