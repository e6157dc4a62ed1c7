"""A task's worktree, as `mw_worktrees` knows it."""

import contextlib
import os

from mw_herdr_client.program import ExitError
from mw_records import RecordError, Task, TaskPlace, read_private, read_task, require_private
from mw_worktrees import Worktree, is_merged

from ..locating.naming import called, handle_of


def worktree_at(place: TaskPlace) -> Worktree | None:
    if not (stored := (private := read_private(place)).worktree):
        return None
    title = commit = ""
    with contextlib.suppress(RecordError):
        task = read_task(place)
        # For want of a title, an earlier release stored the prompt's first line, which no commit may have.
        title, commit = "" if task.default_title else private.subject, task.work.commit if task.work else ""
    return Worktree(
        *(stored.project, stored.path, stored.target, stored.name, place.task_id, title, stored.parent),
        is_for_upstream=stored.is_for_upstream,
        merged_as=commit,
    )


def worktree_or_refuse(task: Task) -> Worktree:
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


def target_lacks_its_work(task: Task) -> bool:
    """The records may be behind the worktree, or someone else may have merged the branch, so git is asked."""
    return task.work is not None and not is_merged(worktree_or_refuse(task))


def stacked_under(task: Task) -> list[TaskPlace]:
    """The stored tasks from whose work this one started."""
    places = map(task.place.sibling, task.work.stacked_on if task.work else ())
    return [place for place in places if os.path.isdir(place.folder)]
