"""Save a task's work, and put what git says of it into the form that the records have."""

import contextlib
import os

import mw_worktrees
from mw_records import (
    Attachment,
    RecordError,
    TakenBack,
    Task,
    TaskPlace,
    Work,
    WorkState,
    attachment,
    read_task,
    stage_of,
)
from mw_records.store import locked, record_work
from mw_records.stored_text import DETAIL_BYTES, TITLE_BYTES, storable
from mw_worktrees import Worktree, WorktreeError

from .stored import worktree_at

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


def record_what_git_says(place: TaskPlace) -> None:
    """The work may have been merged or reset away since it was saved. A task that is in use is left alone."""
    with contextlib.suppress(OSError, RecordError, WorktreeError), locked(place.folder):
        task, worktree = read_task(place), worktree_at(place)
        if worktree and stage_of(task).is_at_rest and attachment(place) is Attachment.NONE:
            save_and_record(task, worktree)


def described(found: mw_worktrees.SavedWork, task: Task, worktree: Worktree) -> Work:
    before = task.work or Work()
    was_merged = before.state == WorkState.MERGED
    has_no_more = not found.files or (found.is_merged and found.tree == before.tree)
    if was_merged and has_no_more and not found.left_out:
        return before._replace(is_tidied=before.is_tidied and not os.path.lexists(worktree.path))
    lines = (f"{file.path} +{file.insertions} −{file.deletions}" for file in found.files[:LISTED_FILES])
    taken_back = _how_taken_back(found) if was_merged else before.taken_back
    if found.has_lost_its_branch and not was_merged:
        taken_back = TakenBack.DELETED
    is_new_work = was_merged and not taken_back
    work = Work(
        branch=storable(found.branch, DETAIL_BYTES) or before.branch,
        target=storable(worktree.target, DETAIL_BYTES),
        state=WorkState.UNMERGED if found.files or found.left_out else WorkState.EMPTY,
        files=len(found.files),
        insertions=found.insertions,
        deletions=found.deletions,
        tree=found.tree,
        fork=found.fork,
        first_files=tuple(storable(line, 2 * TITLE_BYTES) for line in lines),
        left_out=storable(found.left_out, DETAIL_BYTES),
        stacked_on=before.stacked_on,
        began_after_turn=before.merged_after_turn if is_new_work else before.began_after_turn,
        is_pushed=found.is_pushed,
        tried_tests=before.tried_tests,
        accepted=before.accepted if found.tree == before.tree else (),
    )
    if found.is_merged:
        return work._replace(
            state=WorkState.MERGED, commit=found.commit, merged_after_turn=task.all_turns[-1].number
        )
    refusal = before.refusal if found.tree == before.tree else ""
    return work._replace(refusal=refusal, taken_back=taken_back, reasons=before.reasons)


def _how_taken_back(found: mw_worktrees.SavedWork) -> TakenBack | None:
    if found.was_undone:
        return TakenBack.UNDONE
    return TakenBack.RESET if found.has_lost_its_landing else None
