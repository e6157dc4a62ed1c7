"""Let go of the queued tasks that wait for their agent's account to be mended."""

from typing import NamedTuple

from mw_records import Task, read_private

from ..locating.naming import agent_of
from ..queue.dispatching import Queue
from ..resuming.launch import has_another_key


class Released(NamedTuple):
    tasks: list[Task]
    with_old_key: list[Task]
    """A queued turn has the environment in which it was started, so for a new key these must begin again."""


def release_for(tasks: list[Task], *, is_dry: bool) -> Released:
    """It takes all that wait for the agent of one of `tasks`, whatever their project."""
    agents, released = set(map(agent_of, tasks)), Released([], [])
    for queue in map(Queue, {task.place.root for task in tasks}):
        held = [task for task in queue.tasks() if task.is_held_in_queue and agent_of(task) in agents]
        for task in sorted(held, key=lambda task: task.queue.arrived_at_millis):
            (released.with_old_key if has_another_key(read_private(task.place)) else released.tasks).append(
                task
            )
        if held and not is_dry:
            queue.release({task.place for task in released.tasks})
    return released
