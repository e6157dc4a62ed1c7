"""`mw-cli check`."""

import os

from mw_herdr_client.program import Options, complain
from mw_records import Action, Check, Stage, Standing, Task, stage_of

from ..command_line.account import ANY_ACCOUNT_HELP
from ..command_line.selecting import DRY_RUN_HELP, Refusals, selection_help, selection_of
from ..command_line.telling import say, warn
from ..locating.naming import called, handle_of
from ..running.between_turns import vet_environment_for_check
from ..running.rechecking import Rechecked, has_a_check, recheck
from ..supervisor.running_turn import Observer
from ..viewing.describing import state_line

USAGE = f"""Check tasks again, with today's settings and no agent.

Usage:
  mw-cli check [<task>...] [options]

A worktree is first brought up to date with its target, unless that conflicts. A task that had failed only
its check is done if it passes now, and one that was done has failed if it does not.

Options:
{selection_help(Standing.WAITING, Standing.FAILED, Standing.DONE)}
{ANY_ACCOUNT_HELP}
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli check dates
  mw-cli check --failed

Exits 1 if a check failed. `mw-cli logs` has its output.
"""


def act(options: Options) -> int:
    refusals, has_failed = Refusals(), False
    for task in refusals.own_tasks(selection_of(options), "check", _can_be_checked):
        with refusals.noted():
            if options["--dry-run"]:
                say(f"would check {called(task)}")
                continue
            any_account = options["--any-account"]
            if has_a_check(task) and (notice := vet_environment_for_check(task, any_account=any_account)):
                complain(notice)
            _tell(rechecked := recheck(task, _Steps(handle_of(task)), any_account=any_account))
            has_failed |= not rechecked.ending.is_done
    return refusals.exit_code or int(has_failed)


def _can_be_checked(task: Task) -> bool:
    stage = stage_of(task)
    return stage.allows(Action.CHECK) and stage is not Stage.MERGED and has_a_check(task)


def _tell(rechecked: Rechecked) -> None:
    task, ending, handle = rechecked.task, rechecked.ending, handle_of(rechecked.task)
    if rechecked.conflicts:
        files = ", ".join(rechecked.conflicts[:5])
        behind = f"{called(task)} was not brought up to date, because {files} would conflict"
        warn(f"{behind}; to have its agent mend that, run: mw-cli merge {handle} --fix")
    if task.turns[-1].notes.check:
        say(f"{handle}: {state_line(task)}")
    else:
        result = "its check passes" if ending.check == Check.PASSED else ending.stored.reason
        say(f"{handle}: {result}, and it is still {stage_of(task)}")


class _Steps(Observer):
    """A check may take minutes, so a person is told what it waits for."""

    def __init__(self, handle: str) -> None:
        self._handle, self._told = handle, ""

    def entered(self, activity: str) -> None:
        if activity != self._told and os.isatty(2):
            complain(f"{self._handle}: {activity}")
        self._told = activity
