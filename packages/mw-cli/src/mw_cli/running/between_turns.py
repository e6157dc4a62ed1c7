"""Run a setup or a check for a command that the operator waits at, and that is no turn of the task's."""

import contextlib

from mw_herdr_client.program import ExitError
from mw_records import OutcomeKind, Task, read_private
from mw_records.store import record_work

from ..environment import callers_environment, for_a_headless_turn
from ..resuming.launch import environment_like_the_first
from ..supervisor.command import Command
from ..supervisor.ending import Ending
from ..supervisor.phases import Phase, run_phases
from ..supervisor.running_turn import Observer, RunningTurn
from ..supervisor.signals import Signals
from .planning import PhasePlan


def plan_of(task: Task) -> PhasePlan:
    private, environment = read_private(task.place), callers_environment()
    if private.launch and not private.launch.obstacle:
        environment = environment_like_the_first(private, private.launch, any_account=False)[0]
    return PhasePlan(task, private, Command([], for_a_headless_turn(environment, private.socket)))


def run_now(phase: Phase) -> Ending:
    """Ctrl-C ends the phase's command, and then raises `KeyboardInterrupt`."""
    with contextlib.closing(Signals()) as signals:
        ending = run_phases([phase], RunningTurn(None, signals, Observer(), None))
    if ending.verdict.kind == OutcomeKind.CANCELLED:
        raise KeyboardInterrupt
    return ending


def set_up_now(plan: PhasePlan) -> None:
    """The task's worktree is made again if it has gone, as a turn would make it."""
    if plan.set_up and not (ending := run_now(plan.set_up)).is_done:
        raise ExitError(ending.verdict.reason)


def save_now(task: Task, plan: PhasePlan) -> str:
    """Returns why the work could not be committed, if it could not."""
    if not plan.save_work:
        return ""
    work, failure = plan.save_work.commit()
    record_work(task.place, work)
    return failure
