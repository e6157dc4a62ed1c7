"""`mw-cli attach`."""

import os

from mw_herdr_client.program import Options, UsageError, complain
from mw_records import Action

from ..cancelling import cancel_turn
from ..command_line.account import may_use_any_account
from ..command_line.telling import warn
from ..locating.lookup import Lookup
from ..locating.refusals import WORKER_SAY, refuse_unless_ours
from ..replying.attach import attach
from ..resuming.resumption import resumption_of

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
    task, interrupt = Lookup(to_change=True).task(options["<task>"]), options["--interrupt"]
    refuse_unless_ours(task, WORKER_SAY)
    any_account = may_use_any_account(
        task, Action.ATTACH, may_be_running=interrupt, is_allowed=options["--any-account"]
    )
    resumption = resumption_of(task, Action.ATTACH, may_be_running=interrupt, any_account=any_account)
    if not (os.isatty(0) and os.isatty(1)):
        raise UsageError("attach needs a terminal; without one, use mw-cli reply")
    if resumption.notice:
        complain(resumption.notice)
    if interrupt:
        cancel_turn(task.place)
    left = attach(task, resumption)
    if left.saving_failure:
        warn(left.saving_failure)
    return left.exit_code
