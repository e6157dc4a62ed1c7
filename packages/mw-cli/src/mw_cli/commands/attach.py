"""`mw-cli attach`."""

import os
import signal
import subprocess

from mw_agents.verdict import Exit
from mw_herdr_client.program import ExitError, Options, UsageError, complain
from mw_records import Attachment, RecordError, Task, read_private
from mw_records.store import attached

from ..environment import session_socket
from ..reporting import show_row
from ..supervisor.command import Command
from ..tasks.cancelling import cancel_turn
from ..tasks.lookup import Lookup, read_or_refuse
from ..tasks.refusals import WORKER_SAY, refuse_if_busy, refuse_unless_ours, was_closed
from ..turns.account import may_use_any_account
from ..turns.between_turns import save_now, set_up_now
from ..turns.planning import Plan
from ..turns.resuming import resumption_of

USAGE = """Take a task over: open its agent's own screen here, on the task's session and folder.

Usage:
  mw-cli attach <task> [--interrupt] [--any-account]

When you leave that screen the task's row comes back, and `mw-cli reply` goes on from what was said.

Options:
  --interrupt    Cancel the turn that is running, instead of refusing with exit 75.
  --any-account  Go on though this shell lacks the credential that the task was started with.
  -h --help      Show this text.

Examples:
  mw-cli attach dates
"""


def act(options: Options) -> int:
    task = Lookup().task(options["<task>"])
    refuse_unless_ours(task, WORKER_SAY)
    interrupt = options["--interrupt"]
    any_account = may_use_any_account(task, may_be_running=interrupt, is_allowed=options["--any-account"])
    resumption = resumption_of(task, may_be_running=interrupt, any_account=any_account)
    if not (os.isatty(0) and os.isatty(1)):
        raise UsageError("attach needs a terminal; without one, use mw-cli reply")
    if resumption.notice:
        complain(resumption.notice)
    if interrupt:
        cancel_turn(task.place)
    socket = read_private(task.place).socket
    in_its_herdr = "HERDR_PANE_ID" in os.environ and session_socket() == socket
    try:
        with attached(
            task.place, Attachment.IN_HERDR if in_its_herdr else Attachment.ELSEWHERE, refuse_if_busy
        ) as lock:
            _report(task)
            return _in_its_worktree(task, resumption.screen(), lock)
    except (FileNotFoundError, RecordError):
        raise was_closed(task.place) from None
    finally:
        _report(task)


def _report(task: Task) -> None:
    """The reporter sees the attachment in the records, and gives up the row or takes it back."""
    if os.path.isdir(task.place.folder):
        show_row(read_or_refuse(task.place)).answer()


def _in_its_worktree(task: Task, screen: Command, lock: int) -> int:
    """Like a turn, the screen gets its worktree if that has gone, and its work is committed afterwards."""
    plan = Plan(task, read_private(task.place), screen)
    set_up_now(plan)
    code = _show_screen(plan.command, lock)
    save_now(task, plan)
    return code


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
