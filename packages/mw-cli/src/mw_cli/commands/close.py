"""`mw-cli close`."""

import os
from functools import cached_property

from mw_herdr_client.program import ExitError, Options, complain
from mw_records import (
    RecordError,
    Task,
    TaskPlace,
    WorkState,
    find_named,
    is_own_task,
    read_private,
    read_task,
    task_name,
    task_names,
)
from mw_records.store import delete_task, record_dismissed, running_jobs

from ..environment import socket_of
from ..queue.dispatching import Queue
from ..reporting import remove_rows
from ..tasks.cancelling import cancel_turn
from ..tasks.closing import UnmergedError, finish_closing, has_unmerged_work, remove_worktree
from ..tasks.describing import say
from ..tasks.each_task import Refusals
from ..tasks.lookup import Lookup, read_or_refuse
from ..tasks.option_values import refuse_both
from ..tasks.refusals import (
    called,
    cause_of,
    handle_of,
    orphans_of,
    refuse_if_in_use,
    refuse_unless_ours,
    survivor_note,
    unreadable,
)
from ..tasks.selection import DRY_RUN_HELP, SELECTION_HELP, Selection
from ..wake.background import give_up_waking

USAGE = f"""Remove the rows and worktrees of tasks that are not running, and delete their records.

Usage:
  mw-cli close [<task>...] [options]

A branch with work that its target lacks is kept. A task that has one is closed only if you name it.

Options:
{SELECTION_HELP}
  --finished          Those that have ended in any way, even if they wait for an answer.
  --keep              Remove only the rows.
  --discard           Throw unmerged work away too, and print the commit that still has it.
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli close --done --dry-run
  mw-cli close dates csv
"""


class _NoLongerChosenError(Exception):
    """A task that the selection chose has since been put to use."""


def act(options: Options) -> int:
    refuse_both(options, "--keep", "--discard")
    return _Closing(options).run()


