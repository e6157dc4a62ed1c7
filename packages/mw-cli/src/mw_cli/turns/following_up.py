"""Add a detached turn to a stored task: a reply, a retry, or one that `merge --fix` asks for."""

import functools
import os
from collections.abc import Sequence

from mw_agents import NotResumableError
from mw_herdr_client.program import ExitError, UsageError, complain
from mw_records import Origin, Private, QueuePlace, Task, TurnStart, read_private, read_task
from mw_records.store import FollowUp, change_private, locked

from ..settings import load_settings
from ..tasks.refusals import called, handle_of
from .detached import run_detached
from .request import TurnRequest
from .resuming import Resumption

# The private file holds them all, and has to stay readable.
MOST_LEFT_BYTES = 2 * 1024 * 1024
# A retry of twenty tasks warns of an unknown key only once.
_settings_once = functools.cache(load_settings)


def follow_up(
    task: Task,
    resumption: Resumption,
    message: bytes,
    *,
    origin: str = "",
    extra_flags: Sequence[str] = (),
    lasting_flags: Sequence[str] = (),
    timeout: float | None = None,
) -> TurnRequest:
    """`extra_flags` are for this turn and its repairs, and the task keeps `lasting_flags` from now on."""
    agent = resumption.agent
    try:
        to_keep = agent.with_flags(
            resumption.flags, agent.reusable_flags(lasting_flags, may_hold_prompt=False)
        )
    except NotResumableError as error:
        raise UsageError(f"{called(task)} cannot keep those flags, because {error}") from None

    def change(private: Private) -> Private:
        return private._replace(launch=private.launch and private.launch._replace(flags=to_keep))

    command = resumption._replace(flags=to_keep).command(message, extra_flags)
    start = TurnStart(origin=origin, message=message, queue=_place_for(task, origin))
    settings = None if origin == Origin.FIX else _settings_once(read_private(task.place).rules.settings_path)
    changes = FollowUp(change=change)
    return TurnRequest(
        task, changes, command, agent.kind, start, settings, timeout, extra_flags, resumption.notice
    )


def send(request: TurnRequest) -> None:
    run_detached(request)
    if request.notice:
        complain(request.notice)


def leave_message(task: Task, message: bytes) -> bool:
    """Leave it for the turn after the one that runs or is queued. Returns false if there is no such turn."""
    with locked(task.place.folder):
        task = read_task(task.place)
        if not task.is_active:
            return False
        if not (task.details.queue and task.details.queue.takes_messages):
            way_out = f"reply after: mw-cli wait {handle_of(task)}"
            raise ExitError(f"this turn of {called(task)} cannot take a message; {way_out}", os.EX_TEMPFAIL)

        def add(private: Private) -> Private:
            if not private.launch or private.launch.obstacle:
                raise ExitError(f"{called(task)} cannot be resumed, so it could never be sent a message")
            if sum(map(len, private.messages)) + len(message) > MOST_LEFT_BYTES:
                raise UsageError("at most 2 MiB of messages can wait; put the text in a file, and name that")
            return private._replace(messages=(*private.messages, os.fsdecode(message)))

        change_private(task.place, add)
    return True


def has_lost_its_predecessor(task: Task) -> bool:
    """Whether it ended while waiting for a task that has since been closed without being done."""
    place = task.details.queue or QueuePlace()
    return task.ended_in_queue and not set(place.after) <= {*place.seen_done, *_still_stored(task)}


def _place_for(task: Task, origin: str) -> QueuePlace:
    """A turn that ended in the queue is retried behind the same tasks, as far as those are still stored."""
    after = _still_stored(task) if origin == Origin.RETRY and task.ended_in_queue else ()
    return QueuePlace(counts=origin != Origin.FIX, is_reply=not origin, after=after)


def _still_stored(task: Task) -> tuple[str, ...]:
    after = (task.details.queue or QueuePlace()).after
    return tuple(key for key in after if os.path.isdir(task.place.sibling(key).folder))
