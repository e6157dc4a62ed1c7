"""Put one task's work on its target. A refusal is an `ExitError` that says what to type next."""

import contextlib
import os
from collections.abc import Collection, Iterator
from enum import Enum, auto
from functools import partial
from typing import NamedTuple

import mw_worktrees
from mw_agents.verdict import most_telling_line
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable
from mw_records import Action, Attachment, Stage, Task, TaskPlace, Work, WorkState, read_private, stage_of
from mw_records.store import attached, record_work
from mw_worktrees import (
    CommitRefusedError,
    ConflictError,
    HalfWrittenError,
    Worktree,
    WorktreeError,
)

from ..closing.removal import RemovedWorktree, remove_worktree
from ..locating.lookup import Lookup, read_or_refuse
from ..locating.naming import handle_of
from ..locating.refusals import BeingMergedError, cause_of, refuse_if_busy
from ..queue.dispatching import Queue
from ..reporting import remove_rows
from ..running.between_turns import plan_of
from ..worktrees.saving import as_merged, described, save_and_record
from ..worktrees.stored import stacked_under, target_lacks_its_work, worktree_at, worktree_or_refuse
from .fixing import FixNeededError, have_it_fixed, prepare_fix
from .progress import Progress
from .steps import CheckFailedError, land


class MergeOptions(NamedTuple):
    message: str
    fix: bool
    check: bool
    is_dry: bool


class Effect(Enum):
    NOTHING_TO_MERGE = auto()
    WOULD_MERGE = auto()
    MERGED = auto()
    MERGED_EARLIER = auto()


class Merged(NamedTuple):
    effect: Effect
    worktree: Worktree
    work: Work
    """Without a commit, work that is merged has reached the target by someone else's hand."""
    removed: RemovedWorktree | None = None
    removal_refusal: ExitError | None = None
    has_kept_a_shell: bool = False


def is_left_to_merge(task: Task) -> bool:
    """A merge that was killed before it had removed the worktree is taken up again too."""
    return task.work is not None and not task.work.is_tidied


def merging_order(task: Task) -> tuple[int, int]:
    """Oldest first, but one that lands in another's worktree goes before it, so that both arrive."""
    depth, worktree = 0, worktree_at(task.place)
    while worktree and worktree.parent:
        depth, worktree = depth + 1, mw_worktrees.worktree_in(worktree.parent)
    return -depth, task.created_at_millis


def merge(
    task: Task, options: MergeOptions, progress: Progress, taken_as_merged: Collection[TaskPlace]
) -> Merged:
    """`taken_as_merged` has the tasks that a dry run would have merged by now."""
    attempt = partial(_attempt, task, options, progress, taken_as_merged)
    try:
        try:
            return attempt(may_fix=options.fix and not options.is_dry)
        except FixNeededError as needed:
            have_it_fixed(task, needed, progress)
        return attempt(may_fix=False)
    except OSError as error:
        way_out = f"to finish the job, mend that, then run: mw-cli merge {handle_of(task)}"
        raise ExitError(f"its records cannot be written ({cause_of(error)}); {way_out}") from None


def _attempt(
    task: Task,
    options: MergeOptions,
    progress: Progress,
    taken_as_merged: Collection[TaskPlace],
    *,
    may_fix: bool,
) -> Merged:
    worktree = worktree_or_refuse(task)
    with _held(task.place, is_dry=options.is_dry) as task:
        _refuse_if_ahead_of_its_base(task, taken_as_merged)
        try:
            return _preview(task, worktree) if options.is_dry else _land(task, worktree, options, progress)
        except ConflictError as conflict:
            raise prepare_fix(task, conflict, is_wanted=may_fix) from None
        except CheckFailedError as error:
            if not error.fault:
                see = f"see: mw-cli logs {handle_of(task)}"
                raise ExitError(f"{error}; {see}; to merge without the check, add --no-check") from None
            progress.refused_with(error.fault.output.decode(errors="replace"))
            raise prepare_fix(task, error, is_wanted=may_fix) from None
        except HalfWrittenError as error:
            warning = "copy any that you have edited since, and then finish it with"
            raise ExitError(f"{error}; {warning}: {error.way_out}") from None
        except WorktreeError as error:
            cause = str(error)
            if isinstance(error, CommitRefusedError):
                progress.refused_with(error.output)
                cause += (
                    f": {printable(most_telling_line(error.output))} (see: mw-cli logs {handle_of(task)})"
                )
            raise ExitError(f"{cause}; {error.way_out}, then run: mw-cli merge {handle_of(task)}") from None


