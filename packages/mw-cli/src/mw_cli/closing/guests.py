"""Find the tasks that were started inside another's worktree, and still need that folder."""

import contextlib
import os
from pathlib import Path

from mw_records import (
    Attachment,
    RecordError,
    Standing,
    Task,
    TaskPlace,
    attachment,
    find_tasks,
    read_private,
    read_task,
    stage_of,
)

_NOT_OVER = (Standing.QUEUED, Standing.RUNNING, Standing.WAITING)


def guest_in(folder: str, host: TaskPlace) -> Task | None:
    """A task that works in this folder, or whose work is to land there."""
    by_project: dict[str, list[TaskPlace]] = {}
    for place in find_tasks(host.root)[0] if os.path.isdir(folder) else ():
        by_project.setdefault(place.project_id, []).append(place)
    # The tasks that share a project id were started in the same folder, so one of each tells for all.
    for places in by_project.values():
        if Path(read_private(places[0]).project).is_relative_to(os.path.realpath(folder)):
            for place in places:
                with contextlib.suppress(RecordError):
                    if _needs_its_folder(task := read_task(place)):
                        return task
    return None


def _needs_its_folder(task: Task) -> bool:
    is_attached = attachment(task.place) is not Attachment.NONE
    return stage_of(task).standing in _NOT_OVER or task.has_unmerged_work or is_attached
