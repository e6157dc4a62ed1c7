"""What `close` and expiry share: a task's worktree, and the finishing of a deletion that was begun."""

import os

from mw_herdr_client.program import ExitError
from mw_records import Task, TaskPlace, own_root, read_private, writable_root
from mw_records.store import half_deleted, purge

from ..environment import socket_of
from ..reporting import remove_rows
from .refusals import called, handle_of
from .worktrees import worktree_at, worktree_or_refuse


class UnmergedError(ExitError):
    def __init__(self, task: Task) -> None:
        handle = handle_of(task)
        ways_out = f"mw-cli merge {handle}, or keep its branch with: mw-cli close {handle}"
        super().__init__(f"skipped {called(task)}, which has unmerged work; run: {ways_out}")


def has_unmerged_work(task: Task) -> bool:
    """The records may be behind the worktree, or someone else may have merged the branch, so git is asked."""
    if not task.details.work:
        return False
    from mw_worktrees import is_merged

    return not is_merged(worktree_or_refuse(task))


def remove_worktree(place: TaskPlace, handle: str, *, discard: bool = False) -> list[str]:
    """Returns what the operator should know of what was kept or lost."""
    if not (worktree := worktree_at(place)):
        return []
    from mw_worktrees import LeftOutError, WorktreeError, remove

    try:
        removal = remove(worktree, discard, read_private(place).subject or "Save the work that was left")
    except LeftOutError as error:
        way_out = f"move that out of {worktree.path}, or give it up with: mw-cli close {handle} --discard"
        raise ExitError(f"task {handle} is left, because {error}; {way_out}") from None
    except WorktreeError as error:
        raise ExitError(f"the worktree of task {handle} could not be removed: {error}", os.EX_IOERR) from None
    notes = []
    if removal.kept_branch:
        notes.append(f"kept the branch {removal.kept_branch}, whose work {worktree.target} lacks")
    if removal.discarded_commit:
        notes.append(f"to get the work back: git branch mw/{worktree.name} {removal.discarded_commit}")
    if removal.lost:
        notes.append(f"this cannot be restored: {removal.lost}")
    if removal.rescued_branches:
        notes.append(f"commits that were on no branch are now on {', '.join(removal.rescued_branches)}")
    if paths := removal.byproducts:
        named = ", ".join(paths[:3]) + (f" and {len(paths) - 3} more" if paths[3:] else "")
        see = f"git show {removal.byproducts_commit[:12]}"
        notes.append(f"left out {named}, changed during setup or a check (see: {see})")
    return notes


def finish_closing() -> None:
    """The rows go after the tasks are out of sight, because a reporter would otherwise open them again."""
    hidden = [place for root in {writable_root(), own_root()} for place in half_deleted(root)]
    by_socket: dict[str, list[str]] = {}
    for place in hidden:
        by_socket.setdefault(socket_of(place), []).append(place.task_id.removeprefix("."))
    remove_rows(by_socket)
    purge(hidden)
