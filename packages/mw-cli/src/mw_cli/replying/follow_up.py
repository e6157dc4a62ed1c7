"""The request for another turn of a stored task: a reply, a retry, or one that `merge --fix` asks for."""

import os
from collections.abc import Sequence

from mw_agents import NotResumableError
from mw_herdr_client.program import UsageError
from mw_records import Origin, Private, QueuePlace, Task, TurnStart, read_private
from mw_records.store import FollowUp

from ..locating.naming import called
from ..resuming.resumption import Resumption
from ..running.request import TurnRequest
from ..settings import load_settings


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
    settings = load_settings(read_private(task.place).rules.settings_path)
    changes, timeout = FollowUp(change=change), timeout or settings.timeout_seconds
    return TurnRequest(
        task, changes, command, agent.kind, start, settings, timeout, extra_flags, resumption.notice
    )


def has_lost_its_predecessor(task: Task) -> bool:
    """Whether it ended while waiting for a task that has since been closed without being done."""
    place = task.queue
    return task.ended_in_queue and not set(place.after) <= {*place.seen_done, *_still_stored(task)}


def _place_for(task: Task, origin: str) -> QueuePlace:
    """A turn that ended in the queue is retried behind the same tasks, as far as those are still stored."""
    after = _still_stored(task) if origin == Origin.RETRY and task.ended_in_queue else ()
    return QueuePlace(counts=True, is_reply=origin != Origin.RETRY, after=after, own_cap=task.queue.own_cap)


def _still_stored(task: Task) -> tuple[str, ...]:
    return tuple(key for key in task.queue.after if os.path.isdir(task.place.sibling(key).folder))
