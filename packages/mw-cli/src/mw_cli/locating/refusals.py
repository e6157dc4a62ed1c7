"""Why a task cannot be acted on. Each refusal is one line, with the cause and the way out."""

import os

from mw_herdr_client.program import ExitError
from mw_records import (
    Action,
    Attachment,
    OutcomeKind,
    RecordError,
    Task,
    TaskPlace,
    attachment,
    is_own_task,
    read_newest_job,
    stage_of,
    task_name,
)
from mw_records.store import running_jobs

from .naming import called, handle_of

WORKER_SAY = "say {} --message 'your message'"


class UnreadableTaskError(ExitError):
    def __init__(self, place: TaskPlace, cause: str) -> None:
        super().__init__(f"{task_name(place.task_id)} cannot be read: {cause}", os.EX_DATAERR)
        self.cause = cause


class BeingMergedError(ExitError):
    """Another `merge` is at work on the task."""


def cause_of(error: Exception) -> str:
    """Why a record could not be written, without its path."""
    return os.strerror(error.errno) if isinstance(error, OSError) and error.errno else str(error)


def unreadable(place: TaskPlace, error: RecordError) -> UnreadableTaskError:
    if not is_own_task(place):
        return UnreadableTaskError(place, str(error))
    remedy = "stop it with: mw-cli cancel" if running_jobs(place) else "remove it with: mw-cli close"
    return UnreadableTaskError(place, f"{error}; {remedy} {place.task_id[:12]}")


def was_closed(place: TaskPlace) -> ExitError:
    return ExitError(f"{task_name(place.task_id)} has just been closed; see mw-cli list", os.EX_USAGE)


def name_is_taken(name: str) -> ExitError:
    return ExitError(
        f"a task is named {name} already; choose another name, or run: mw-cli close {name}", os.EX_USAGE
    )


def refuse_unless_ours(task: Task, worker_command: str = "") -> None:
    """`worker_command` does the same for a pool's task, with `{}` for its id."""
    if not task.ours:
        way_out = f"; on the laptop, type: worker task {worker_command.format(task.place.task_id)}"
        cause = f"{called(task)} belongs to a pool or a helper, not to mw-cli"
        raise ExitError(cause + way_out if worker_command else cause)


def refuse_if_attached(task: Task) -> None:
    if (where := attachment(task.place)) is Attachment.MERGING:
        raise BeingMergedError(f"{called(task)} is being merged; wait for that", os.EX_TEMPFAIL)
    if where is Attachment.CHECKING:
        raise ExitError(f"{called(task)} is being checked; wait for that", os.EX_TEMPFAIL)
    if where is not Attachment.NONE:
        raise ExitError(f"{called(task)} is open on its agent's own screen; leave that first", os.EX_TEMPFAIL)


def still_active(task: Task, way_out: str = "") -> ExitError:
    ways_out = ", ".join(filter(None, ["wait for it", way_out, f"or run: mw-cli cancel {handle_of(task)}"]))
    doing = f"queued, waiting for {task.waiting_for}" if task.queued_turn else "still running a turn"
    return ExitError(f"{called(task)} is {doing}; {ways_out}", os.EX_TEMPFAIL)


def refuse_unless_allowed(task: Task, action: Action, *, way_out: str = "") -> None:
    """This goes by the task's stage alone. `way_out` is for a task that is running or queued."""
    stage = stage_of(task)
    if not stage.allows(action):
        raise ExitError(f"{called(task)} is {stage}") if stage.is_at_rest else still_active(task, way_out)


def refuse_if_busy(task: Task, action: Action, *, way_out: str = "") -> None:
    """A task has one agent at a time, whether that runs a turn, shows its screen, or was orphaned."""
    refuse_unless_allowed(task, action, way_out=way_out)
    refuse_if_attached(task)
    if note := survivor_note(task):
        raise ExitError(note, os.EX_TEMPFAIL)


def survivor_note(task: Task) -> str:
    """It is empty unless the task's command has outlived its supervisor."""
    cause = f"{called(task)} has lost its supervisor, but its command is still running"
    return f"{cause}; run: mw-cli cancel {handle_of(task)}" if orphans_of(task) else ""


def orphans_of(task: Task) -> list[int]:
    """The pids of what has outlived the supervisor of a turn that is lost."""
    if task.ended_as != OutcomeKind.LOST or not task.ours:
        return []
    from ..supervisor.processes import TurnProcesses  # noqa: PLC0415 (psutil is slow to import)

    return TurnProcesses.left_by(task.turns[-1].job_id, read_newest_job(task)).pids()
