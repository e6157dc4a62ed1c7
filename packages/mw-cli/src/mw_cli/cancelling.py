"""End the turns of tasks, and all that they started."""

import contextlib
import os
import signal
from collections.abc import Iterator
from typing import NamedTuple

from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError
from mw_records import (
    Action,
    Job,
    OutcomeKind,
    Stage,
    Task,
    TaskPlace,
    is_own_task,
    read_newest_job,
    read_task,
    stage_of,
)
from mw_records.store import end_lost_turn, running_jobs

from .locating.lookup import Lookup, read_or_refuse
from .locating.naming import called
from .locating.refusals import UnreadableTaskError, orphans_of
from .reporting import show_row
from .supervisor.child import TERM_GRACE_SECONDS
from .supervisor.signals import CANCEL
from .waiting import Awaited, await_ends
from .wake.background import wake_in_background

# A supervisor needs at most the two graces that it gives, and the rest is for a busy machine.
SUPERVISOR_SECONDS = 20.0


class Cancellation(NamedTuple):
    task: Task
    was_cancelled: bool
    """It is false if the turn had ended by itself."""


def has_something_to_cancel(task: Task) -> bool:
    return stage_of(task).allows(Action.CANCEL) or bool(orphans_of(task))


def cancel_together(tasks: list[Task]) -> Iterator[Cancellation | ExitError]:
    """All are asked before any is waited for, so that their few seconds of grace run together."""
    asked = {}
    # The queued go first, or they would take the slots of the others.
    for task in sorted(tasks, key=lambda task: stage_of(task) is not Stage.QUEUED):
        try:
            asked[task.place] = _ask_to_cancel(task.place)
        except ExitError as refusal:
            yield refusal
    for task in (asked[each.place] for each in tasks if each.place in asked):
        try:
            yield Cancellation(task, _finish_cancelling(task))
        except ExitError as refusal:
            yield refusal


def cancel_turn(place: TaskPlace) -> None:
    _finish_cancelling(_ask_to_cancel(place))


def _ask_to_cancel(place: TaskPlace) -> Task:
    """Returns the task as it stood. It is read here, because a pid is the supervisor's only while it runs."""
    task = read_or_refuse(place)
    if stage_of(task).allows(Action.CANCEL):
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


def _finish_cancelling(task: Task) -> bool:
    """Call this with what `_ask_to_cancel` gave. Returns false if the turn had ended by itself."""
    awaited = Awaited(task, until_at_rest=True)
    if not await_ends([awaited], timeout=SUPERVISOR_SECONDS):
        raise ExitError(f"the supervisor of {called(task)} does not answer; try again", os.EX_TEMPFAIL)
    if awaited.task.ended_as == OutcomeKind.LOST:
        return _end_orphans(awaited.task)
    return task.is_active and awaited.task.ended_as == OutcomeKind.CANCELLED


def _end_orphans(task: Task) -> bool:
    from .supervisor.processes import TurnProcesses  # noqa: PLC0415 (psutil is slow to import)

    turn = task.turns[-1]
    if not TurnProcesses.left_by(turn.job_id, read_newest_job(task)).end(TERM_GRACE_SECONDS):
        return False
    end_lost_turn(task, OutcomeKind.CANCELLED)
    show_row(task).answer()
    wake_in_background(read_task(task.place))
    return True
