"""Run a setup or a check for a command that the operator waits at, and that is no turn of the task's."""

import contextlib
from collections.abc import Iterator

from mw_herdr_client.program import ExitError
from mw_records import OutcomeKind, Task, job_folder, read_private

from ..checking.checker import StoppedError
from ..environment import for_a_headless_turn
from ..resuming.launch import environment_like_the_first, unset_notice
from ..resuming.resumption import OtherAccountError
from ..supervisor.command import Command
from ..supervisor.ending import Ending
from ..supervisor.phases import run_phases
from ..supervisor.running_turn import Observer, RunningTurn
from ..supervisor.signals import Signals
from .planning import PhasePlan


def plan_of(task: Task, *, any_account: bool = False) -> PhasePlan:
    private = read_private(task.place)
    environment = environment_like_the_first(private, any_account=any_account).variables
    return PhasePlan(task, private, Command([], for_a_headless_turn(environment, private.socket)))


def vet_environment_for_check(task: Task, *, any_account: bool) -> str:
    """It refuses a check that would lack a credential. It returns a line that names what else it lacks."""
    environment = environment_like_the_first(read_private(task.place), any_account=any_account)
    if environment.check_keys and not any_account:
        raise OtherAccountError(task, environment.check_keys)
    return unset_notice([name for name in environment.unset if name not in environment.account_keys])


@contextlib.contextmanager
def between_turns(task: Task | None, observer: Observer | None = None) -> Iterator[RunningTurn]:
    """What runs in it is logged after the newest turn. Ctrl-C ends that, and raises `KeyboardInterrupt`."""
    with contextlib.closing(Signals()) as signals:
        turn = RunningTurn(None, signals, observer or Observer(), None)
        turn.log_folder = log_folder_of(task) if task else ""
        try:
            yield turn
        except StoppedError:
            raise KeyboardInterrupt from None
        finally:
            if signals.asks_to_stop():
                raise KeyboardInterrupt


def log_folder_of(task: Task) -> str:
    return job_folder(task.place.root, task.ids(task.turns[-1]))


def unless_interrupted(ending: Ending) -> Ending:
    if ending.verdict.kind == OutcomeKind.CANCELLED:
        raise KeyboardInterrupt
    return ending


def set_up_now(plan: PhasePlan) -> None:
    """The task's worktree is made again if it has gone, as a turn would make it."""
    if plan.set_up:
        with between_turns(plan.task) as turn:
            if not (ending := unless_interrupted(run_phases([plan.set_up], turn))).is_done:
                raise ExitError(ending.verdict.reason)