class _Closing:
    def __init__(self, options: Options) -> None:
        self._keep, self._discard, self._is_dry = (
            options["--keep"],
            options["--discard"],
            options["--dry-run"],
        )
        self._selection, self._lookup, self._refusals = (
            Selection.parse(options).required(),
            Lookup(),
            Refusals(),
        )
        self._names = {find_named(name): name for name in task_names()}
        self._named: list[TaskPlace] = []
        self._gone: set[TaskPlace] = set()
        self._notes: list[str] = []
        self._kept_by_socket: dict[str, list[str]] = {}

    def run(self) -> int:
        try:
            for place in self._stacked_first(self._chosen()):
                with self._refusals.noted():
                    self._close_and_tell(place)
        finally:
            if not self._is_dry:
                remove_rows(self._kept_by_socket)
                for root in {place.root for place in self._gone}:
                    Queue(root).dispatch()
                finish_closing()
        return self._refusals.exit_code

    def _chosen(self) -> list[TaskPlace]:
        for word in self._selection.words:
            with self._refusals.noted():
                self._named.append(self._lookup.place(word, to_delete=not self._keep))
        selected = [task for task in self._selection.selected(self._lookup) if task.ours]
        if not (selected or self._selection.words):
            complain("mw-cli: there is no such task to close")
        # Once its records were gone, nothing would lead to an agent that has outlived its supervisor.
        survivors = {task.place: note for task in selected if (note := survivor_note(task))}
        for note in survivors.values():
            complain(f"mw-cli: not closed: {note}")
        return list(
            dict.fromkeys([*self._named, *(task.place for task in selected if task.place not in survivors)])
        )

    def _stacked_first(self, places: list[TaskPlace]) -> list[TaskPlace]:
        """A task can only be stacked on an older one, so the newest of those go first."""
        if not any(read_private(place).worktree for place in places):
            return places
        return sorted(places, key=lambda place: -self._born.get(place, 0))

    @cached_property
    def _stacked(self) -> list[Task]:
        return [
            task for task in self._lookup.all_tasks() if task.details.work and task.details.work.stacked_on
        ]

    @cached_property
    def _born(self) -> dict[TaskPlace, int]:
        return {task.place: task.details.created_at_millis for task in self._stacked}

    def _close_and_tell(self, place: TaskPlace) -> None:
        self._notes = []
        try:
            self._close(place)
        except _NoLongerChosenError:
            return
        except UnmergedError as skipped:
            complain(f"mw-cli: {skipped}")
            return
        except (OSError, RecordError, ExitError) as error:
            if not os.path.lexists(place.folder):
                return  # Another `close` came first.
            if isinstance(error, OSError):
                cause = f"{task_name(place.task_id)} cannot be deleted: {cause_of(error)}"
                raise ExitError(cause, os.EX_IOERR) from None
            raise (unreadable(place, error) if isinstance(error, RecordError) else error) from None
        self._gone.add(place)
        verbs = (
            ("would remove the row of", "would close") if self._is_dry else ("removed the row of", "closed")
        )
        name = f" ({self._names[place]})" if place in self._names else ""
        say("; ".join([f"{verbs[not self._keep]} {task_name(place.task_id)}{name}", *self._notes]))

    def _close(self, place: TaskPlace) -> None:
        if not is_own_task(place):
            refuse_unless_ours(read_or_refuse(place), "close {}")
        try:
            task = read_task(place)
        except RecordError:
            if self._keep or running_jobs(place):
                raise
            if not self._is_dry:
                self._notes = remove_worktree(place, place.task_id[:12], discard=self._discard)
                delete_task(place, self._release)
            return
        self._refuse_unless_closable(task, may_be_queued=not self._keep)
        if self._is_dry:
            if not self._keep and has_unmerged_work(task):
                self._notes = ["discarding its work" if self._discard else "keeping its branch"]
        elif self._keep:
            self._dismiss(task)
        else:
            if task.details.queued_turn:
                cancel_turn(place)
                self._named.append(place)  # It is no longer queued, and is still meant.
            delete_task(place, self._release)

    def _refuse_unless_closable(self, task: Task, *, may_be_queued: bool = False) -> None:
        is_named = task.place in self._named
        if not (is_named or self._selection.takes(task)):
            raise _NoLongerChosenError
        if not (may_be_queued and task.details.queued_turn):
            refuse_if_in_use(task)
        if self._keep or not task.details.work:
            return
        if not (is_named or self._discard) and has_unmerged_work(task):
            raise UnmergedError(task)
        if task.details.work.state != WorkState.MERGED:
            self._refuse_if_built_on(task)

    def _refuse_if_built_on(self, task: Task) -> None:
        for upper in self._stacked:
            if (
                upper.details.work
                and task.place.key in upper.details.work.stacked_on
                and upper.details.work.state != WorkState.MERGED
                and upper.place not in self._gone
            ):
                both = f"mw-cli close {handle_of(upper)} {handle_of(task)}"
                raise ExitError(
                    f"{called(upper)} starts from the work of {called(task)}; to close both, run: {both}"
                )

    def _release(self, task: Task) -> None:
        """This runs under the task's lock, so no turn can begin while its worktree goes."""
        self._refuse_unless_closable(task)
        if pids := " ".join(map(str, orphans_of(task))):
            if task.details.work:
                raise ExitError(survivor_note(task), os.EX_TEMPFAIL)
            complain(f"mw-cli: the command of {called(task)} is still running; to end it, run: kill {pids}")
        self._notes = remove_worktree(task.place, handle_of(task), discard=self._discard)

    def _dismiss(self, task: Task) -> None:
        """Nothing more is to come of the newest turn: no wake, and no row from a later `sync`."""
        give_up_waking(task)
        if task.details.end_was_not_shown:
            record_dismissed(task)
        self._kept_by_socket.setdefault(socket_of(task.place), []).append(task.place.task_id)
