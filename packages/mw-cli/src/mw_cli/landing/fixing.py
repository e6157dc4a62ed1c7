"""Have a task's agent mend the conflict or the failed check that kept its work from landing."""

import contextlib
import shlex

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Action, Origin, Standing, Task, read_private
from mw_worktrees import ConflictError, WorktreeError

from ..locating.lookup import read_or_refuse
from ..locating.naming import handle_of
from ..replying.follow_up import follow_up
from ..resuming import our_words
from ..resuming.obstacles import obstacle_to_resuming
from ..resuming.resumption import resumption_of, stored_resumption
from ..running.between_turns import plan_of, set_up_now
from ..running.detached import run_detached
from ..viewing.describing import state_line
from ..waiting import wait_for
from ..worktrees.stored import worktree_or_refuse
from .progress import Progress
from .steps import CheckFailedError


class FixNeededError(Exception):
    """The target has been merged into the task's worktree, and `message` asks its agent to mend that."""

    def __init__(self, fault: str, message: bytes) -> None:
        super().__init__(fault)
        self.message = message


def prepare_fix(task: Task, fault: ConflictError | CheckFailedError, *, is_wanted: bool) -> FixNeededError:
    """Call this while no turn can begin. It raises the refusal to merge unless the agent is to be asked."""
    worktree, handle, private = worktree_or_refuse(task), handle_of(task), read_private(task.place)
    if obstacle_to_resuming(task, private):
        merging = f"git add -A && git commit -qm Work; git merge {shlex.quote(worktree.target)}"
        by_hand = f'cd "$(mw-cli path {handle})" && {merging}'
        raise ExitError(f"{fault}; it has no agent to ask, so mend that after: {by_hand}")
    if not is_wanted:
        raise ExitError(f"{fault}; to have its agent mend that, run: mw-cli merge {handle} --fix")
    stored_resumption(task)  # If that refuses, the worktree is left without markers.
    try:
        set_up_now(plan_of(task))
        conflicts = mw_worktrees.bring_target_in(worktree, with_conflicts=True)
    except WorktreeError as failure:
        raise ExitError(f"{fault}; {failure}") from None
    if not conflicts and isinstance(fault, CheckFailedError) and fault.fault:
        return FixNeededError(str(fault), our_words.to_fix_check(worktree.target, fault.fault))
    return FixNeededError(str(fault), our_words.to_fix_conflict(worktree.target, conflicts))


def have_it_fixed(task: Task, needed: FixNeededError, progress: Progress) -> None:
    task = read_or_refuse(task.place)
    request = follow_up(task, resumption_of(task, Action.REPLY), needed.message, origin=Origin.FIX)
    progress.mending(str(needed), request.notice)
    run_detached(request)
    waited = wait_for([read_or_refuse(task.place)])
    if waited.standing is not Standing.DONE:
        (task,) = waited.ended or waited.vanished
        raise ExitError(f"{needed}; the fix ended {state_line(task)}; see: mw-cli logs {handle_of(task)}")
    with contextlib.suppress(WorktreeError):  # The next attempt then says what is wrong.
        mw_worktrees.mark_resolved(worktree_or_refuse(task))
