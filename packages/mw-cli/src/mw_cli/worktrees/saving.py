"""Save a task's work, and put what git says of it into the form that the records have."""

import os

import mw_worktrees
from mw_records import Task, Work, WorkState
from mw_records.store import record_work
from mw_records.stored_text import DETAIL_BYTES, TITLE_BYTES, storable
from mw_worktrees import Worktree, WorktreeError

LISTED_FILES = 12


def saved_work(task: Task, worktree: Worktree) -> tuple[Work, str]:
    """The work, and any reason why git could not save it. A merged task stays so until it has more."""
    before = task.work or Work()
    try:
        return described(mw_worktrees.save(worktree), task, worktree), ""
    except WorktreeError as error:
        work = before._replace(state=WorkState.UNMERGED, left_out=storable(str(error), DETAIL_BYTES), tree="")
        return work._replace(is_tidied=False), f"the work could not be committed: {error}"


def save_and_record(task: Task, worktree: Worktree) -> Work:
    """This is for a command that needs a person's edits to count. It raises `WorktreeError`."""
    if (work := described(mw_worktrees.save(worktree), task, worktree)) != task.work:
        record_work(task.place, work)
    return work


def described(found: mw_worktrees.SavedWork, task: Task, worktree: Worktree) -> Work:
    before = task.work or Work()
    has_more = found.commit != before.commit if found.commit else bool(found.files or found.left_out)
    if (
        before.state == WorkState.MERGED
        and (not has_more or found.tree == before.tree)
        and not found.left_out
    ):
        return before._replace(is_tidied=before.is_tidied and not os.path.lexists(worktree.path))
    lines = (f"{file.path} +{file.insertions} −{file.deletions}" for file in found.files[:LISTED_FILES])
    work = Work(
        branch=storable(found.branch, DETAIL_BYTES) or before.branch,
        target=before.target,
        state=WorkState.UNMERGED if found.files or found.left_out else WorkState.EMPTY,
        files=len(found.files),
        insertions=found.insertions,
        deletions=found.deletions,
        tree=found.tree,
        first_files=tuple(storable(line, 2 * TITLE_BYTES) for line in lines),
        left_out=storable(found.left_out, DETAIL_BYTES),
        stacked_on=before.stacked_on,
    )
    return as_merged(work, task, found.commit) if found.commit else work


def as_merged(work: Work, task: Task, commit: str = "") -> Work:
    """Without a `commit`, the work has reached the target by someone else's hand."""
    return work._replace(state=WorkState.MERGED, commit=commit, merged_after_turn=task.turns[-1].number)
