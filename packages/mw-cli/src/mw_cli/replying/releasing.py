"""Let go of the queued tasks that wait for their agent's account, or for their next try."""

import os
from typing import NamedTuple

from mw_records import Task, read_private

from ..locating.naming import agent_of
from ..locating.selection import is_of_project, project_of
from ..queue.accounts import account_of
from ..queue.dispatching import Queue
from ..resuming.launch import has_another_key


class Released(NamedTuple):
    tasks: list[Task]
    to_restart: list[Task]
    """A queued turn has the environment in which it was started, so for a new key these must begin again."""


def can_be_released(task: Task) -> bool:
    return task.is_held_in_queue or bool(task.queued_turn and task.queue.not_before_millis)


def release_for(tasks: list[Task], *, any_account: bool, has_new_flags: bool, is_dry: bool) -> Released:
    """It takes those of `tasks` that wait so, and all that are held for the account of one of `tasks`.

    A task of another project is never given the caller's key, and stays held if its own has been replaced.
    """
    accounts, released = set(map(_account, tasks)), Released([], [])
    chosen = {task.place for task in tasks}
    projects = {project_of(read_private(task.place).project) for task in tasks}
    for queue in map(Queue, {task.place.root for task in tasks}):
        for task in sorted(
            filter(can_be_released, queue.tasks()), key=lambda task: task.queue.arrived_at_millis
        ):
            if task.place not in chosen and not (task.is_held_in_queue and _account(task) in accounts):
                continue
            if not (
                _gets_another_key(task, any_account=any_account) or (has_new_flags and task.place in chosen)
            ):
                released.tasks.append(task)
            elif any(is_of_project(task, project) for project in projects):
                released.to_restart.append(task)
        if released.tasks and not is_dry:
            queue.release({task.place for task in released.tasks})
    return released


def _account(task: Task) -> tuple[str, str]:
    return agent_of(task), task.queue.account


def _gets_another_key(task: Task, *, any_account: bool) -> bool:
    is_another_account = account_of(agent_of(task), os.environ) not in ("", task.queue.account)
    return has_another_key(read_private(task.place)) or (any_account and is_another_account)
