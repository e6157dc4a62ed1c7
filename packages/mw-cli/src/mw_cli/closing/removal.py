"""What `close`, `merge` and expiry share: removing a worktree, and finishing a deletion that was begun."""

import os
from typing import NamedTuple

from mw_herdr_client.program import ExitError
from mw_records import TaskPlace, own_root, read_private, writable_root
from mw_records.store import half_deleted, purge
from mw_worktrees import LeftOutError, Removal, Worktree, WorktreeError, remove

from ..environment import socket_of
from ..reporting import remove_rows
from ..worktrees.stored import worktree_at


class RemovedWorktree(NamedTuple):
    worktree: Worktree
    removal: Removal
    """What was kept of it, and what was lost."""


def remove_worktree(place: TaskPlace, handle: str, *, discard: bool = False) -> RemovedWorktree | None:
    if not (worktree := worktree_at(place)):
        return None
    message = read_private(place).subject or "Save the work that was left"
    try:
        return RemovedWorktree(worktree, remove(worktree, discard, message))
    except LeftOutError as error:
        way_out = f"move that out of {worktree.path}, or give it up with: mw-cli close {handle} --discard"
        raise ExitError(f"task {handle} is left, because {error}; {way_out}") from None
    except WorktreeError as error:
        raise ExitError(f"the worktree of task {handle} could not be removed: {error}", os.EX_IOERR) from None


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
