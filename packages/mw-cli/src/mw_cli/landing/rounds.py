"""Merge or push tasks: each target's as one batch, and with `--fix` the mended ones as a second."""

import contextlib
from collections.abc import Mapping, Sequence

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import RecordError, Stage, Task, TaskPlace, read_task, stage_of
from mw_worktrees import WorktreeError

from ..queue.dispatching import Queue
from ..reporting import show_row
from ..worktrees.stored import worktree_at, worktree_or_refuse
from .admission import admit, aimed, held_still
from .batch import Batch
from .faults import HeldUpError
from .fixing import have_them_fixed, prepare_fixes
from .merging import merge
from .pushing import push
from .refusing import refuse
from .tidying import tidy


def is_left_to_land(task: Task) -> bool:
    """A merge that was killed before it had removed the worktree is taken up again too."""
    if not (task.work and task.work.is_tidied):
        return task.work is not None
    return (worktree := worktree_at(task.place)) is not None and mw_worktrees.was_taken_off_the_target(
        worktree
    )


def landing_order(task: Task) -> tuple[int, int, str]:
    """Oldest first, but one that lands in another's worktree goes before it, so that both arrive."""
    depth, worktree = 0, worktree_at(task.place)
    while worktree and worktree.parent:
        depth, worktree = depth + 1, mw_worktrees.worktree_in(worktree.parent)
    return -depth, task.created_at_millis, task.place.task_id


def land(tasks: Sequence[Task], batch: Batch) -> None:
    """`tasks` are in their `landing_order`. Afterwards the batch has a result for each."""
    if messages := _round(tasks, batch, fixes=batch.options.fix and not batch.options.is_dry):
        again = _fixed_and_followers(messages, batch)
        # What the operator has accepted was the work before its agent went at it again.
        batch.options = batch.options._replace(force=False, shown={})
        _round([task for task in tasks if task.place in again], batch, fixes=False)


def mend(tasks: Sequence[Task], batch: Batch) -> set[TaskPlace]:
    """Has agents mend what the batch has refused, and lands nothing. It gives those that may now land."""
    with held_still(tasks, batch) as held:
        messages = prepare_fixes(held, batch)
    return _fixed_and_followers(messages, batch)


def _fixed_and_followers(messages: Mapping[TaskPlace, bytes], batch: Batch) -> set[TaskPlace]:
    waiting_for = {
        place: fault.earlier.place for place, fault in batch.faults.items() if isinstance(fault, HeldUpError)
    }
    found = list(have_them_fixed(messages, batch))
    for earlier in found:  # The list grows as it is walked.
        found += [place for place in waiting_for if waiting_for[place] == earlier]
    return set(found)


def _round(tasks: Sequence[Task], batch: Batch, *, fixes: bool) -> dict[TaskPlace, bytes]:
    """If it `fixes`, it gives the message for each agent that is to mend its work."""
    by_target: dict[tuple[str, str], list[Task]] = {}
    messages: dict[TaskPlace, bytes] = {}
    for task in tasks:
        batch.results.pop(task.place, None)
        try:
            worktree = aimed(worktree_or_refuse(task), batch.options)
            by_target.setdefault((worktree.project, worktree.target), []).append(task)
        except ExitError as error:
            refuse(task, error, batch)
    for together in by_target.values():
        with held_still(together, batch) as held:
            _land_together(held, batch)
            messages |= prepare_fixes(held, batch) if fixes else {}
        if not batch.options.is_dry:
            _announce(held)
    return messages


def _land_together(tasks: Sequence[Task], batch: Batch) -> None:
    options = batch.options
    try:
        if tasks and options.pushes and not options.is_dry:
            batch.progress.step("fetching")
            mw_worktrees.fetch(aimed(worktree_or_refuse(tasks[0]), options))
        if entrants := admit(tasks, batch):
            (push if options.pushes else merge)(entrants, batch)
        if not options.is_dry:
            tidy(tasks, batch)
    except (ExitError, WorktreeError, OSError) as error:
        for task in tasks:
            if task.place not in batch.results:
                refuse(task, error, batch)


def _announce(tasks: Sequence[Task]) -> None:
    """A task that had failed counts as done now for those that follow it, and a row may have news."""
    for root in {task.place.root for task in tasks}:
        Queue(root).dispatch()
    for before in tasks:
        with contextlib.suppress(RecordError):
            now = read_task(before.place)
            if now.work != before.work and stage_of(now) is not Stage.MERGED:
                show_row(now).answer()
