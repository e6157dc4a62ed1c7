"""Which tasks `mw-cli close` may delete, in what order, and what it keeps of them."""

import os
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

from mw_herdr_client.program import ExitError
from mw_records import (
    Action,
    RecordError,
    Task,
    TaskPlace,
    WorkState,
    is_own_task,
    read_private,
    read_task,
    stage_of,
    task_name,
)
from mw_records.store import deleting, record_dismissed, running_jobs

from ..cancelling import cancel_turn
from ..environment import socket_of
from ..locating.lookup import Lookup, read_or_refuse
from ..locating.naming import called, handle_of
from ..locating.refusals import (
    cause_of,
    refuse_if_attached,
    refuse_unless_allowed,
    refuse_unless_ours,
    still_active,
    survivor_note,
    unreadable,
)
from ..locating.selection import Selection
from ..queue.dispatching import Queue
from ..reporting import remove_rows
from ..wake.background import give_up_waking
from ..worktrees.saving import record_what_git_says
from ..worktrees.stored import target_lacks_its_work
from .removal import RemovedWorktree, close_worktree, finish_deleting


class Extent(Enum):
    """How much of a task goes."""

    ROW = auto()
    ALL_BUT_UNMERGED_WORK = auto()
    ALL = auto()


class Closed(NamedTuple):
    removed: RemovedWorktree | None = None
    would_part_with_work: bool = False
    """Only a dry run says this: its target lacks some of its work."""


class Skipped(NamedTuple):
    """A selection leaves the task alone, though `close` would take it by name. That is no failure."""

    task: Task
    has_living_agent: bool
    """Otherwise it has unmerged work."""


class _PassedOverError(Exception):
    """Without `skipped`, the task has been put to use since the selection took it."""

    def __init__(self, skipped: Skipped | None = None) -> None:
        self.skipped = skipped


class Closing:
    """Call `close` for each of `places`, and then `finish`, whatever has happened."""

    def __init__(
        self, named: list[TaskPlace], selection: Selection, lookup: Lookup, extent: Extent, *, is_dry: bool
    ) -> None:
        self._named, self._selection, self._lookup = set(named), selection, lookup
        self.extent, self.is_dry = extent, is_dry
        self._gone: set[TaskPlace] = set()
        self._rows_by_socket: dict[str, list[str]] = {}
        selected = [task.place for task in selection.selected(lookup) if task.ours]
        self.places = self._stacked_first(list(dict.fromkeys([*named, *selected])))

    def close(self, place: TaskPlace) -> Closed | Skipped | None:
        """Returns `None` if it is no longer ours to close."""
        try:
            closed = self._close(place)
        except _PassedOverError as passed_over:
            return passed_over.skipped
        except (OSError, RecordError, ExitError) as error:
            if not os.path.lexists(place.folder):
                return None  # Another `close` came first.
            if isinstance(error, OSError):
                cause = f"{task_name(place.task_id)} cannot be deleted: {cause_of(error)}"
                raise ExitError(cause, os.EX_IOERR) from None
            raise (unreadable(place, error) if isinstance(error, RecordError) else error) from None
        self._gone.add(place)
        return closed

    def finish(self) -> bool:
        """Remove the rows, and tell the tasks that waited for these. Returns what `remove_rows` does."""
        if self.is_dry:
            return False
        has_kept_a_shell = remove_rows(self._rows_by_socket)
        for root in {place.root for place in self._gone}:
            Queue(root).dispatch()
        return finish_deleting() or has_kept_a_shell

    def _stacked_first(self, places: list[TaskPlace]) -> list[TaskPlace]:
        """A task can only be stacked on an older one, or be a guest in its folder, so the newest go first."""
        if not any(read_private(place).worktree for place in places):
            return places
        born = {task.place: task.created_at_millis for task in self._lookup.all_tasks()}
        return sorted(places, key=lambda place: -born.get(place, 0))

    @cached_property
    def _stacked(self) -> list[Task]:
        return [task for task in self._lookup.all_tasks() if task.work and task.work.stacked_on]

    def _close(self, place: TaskPlace) -> Closed:
        if not is_own_task(place):
            refuse_unless_ours(read_or_refuse(place), "close {}")
        try:
            task = read_task(place)
        except RecordError:
            if self.extent is Extent.ROW or running_jobs(place):
                raise
            return Closed() if self.is_dry else self._delete(place)
        self._refuse_unless_closable(task)
        if self.extent is Extent.ROW:
            return self._dismiss(task)
        if self.is_dry:
            return Closed(would_part_with_work=target_lacks_its_work(task))
        if task.queued_turn:
            cancel_turn(place)
        return self._delete(place)

    def _refuse_unless_closable(self, task: Task) -> None:
        is_named = task.place in self._named
        if not (is_named or self._selection.takes(task)):
            raise _PassedOverError
        # Once its records were gone, nothing would lead to an agent that has outlived its supervisor.
        if note := survivor_note(task):
            raise (
                ExitError(note, os.EX_TEMPFAIL)
                if is_named
                else _PassedOverError(Skipped(task, has_living_agent=True))
            )
        refuse_unless_allowed(task, Action.CLOSE)
        refuse_if_attached(task)
        if self.extent is Extent.ROW or not task.work:
            return
        if not (is_named or self.extent is Extent.ALL) and target_lacks_its_work(task):
            if not self.is_dry:
                record_what_git_says(task.place)
            if target_lacks_its_work(task := read_task(task.place)):
                raise _PassedOverError(Skipped(task, has_living_agent=False))
        self._refuse_if_built_on(task)

    def _refuse_if_built_on(self, task: Task) -> None:
        for upper in self._stacked:
            if _builds_on(upper, task) and upper.place not in self._gone:
                both = f"mw-cli close {handle_of(upper)} {handle_of(task)}"
                raise ExitError(
                    f"{called(upper)} starts from the work of {called(task)}; to close both, run: {both}"
                )

    def _delete(self, place: TaskPlace) -> Closed:
        """The task is locked meanwhile, so no turn can begin while its worktree goes."""
        with deleting(place) as task:
            if task:
                self._refuse_unless_closable(task)
                if not stage_of(task).is_at_rest:
                    raise still_active(task)
            return Closed(close_worktree(place, task, discard=self.extent is Extent.ALL))

    def _dismiss(self, task: Task) -> Closed:
        """Nothing more is to come of the newest turn: no wake, and no row from a later `sync`."""
        if not stage_of(task).is_at_rest:
            raise still_active(task)
        if not self.is_dry:
            give_up_waking(task)
            if task.end_was_not_shown:
                record_dismissed(task)
            self._rows_by_socket.setdefault(socket_of(task.place), []).append(task.place.task_id)
        return Closed()


def _builds_on(upper: Task, task: Task) -> bool:
    if not (upper.work and task.work and task.place.key in upper.work.stacked_on):
        return False
    if upper.work.state == WorkState.MERGED:
        return False
    # A task without any work yet may still come to have some, which the other would then need.
    return target_lacks_its_work(task) or task.work.state == WorkState.EMPTY
