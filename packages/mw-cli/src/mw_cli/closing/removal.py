"""What `close`, `merge` and expiry share: removing a worktree, and finishing a deletion that was begun."""

import os
from typing import NamedTuple

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Task, TaskPlace, own_root, read_private, writable_root
from mw_records.store import half_deleted, purge
from mw_worktrees import LeftOutError, Removal, Worktree, WorktreeError

from ..environment import socket_of
from ..locating.naming import called, handle_of
from ..reporting import remove_rows
from ..worktrees.pointing import point_installs_back
from ..worktrees.stored import worktree_at
from .guests import guest_in


class RemovedWorktree(NamedTuple):
    worktree: Worktree
    removal: Removal
    """What was kept of it, and what was lost."""


def remove_worktree(place: TaskPlace, task: Task | None, *, discard: bool = False) -> RemovedWorktree | None:
    """`task` is `None` if its records are damaged."""
    if not (worktree := worktree_at(place)):
        return None
    handle = handle_of(task) if task else place.task_id[:12]
    if guest := guest_in(worktree.path, place):
        raise ExitError(
            f"the worktree of task {handle} is left, because {called(guest)} needs it", os.EX_TEMPFAIL
        )
    _end_what_depends_on(worktree, place, task)
    try:
        return RemovedWorktree(worktree, (mw_worktrees.discard if discard else mw_worktrees.remove)(worktree))
    except LeftOutError as error:
        way_out = f"see to that in {worktree.path}, or give it up with: mw-cli close {handle} --discard"
        raise ExitError(f"task {handle} is left, because {error}; {way_out}") from None
    except WorktreeError as error:
        way_out = f"{error.way_out}, or give up its work with: mw-cli close {handle} --discard"
        raise ExitError(
            f"the worktree of task {handle} could not be removed: {error}; {way_out}", os.EX_IOERR
        ) from None


def close_worktree(place: TaskPlace, task: Task | None, *, discard: bool = False) -> RemovedWorktree | None:
    """A merge removes only the folder and the branch. This lets go of the earlier states of the work too."""
    if removed := remove_worktree(place, task, discard=discard):
        mw_worktrees.forget(removed.worktree)
    return removed


def _end_what_depends_on(worktree: Worktree, place: TaskPlace, task: Task | None) -> None:
    if not os.path.isdir(worktree.path):
        return
    from ..supervisor.processes import end_processes_in  # noqa: PLC0415 (psutil is slow to import)

    if task and task.turns:
        end_processes_in(worktree.path, [turn.job_id for turn in task.turns])
    if launch := read_private(place).launch:  # A supervisor that was killed had no chance to do this.
        point_installs_back(worktree.path, launch.environment, worktree)


def finish_deleting() -> bool:
    """The rows go after the tasks are out of sight, because a reporter would otherwise open them again.

    Returns what `remove_rows` does.
    """
    hidden = [place for root in {writable_root(), own_root()} for place in half_deleted(root)]
    by_socket: dict[str, list[str]] = {}
    for place in hidden:
        by_socket.setdefault(socket_of(place), []).append(place.task_id.removeprefix("."))
    has_kept_a_shell = remove_rows(by_socket)
    purge(hidden)
    return has_kept_a_shell
