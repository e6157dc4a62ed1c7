"""A turn that has been asked for, and the recording of its beginning."""

import os
from typing import NamedTuple

from mw_herdr_client.program import ExitError
from mw_records import (
    Private,
    RecordError,
    Task,
    Turn,
    WakeState,
    carried_into,
    now_millis,
    read_private,
    writable_root,
)
from mw_records.store import NameTakenError, NewTask, TurnRecorder

from ..environment import for_a_headless_turn, session_socket
from ..supervisor.command import Command
from ..supervisor.phases import Phase
from ..supervisor.run_command import RunCommand
from ..tasks.refusals import cause_of, name_is_taken, refuse_if_busy, was_closed


class FollowUp(NamedTuple):
    task: Task
    title: str = ""
    """A new title for the task."""
    offered: Private | None = None
    reply: str = ""


class TurnRequest(NamedTuple):
    command: Command
    agent: str
    destination: NewTask | FollowUp
    agent_is_guess: bool = False
    timeout: float | None = None
    notice: str = ""
    """A line with which the transcript opens."""


class BegunTurn(NamedTuple):
    """`task` has the turn as its newest. Without a `recorder`, `failure` says why it is not on record."""

    request: TurnRequest
    task: Task
    private: Private
    recorder: TurnRecorder | None
    failure: str

    @property
    def socket(self) -> str:
        return self.private.socket or session_socket()

    @property
    def phases(self) -> list[Phase]:
        request, carried = self.request, carried_into(self.task, self.task.turns[-1])
        environment = for_a_headless_turn(request.command.environment, self.socket)
        command = request.command._replace(environment=environment)
        return [RunCommand(command, request.agent, request.agent_is_guess, carried, request.notice)]


def begin(request: TurnRequest) -> BegunTurn:
    """It raises `ExitError` if the task is busy or its name is taken. The command must not start then."""
    destination = request.destination
    task, private = _task_before(destination, request.agent)
    recorder = TurnRecorder(
        task.place, task.worktree_id, request.agent, agent_is_guess=request.agent_is_guess
    )
    failure = ""
    try:
        _record_beginning(recorder, destination)
    except (OSError, RecordError) as error:
        if isinstance(destination, FollowUp) and not os.path.isdir(task.place.folder):
            raise was_closed(task.place) from None
        failure = cause_of(error)
    turn = Turn(recorder.number, recorder.ids.job_id, request.agent, None, started_at_millis=now_millis())
    wake = WakeState.PENDING if private.wake else None
    details = task.details._replace(agent_is_guess=request.agent_is_guess, wake=wake)
    begun = task._replace(turns=[*task.turns, turn], questions=[], details=details)
    return BegunTurn(request, begun, private, None if failure else recorder, failure)


def _task_before(destination: NewTask | FollowUp, agent: str) -> tuple[Task, Private]:
    if isinstance(destination, NewTask):
        place = TurnRecorder.new_place(writable_root(), destination.private.project)
        task = Task(
            place, place.project_id, destination.title, agent, True, False, False, now_millis(), [], []
        )
        return task._replace(details=destination.details), destination.private
    task = destination.task._replace(title=destination.title or destination.task.title)
    return task, read_private(task.place).continued_by(destination.offered)


def _record_beginning(recorder: TurnRecorder, destination: NewTask | FollowUp) -> None:
    if isinstance(destination, NewTask):
        try:
            recorder.begin_task(destination)
        except NameTakenError:
            raise name_is_taken(destination.details.name) from None
        return

    def guard(task: Task) -> None:
        refuse_if_busy(task)
        if destination.reply and len(task.turns) != len(destination.task.turns):
            raise ExitError("another reply came first; read its answer, then reply again", os.EX_TEMPFAIL)

    recorder.begin_follow_up(
        guard, title=destination.title, offered=destination.offered, reply=destination.reply
    )
