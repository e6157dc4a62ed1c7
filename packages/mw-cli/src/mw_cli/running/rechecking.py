"""Check a task's work again, with today's settings and no agent."""

import contextlib
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Action, Attachment, Check, OutcomeKind, Task, WorkState
from mw_records.logs import Log
from mw_records.store import attached, record_check, record_work
from mw_worktrees import Worktree, WorktreeError

from ..checking.checker import CheckLine
from ..environment import socket_of
from ..locating.lookup import read_or_refuse
from ..locating.naming import called
from ..locating.refusals import refuse_if_busy
from ..queue.dispatching import Queue
from ..reporting import remove_rows, show_row
from ..results import reread
from ..supervisor.ending import Ending
from ..supervisor.running_turn import Observer
from ..worktrees.saving import save_and_record
from .between_turns import between_turns, plan_of, unless_interrupted


class Rechecked(NamedTuple):
    task: Task
    """As it stands afterwards."""
    ending: Ending
    conflicts: tuple[str, ...] = ()
    """The files for which its worktree was not brought up to date."""


def has_a_check(task: Task) -> bool:
    plan = plan_of(task)
    return plan.check.is_due(Ending(work=task.work)) and bool(
        CheckLine.of(plan.private.rules, plan.shell()).line
    )


def recheck(task: Task, observer: Observer, *, any_account: bool) -> Rechecked:
    try:
        with attached(task.place, Attachment.CHECKING, partial(refuse_if_busy, action=Action.CHECK)):
            rechecked = _recheck(read_or_refuse(task.place), observer, any_account=any_account)
    except (WorktreeError, OSError) as error:
        raise ExitError(f"{called(task)} was not checked: {error}") from None
    Queue(task.place.root).dispatch()  # Those that follow it may be free to start now.
    if rechecked.task.turns[-1].outcome != task.turns[-1].outcome:
        # The pane of a turn that has ended never looks at the records again, so it has to be opened anew.
        remove_rows({socket_of(task.place): [task.place.task_id]})
    show_row(rechecked.task).answer()
    return rechecked


def _recheck(task: Task, observer: Observer, *, any_account: bool) -> Rechecked:
    worktree = plan_of(task).worktree
    conflicts = _bring_up_to_date(task, worktree) if worktree else ()
    if not has_a_check(task := read_or_refuse(task.place)):
        raise ExitError(f"{called(task)} has no check, or no work to run it on")
    with between_turns(task, observer) as turn:
        turn.say(Log.AFTER, "\nmw-cli check: the work is checked again")
        plan = plan_of(task, any_account=any_account)
        ending = replace(plan.check, repeats_a_pass=True).run(turn, turn.beginning._replace(work=task.work))
        ending = unless_interrupted(plan.find_holds.run(turn, ending) if plan.find_holds else ending)
    if ending.work:
        record_work(task.place, ending.work)
    newest = task.turns[-1]
    # A check says nothing of a turn in which the agent itself failed or asked.
    if newest.state == OutcomeKind.DONE or newest.notes.check == Check.FAILED:
        record_check(task.place, _with_summary(ending, task).stored)
    return Rechecked(read_or_refuse(task.place), ending, conflicts)


def _bring_up_to_date(task: Task, worktree: Worktree) -> tuple[str, ...]:
    if save_and_record(task, worktree).state == WorkState.MERGED:
        raise ExitError(f"{called(task)} is merged")
    conflicts = mw_worktrees.bring_target_in(worktree, with_conflicts=False)
    save_and_record(task, worktree)
    return tuple(conflicts)


def _with_summary(ending: Ending, task: Task) -> Ending:
    """A failed check has taken the place of the agent's summary in the records, but its log still has it."""
    with contextlib.suppress(ExitError):
        if ending.is_done:
            return ending._replace(
                verdict=ending.verdict._replace(summary=reread(task, task.turns[-1]).summary)
            )
    return ending
