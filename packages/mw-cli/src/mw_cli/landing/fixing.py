"""Have agents mend the conflicts and the failed checks that kept their work from landing."""

import contextlib
import shlex

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Action, Origin, Standing, Task, read_private, stage_of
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
from .batch import Batch, Fix
from .faults import CheckFailedError


def way_to_fix(task: Task, fault: ConflictError | CheckFailedError, batch: Batch) -> str:
    """With `--fix`, the target is merged into the worktree, so call this while no turn can begin there."""
    worktree, handle, options = worktree_or_refuse(task), handle_of(task), batch.options
    target = mw_worktrees.target_name(worktree)
    if obstacle_to_resuming(task, read_private(task.place)):
        merging = f"git add -A && git commit -qm Work; git merge {shlex.quote(target)}"
        return f'it has no agent to ask, so mend that after: cd "$(mw-cli path {handle})" && {merging}'
    if not options.fix or options.is_dry:
        force = "" if stage_of(task).allows(Action.MERGE) else " --force"
        into = f" --into={shlex.quote(options.into)}" if options.into and options.is_dry else ""
        return f"to have its agent mend that, run: mw-cli {options.verb} {handle} --fix{force}{into}"
    try:
        stored_resumption(task)  # If that refuses, the worktree is left without markers.
        set_up_now(plan_of(task))
        conflicts = mw_worktrees.bring_target_in(worktree, with_conflicts=True)
    except (WorktreeError, ExitError) as failure:
        return str(failure)
    if conflicts:
        batch.to_fix.append(Fix(task, str(fault), our_words.to_fix_conflict(target, conflicts)))
    elif isinstance(fault, CheckFailedError) and fault.fault:
        batch.to_fix.append(Fix(task, str(fault), our_words.to_fix_check(target, fault.fault)))
    else:
        batch.held_up.append(task)  # It only conflicted with work that has not landed after all.
    return f"its agent was to mend that; see: mw-cli wait {handle}"


def have_them_fixed(batch: Batch) -> list[Task]:
    """The agents work at once, under the caps. It gives the tasks that are done afterwards."""
    asked, faults = [], {fix.task.place: fix.fault for fix in batch.to_fix}
    for task, fault, message in batch.to_fix:
        place = task.place
        try:
            request = follow_up(task, resumption_of(task, Action.REPLY), message, origin=Origin.FIX)
            run_detached(request)
            asked.append(read_or_refuse(place))
        except ExitError as error:
            batch.results[place] = ExitError(f"{fault}; {error}", error.code)
            continue
        batch.progress.step(f"{handle_of(task)}: {fault}; its agent is mending that")
        if request.notice:
            batch.progress.notice(request.notice)
    mended = []
    for task in wait_for(asked).ended:
        if stage_of(task).standing is Standing.DONE:
            with contextlib.suppress(WorktreeError):  # The next attempt then says what is wrong.
                mw_worktrees.mark_resolved(worktree_or_refuse(task))
            mended.append(task)
        else:
            ending = f"the fix ended {state_line(task)}; see: mw-cli logs {handle_of(task)}"
            batch.results[task.place] = ExitError(f"{faults[task.place]}; {ending}")
    return mended
