"""Find a task by the start of its id, in every root."""

import os

from mw_follow_turn.turn import RecordError, Task, find_tasks, read_task, task_name
from mw_herdr_client.program import ExitError, UsageError, complain


def task_by_prefix(prefix: str) -> Task:
    places = {place.task_id: place for place in reversed(find_tasks()[0])}  # The first root wins.
    matches = [place for task_id, place in places.items() if prefix and task_id.startswith(prefix.lower())]
    if not matches:
        raise ExitError(f"no task's id starts with '{prefix}'; see mw-cli list", os.EX_USAGE)
    if len(matches) > 1:
        raise UsageError(f"the ids of {len(matches)} tasks start with '{prefix}'; give more of one")
    try:
        return read_task(matches[0])
    except RecordError as error:
        raise ExitError(f"{task_name(matches[0].task_id)} cannot be read: {error}", os.EX_DATAERR) from None


def own_task_by_prefix(prefix: str) -> Task:
    task = task_by_prefix(prefix)
    if not task.ours:
        raise ExitError(f"{task_name(task.place.task_id)} belongs to a pool or a helper, not to mw-cli run")
    return task


def all_tasks() -> list[Task]:
    """Newest first. One that cannot be read is named on stderr and left out."""
    tasks: dict[str, Task] = {}
    for place in find_tasks()[0]:
        try:
            tasks.setdefault(place.task_id, read_task(place))
        except RecordError as error:
            complain(f"mw-cli: skipping {task_name(place.task_id)}: {error}")
    return sorted(tasks.values(), key=lambda task: task.updated_at_millis, reverse=True)
