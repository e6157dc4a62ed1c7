"""A turn that has been asked for, and the recording of its beginning."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mw_agents import COMMAND
from mw_herdr_client.program import ExitError
from mw_records import (
    Action,
    Origin,
    Private,
    QueuePlace,
    RecordError,
    Task,
    Turn,
    TurnStart,
    carried_into,
    now_millis,
    read_private,
    read_task,
    read_unsent,
)
from mw_records.store import FollowUp, NameTakenError, NewTask, TurnRecorder

from ..environment import for_a_headless_turn, session_socket
from ..locating.refusals import cause_of, name_is_taken, refuse_if_busy, was_closed
from ..queue.accounts import account_of
from ..queue.awake import Wakefulness
from ..queue.checkouts import checkout_of
from ..queue.dispatching import Queue
from ..queue.joining import place_on_arrival
from ..queue.sleeping import WaitInQueue
from ..resuming.drafts import keep_draft, keep_left_messages_as_draft
from ..settings import Settings
from ..supervisor.command import Command
from ..supervisor.phases import Phase
from ..supervisor.run_command import RunCommand
from .planning import PhasePlan


class TurnRequest(NamedTuple):
    task: Task
    """As it stood when the turn was asked for. A new task is not stored yet, and has no turns."""
    changes: NewTask | FollowUp
    command: Command
    agent: str
    start: TurnStart = TurnStart()
    settings: Settings | None = None
    """They are `None` if they are faulty, which only `run` goes on with."""
    timeout: float | None = None
    extra_flags: Sequence[str] = ()
    """The flags in `command` that the task does not keep. They hold until this turn's series has ended."""
    notice: str = ""
    """A line with which the transcript opens."""


class BegunTurn(NamedTuple):
    """`task` has the turn as its newest. Without a `recorder`, `failure` says why it is not on record."""

    request: TurnRequest
    task: Task
    private: Private
    queue: Queue
    wakefulness: Wakefulness
    recorder: TurnRecorder | None
    failure: str = ""

    @property
    def socket(self) -> str:
        return self.private.socket or session_socket()

    @property
    def phases(self) -> list[Phase]:
        request, task = self.request, self.task
        environment = for_a_headless_turn(request.command.environment, self.socket)
        plan = PhasePlan(task, self.private, request.command._replace(environment=environment))
        carried = carried_into(task, task.all_turns[-1])
        phases = plan.around(
            RunCommand(plan.command, request.agent, request.start.agent_is_guess, carried, request.notice)
        )
        return (
            [WaitInQueue(self.queue, task.place, self.wakefulness), *phases] if task.queued_turn else phases
        )


def begin(request: TurnRequest) -> BegunTurn:
    """It raises `ExitError` if the task is busy or its name is taken. The command must not start then."""
    task, queue = request.task, Queue(request.task.place.root, request.settings)
    private = request.changes.private if isinstance(request.changes, NewTask) else read_private(task.place)
    # The tasks that an agent under a plain `run` starts cannot be told from others, and must not wait for it.
    is_detached = request.command.detached
    checkout = checkout_of(private) if is_detached and request.agent != COMMAND else ""
    account = account_of(request.agent, request.command.environment)
    wanted = (request.start.queue or QueuePlace())._replace(
        takes_messages=is_detached, checkout=checkout, account=account
    )
    wakefulness = Wakefulness(is_allowed=(request.settings or Settings()).keep_awake)
    is_capped = request.settings is not None and request.settings.has_cap_for(request.agent)
    try:
        with queue.arriving(task.place) as active:
            place = place_on_arrival(wanted, active, request.command.environment, is_capped=is_capped)
            recorder = TurnRecorder(
                task.place, task.worktree_id, request.agent, request.start._replace(queue=place)
            )
            _record_beginning(recorder, request)
        wakefulness.want(True)
        return BegunTurn(
            request, read_task(task.place), read_private(task.place), queue, wakefulness, recorder
        )
    except (OSError, RecordError) as error:
        if isinstance(request.changes, FollowUp) and not os.path.isdir(task.place.folder):
            raise was_closed(task.place) from None
        number = task.turns[-1].number + 1 if task.turns else 1
        turns = [*task.turns, Turn(number, "", request.agent, None, started_at_millis=now_millis())]
        begun = replace(task, turns=turns, questions=[], agent_is_guess=request.start.agent_is_guess)
        return BegunTurn(request, begun, private, queue, wakefulness, None, cause_of(error))


def _record_beginning(recorder: TurnRecorder, request: TurnRequest) -> None:
    def guard(task: Task) -> None:
        refuse_if_busy(task, Action.REPLY)
        if request.start.message and task.turns[-1].job_id != request.task.all_turns[-1].job_id:
            raise ExitError("another reply came first; read its answer, then reply again", os.EX_TEMPFAIL)
        # After a restart of the machine, no supervisor or guardian was there to do this.
        keep_left_messages_as_draft(task.place)
        if (
            task.ended_in_queue
            and not task.turns[-1].notes.continues_series
            and request.start.origin != Origin.RETRY
            and (unsent := read_unsent(task.place))
        ):
            keep_draft(task.place, unsent)

    try:
        if isinstance(request.changes, NewTask):
            recorder.begin_task(request.changes)
        else:
            recorder.begin_follow_up(guard, request.changes)
    except NameTakenError:
        raise name_is_taken(request.task.name) from None
