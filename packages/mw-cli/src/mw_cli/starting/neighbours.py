"""Notice that two agents are at work in one checkout, where one may undo the other's edits."""

from mw_agents import AGENTS
from mw_records import Stage, Task, read_private, stage_of
from mw_worktrees import checkout_root

from ..queue.dispatching import Queue
from .spec import TaskSpec


def running_neighbour(spec: TaskSpec) -> Task | None:
    """Another agent that runs in the checkout in which this task has just begun to."""
    if spec.worktree or not (checkout := checkout_root(spec.folder)):
        return None
    running = {task.place: task for task in Queue(spec.place.root).tasks() if stage_of(task) is Stage.RUNNING}
    if not running.pop(spec.place, None):
        return None
    for task in running.values():
        if task.turns[-1].agent in AGENTS and checkout_root(read_private(task.place).folder) == checkout:
            return task
    return None
