"""The place that a turn takes when it arrives."""

import os
from collections.abc import Mapping

from mw_herdr_client.program import ExitError
from mw_records import QueuePlace, Stage, Task, now_millis, stage_of

from ..supervisor.command import TURN_VARIABLE
from .ordering import FREE_SLOT

MOST_QUEUED = 500
# Each level has the caps to itself, so without a limit agents that delegate could multiply without end.
MOST_NESTED_LEVELS = 2


def place_on_arrival(
    wanted: QueuePlace, active: list[Task], environment: Mapping[str, str], *, is_capped: bool
) -> QueuePlace:
    """A turn that might have to wait is recorded as waiting, and let in at once if it need not."""
    parents: tuple[str, ...] = ()
    for task in active:
        if task.is_active and task.all_turns[-1].job_id == environment.get(TURN_VARIABLE):
            parents = (*task.queue.parents, task.place.key)
    is_capped = (is_capped or wanted.own_cap > 0) and wanted.counts
    if is_capped and len(parents) > MOST_NESTED_LEVELS:
        cause = f"under max_running, tasks may start tasks only {MOST_NESTED_LEVELS} levels deep"
        raise ExitError(f"{cause}; do this work in the task that you are in", os.EX_TEMPFAIL)
    # Whether that one's agent still lives, as it may after a crash, is for the queue to find out.
    has_company = wanted.checkout and any(task.queue.checkout == wanted.checkout for task in active)
    may_wait = is_capped or wanted.after or (has_company and wanted.counts)
    if may_wait:
        refuse_unless_room_for(1, active)
    waiting_for = FREE_SLOT if may_wait else ""
    return wanted._replace(
        arrived_at_millis=wanted.arrived_at_millis or now_millis(), parents=parents, waiting_for=waiting_for
    )


def refuse_unless_room_for(count: int, active: list[Task]) -> None:
    if (queued := sum(stage_of(task) is Stage.QUEUED for task in active)) + count > MOST_QUEUED:
        cause = f"{queued} tasks are queued already, and at most {MOST_QUEUED} can be"
        raise ExitError(f"{cause}; wait for some, or cancel some", os.EX_TEMPFAIL)
