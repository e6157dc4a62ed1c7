"""Have agents mend the conflicts and the failed checks that kept their work from landing."""

import contextlib
from collections.abc import Mapping, Sequence
from functools import partial

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Action, Hold, Origin, Standing, Task, TaskPlace, Work, read_private, stage_of
from mw_records.store import record_work
from mw_worktrees import WorktreeError

from ..holding.rules import reason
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
from .batch import Batch
from .faults import CheckFailedError, can_be_mended


def is_for_its_agent(task: Task, batch: Batch) -> bool:
    """Whether the batch has refused it for something that its agent can be asked to mend."""
    return can_be_mended(batch.faults.get(task.place)) and not obstacle_to_resuming(
        task, read_private(task.place)
    )


def prepare_fixes(tasks: Sequence[Task], batch: Batch) -> dict[TaskPlace, bytes]:
    """Merges the target into each worktree that an agent could mend, and gives the message for that agent.

    The tasks must be held still. The message is empty if the target has come in with nothing left to mend.
    """
    messages = {}
    for task in tasks:
        if is_for_its_agent(task, batch):
            fault = batch.faults[task.place]
            try:
                messages[task.place] = _prepare(task, fault, any_account=batch.options.any_account)
            except (WorktreeError, ExitError, OSError) as failure:
                batch.results[task.place] = ExitError(f"{fault}; {failure}")
    return messages


def _prepare(task: Task, fault: Exception, *, any_account: bool) -> bytes:
    stored_resumption(task, any_account=any_account)  # If that refuses, the worktree is left without markers.
    set_up_now(plan_of(task, any_account=any_account))
    target = mw_worktrees.target_name(worktree := worktree_or_refuse(task))
    if conflicts := mw_worktrees.bring_target_in(worktree, with_conflicts=True):
        return our_words.to_fix_conflict(target, conflicts)
    if isinstance(fault, CheckFailedError) and fault.fault:
        return our_words.to_fix_check(target, fault.fault)
    return b""


def have_them_fixed(messages: Mapping[TaskPlace, bytes], batch: Batch) -> list[TaskPlace]:
    """The agents work at once, under the caps. It gives the tasks that are done afterwards."""
    asked, faults = [], batch.faults
    for place in filter(messages.get, messages):
        try:
            task = read_or_refuse(place)
            resumption = resumption_of(task, Action.REPLY, any_account=batch.options.any_account)
            request = follow_up(task, resumption, messages[place], origin=Origin.FIX)
            run_detached(request)
            asked.append(read_or_refuse(place))
        except ExitError as error:
            batch.results[place] = ExitError(f"{faults[place]}; {error}", error.code)
            continue
        under_way = f"{faults[place]}; its agent is mending that"
        batch.results[place] = ExitError(under_way)  # This is what the operator reads after a Ctrl-C.
        batch.progress.step(f"{handle_of(task)}: {under_way}")
        if request.notice:
            batch.progress.notice(request.notice)
    mended = [place for place, message in messages.items() if not message]
    for task in wait_for(asked).ended:
        if stage_of(task).standing is Standing.DONE:
            with contextlib.suppress(WorktreeError, OSError):  # The next attempt then says what is wrong.
                mw_worktrees.mark_resolved(worktree_or_refuse(task), partial(_hold_for_conflicts_left, task))
            mended.append(task.place)
        else:
            ending = f"the fix ended {state_line(task)}; see: mw-cli logs {handle_of(task)}"
            batch.results[task.place] = ExitError(f"{faults[task.place]}; {ending}")
    return mended


def _hold_for_conflicts_left(task: Task, files: Sequence[str]) -> None:
    """Such a file has no markers, so the agent's side has won without anyone's choosing it."""
    words = reason("it settled a conflict by leaving it alone: {}", files)
    record_work(task.place, (task.work or Work()).with_reasons({Hold.CONFLICT_LEFT: words}))
