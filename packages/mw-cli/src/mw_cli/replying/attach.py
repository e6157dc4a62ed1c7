"""Open an agent's own screen in this terminal, on a task's session and folder."""

import os
import signal
import subprocess
from functools import partial
from typing import NamedTuple

from mw_agents.verdict import Exit
from mw_herdr_client.program import ExitError
from mw_records import Action, Attachment, RecordError, Task, read_private
from mw_records.store import attached, record_work
from mw_worktrees import Worktree

from ..environment import session_socket
from ..locating.lookup import read_or_refuse
from ..locating.refusals import refuse_if_busy, was_closed
from ..reporting import show_row
from ..resuming.resumption import Resumption
from ..running.between_turns import set_up_now
from ..running.planning import PhasePlan
from ..supervisor.command import Command
from ..worktrees.pointing import in_worktree
from ..worktrees.saving import saved_work


class ScreenLeft(NamedTuple):
    """What is known once the operator has left the screen."""

    exit_code: int
    saving_failure: str = ""


def attach(task: Task, resumption: Resumption) -> ScreenLeft:
    """Like a turn, the screen gets its worktree if that has gone, and its work is committed afterwards."""
    private = read_private(task.place)
    in_its_herdr = "HERDR_PANE_ID" in os.environ and session_socket() == private.socket
    where = Attachment.IN_HERDR if in_its_herdr else Attachment.ELSEWHERE
    try:
        with attached(task.place, where, partial(refuse_if_busy, action=Action.ATTACH)) as lock:
            _report(task)
            plan = PhasePlan(task, private, resumption.screen())
            set_up_now(plan)
            return (
                _show_and_save(plan, plan.worktree, lock)
                if plan.worktree
                else ScreenLeft(_show_screen(plan.command, lock))
            )
    except (FileNotFoundError, RecordError):
        raise was_closed(task.place) from None
    finally:
        _report(task)


def _show_and_save(plan: PhasePlan, worktree: Worktree, lock: int) -> ScreenLeft:
    with in_worktree(plan.command, worktree) as command:
        code = _show_screen(command, lock)
    work, failure = saved_work(plan.task, worktree)
    record_work(plan.task.place, work)
    return ScreenLeft(code, failure)


def _report(task: Task) -> None:
    """The reporter sees the attachment in the records, and gives up the row or takes it back."""
    if os.path.isdir(task.place.folder):
        show_row(read_or_refuse(task.place)).answer()


def _show_screen(command: Command, lock: int) -> int:
    """We outlive the agent whatever signal comes, in order to give the row back."""
    try:
        screen = subprocess.Popen(command.argv, cwd=command.folder, env=command.environment, pass_fds=[lock])
    except OSError as error:
        raise ExitError(f"{command.argv[0]}: {error.strerror}", 126) from None
    # The terminal itself sends the keys' signals to the agent, which is in our process group.
    for number in (signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, lambda *_: None)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: screen.send_signal(number))
    return Exit(screen.wait()).code
