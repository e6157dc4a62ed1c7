"""Take a merged task's work off its target again, and give it back to the task."""

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import TakenBack, Task, Work, WorkState
from mw_worktrees import WorktreeError

from ..closing.removal import remove_worktree
from ..locating.lookup import read_or_refuse
from ..reporting import show_row
from ..worktrees.saving import save_and_record
from ..worktrees.stored import worktree_or_refuse
from .admission import held_still
from .batch import Batch, Effect, Entrant, Landed
from .merging import advance_target, record_parents_work
from .refusing import refuse


def undo(task: Task, batch: Batch) -> Landed | ExitError:
    """The work that it gives has the commit that reverts, unless that had been done already."""
    with held_still([task], batch) as held:
        for each in held:
            try:
                _undo(each, batch)
            except (ExitError, WorktreeError, OSError) as error:
                refuse(each, error, batch)
    if isinstance(result := batch.results[task.place], Landed):
        show_row(read_or_refuse(task.place)).answer()
    return result


def _undo(task: Task, batch: Batch) -> None:
    work = save_and_record(task, worktree := worktree_or_refuse(task))
    if work.taken_back is TakenBack.UNDONE:
        batch.results[task.place] = Landed(Effect.NOTHING, worktree, Work())
        return
    if work.state != WorkState.MERGED:
        raise ExitError(f"{worktree.target} does not have its work")
    task = read_or_refuse(task.place)
    # A worktree that a later turn has made would be based on the work, and so could not have it back.
    removed = remove_worktree(task.place, task)
    offer = mw_worktrees.reversal_of(worktree_or_refuse(task))
    built, landed = advance_target([Entrant(task, offer)], batch)
    for _, fault in built.faults:
        refuse(task, fault, batch)
    for reversal in landed:
        save_and_record(task, worktree)
        record_parents_work(worktree)
        size = Work(insertions=reversal.insertions, deletions=reversal.deletions, commit=reversal.commit)
        batch.results[task.place] = Landed(Effect.MERGED, worktree, size, removed)
