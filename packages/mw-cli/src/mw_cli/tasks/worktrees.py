"""A task's worktree, as `mw_worktrees` knows it. That library is loaded only for a task that has one."""

import os
from typing import TYPE_CHECKING

from mw_herdr_client.program import ExitError
from mw_records import RecordError, Task, TaskPlace, read_private, require_private

from .refusals import called, handle_of

if TYPE_CHECKING:
    from mw_worktrees import Worktree


def worktree_at(place: TaskPlace) -> "Worktree | None":
    if not (stored := read_private(place).worktree):
        return None
    from mw_worktrees import Worktree

    return Worktree(stored.project, stored.path, stored.target, stored.name, key=place.task_id)


def worktree_or_refuse(task: Task) -> "Worktree":
    if worktree := worktree_at(task.place):
        return worktree
    try:
        require_private(task.place)
    except RecordError as error:
        raise ExitError(
            f"the worktree of {called(task)} cannot be found, because {error}", os.EX_DATAERR
        ) from None
    way_out = f"its changes are in the folder that this prints: mw-cli path {handle_of(task)}"
    raise ExitError(f"{called(task)} was started without --worktree; {way_out}", os.EX_USAGE)


def stacked_under(task: Task) -> list[TaskPlace]:
    """The stored tasks from whose work this one started."""
    places = map(task.place.sibling, task.details.work.stacked_on if task.details.work else ())
    return [place for place in places if os.path.isdir(place.folder)]