@contextlib.contextmanager
def _held(place: TaskPlace, *, is_dry: bool) -> Iterator[Task]:
    """No turn begins in the worktree meanwhile, and another `merge` of the same task waits."""
    guard = partial(refuse_if_busy, action=Action.MERGE)
    with contextlib.ExitStack() as stack:
        for _ in polls(0.1):
            with contextlib.suppress(BeingMergedError):
                if is_dry:
                    guard(read_or_refuse(place))
                else:
                    stack.enter_context(attached(place, Attachment.MERGING, guard))
                break
        yield read_or_refuse(place)


def _refuse_if_ahead_of_its_base(task: Task, taken_as_merged: Collection[TaskPlace]) -> None:
    for under in (read_or_refuse(place) for place in stacked_under(task) if place not in taken_as_merged):
        if _work_of(under).state != WorkState.MERGED and target_lacks_its_work(under):
            first = handle_of(under)
            raise ExitError(
                f"it starts from the work of {first}; run: mw-cli merge {first} {handle_of(task)}"
            )


def _work_of(task: Task) -> Work:
    return task.work or Work()


def _preview(task: Task, worktree: Worktree) -> Merged:
    has_anything_new = task.has_unmerged_work or target_lacks_its_work(task)
    if not (has_anything_new and (found := mw_worktrees.would_land(worktree))):
        return Merged(Effect.NOTHING_TO_MERGE, worktree, _work_of(task))
    return Merged(Effect.WOULD_MERGE, worktree, described(found, task, worktree))


def _land(task: Task, worktree: Worktree, options: MergeOptions, progress: Progress) -> Merged:
    work = _work_of(task)
    if not work.is_tidied or os.path.lexists(worktree.path):
        work = save_and_record(task, worktree)
    if work.state == WorkState.UNMERGED:
        found = land(plan_of(task), worktree, options.message, progress, checks=options.check)
        work = as_merged(described(found, task, worktree), task, found.commit)
        record_work(task.place, work)
        _record_parents_work(worktree)
    if work.state != WorkState.MERGED or stage_of(read_or_refuse(task.place)) is not Stage.MERGED:
        return Merged(Effect.NOTHING_TO_MERGE, worktree, work)
    return Merged(Effect.MERGED_EARLIER, worktree, work) if work.is_tidied else _tidy(task, worktree, work)


def _record_parents_work(worktree: Worktree) -> None:
    """The work has landed in another task's worktree, whose last check says nothing of it."""
    if worktree.parent and (parent := mw_worktrees.worktree_in(worktree.parent)):
        with contextlib.suppress(ExitError):  # It has been closed.
            save_and_record(Lookup().task(parent.key), parent)


def _tidy(task: Task, worktree: Worktree, work: Work) -> Merged:
    """The record says `is_tidied` last, so that a merge that was killed is taken up again."""
    place, removed, refusal = task.place, None, None
    try:
        removed = remove_worktree(place, task)
    except ExitError as error:
        refusal = error
    has_kept_a_shell = remove_rows({read_private(place).socket: [place.task_id]})
    record_work(place, work._replace(is_tidied=not os.path.lexists(worktree.path)))
    Queue(place.root).dispatch()  # A task that had failed counts as done now, for those that follow it.
    return Merged(Effect.MERGED, worktree, work, removed, refusal, has_kept_a_shell)
