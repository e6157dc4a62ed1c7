"""`mw-cli retry`."""

import os

from mw_herdr_client.program import ExitError, Options, complain
from mw_records import Origin, OutcomeKind, Task, read_private, read_unsent

from ..tasks.describing import in_words, say
from ..tasks.each_task import Refusals
from ..tasks.hints import by_hand
from ..tasks.lookup import read_or_refuse
from ..tasks.option_values import timeout_of
from ..tasks.refusals import WORKER_SAY, called, handle_of, refuse_if_busy
from ..tasks.selection import DRY_RUN_HELP, SELECTION_HELP, Selection, Standing, standing
from ..tasks.waiting import wait_and_tell
from ..turns.following_up import follow_up, has_lost_its_predecessor, send
from ..turns.resuming import stored_resumption

USAGE = f"""Send the last prompt again, to tasks that failed, were stopped or are blocked.

Usage:
  mw-cli retry [<task>...] [options] [-- <flag>...]

It goes on in the agent's same session if there is one, and else starts afresh. The flags after -- go to
the agent, and the task keeps them.

Options:
{SELECTION_HELP}
  --wait              Then do as `mw-cli wait` does.
  --timeout=DURATION  End each turn after, say, 90s or 1h30m, if not as `start` was told.
  --any-account       Go on though this shell lacks the credential that a task was started with.
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli retry --failed
  mw-cli retry dates --wait -- --model opus
"""


def act(options: Options) -> int:
    refusals, retried = Refusals(), []
    selection, timeout = Selection.parse(options, by_default=[Standing.FAILED]), timeout_of(options)
    for task in refusals.own_tasks(selection, "retry", _suits_a_selection, WORKER_SAY):
        with refusals.noted():
            _retry(task, options, timeout)
            retried.append(task.place)
    waited = (
        wait_and_tell(list(map(read_or_refuse, retried)))
        if options["--wait"] and not options["--dry-run"]
        else 0
    )
    return refusals.exit_code or waited


def _can_be_retried(task: Task) -> bool:
    return standing(task) is Standing.FAILED or task.state == OutcomeKind.BLOCKED


def _suits_a_selection(task: Task) -> bool:
    if has_lost_its_predecessor(task):
        cause = f"skipped {called(task)}, since a task that it was to follow was closed"
        complain(f"mw-cli: {cause}; to run it even so: mw-cli retry {handle_of(task)}")
        return False
    return _can_be_retried(task)


def _retry(task: Task, options: Options, timeout: float | None) -> None:
    refuse_if_busy(task)
    if not _can_be_retried(task):
        way_out = f"to go on, run: mw-cli reply {handle_of(task)}"
        raise ExitError(
            f"{called(task)} has nothing to retry, as its state is {in_words(task.state)}; {way_out}"
        )
    if not (prompt := read_unsent(task.place)):
        way_out = by_hand(task, read_private(task.place), "your message", [])
        raise ExitError(f"the last prompt of {called(task)} is not stored; use: {way_out}", os.EX_NOINPUT)
    resumption = stored_resumption(task, any_account=options["--any-account"], may_start_afresh=True)
    if (outcome := task.turns[-1].outcome) and resumption.agent.session_is_gone(outcome.detail):
        resumption = resumption._replace(session_id="")
    request = follow_up(
        task,
        resumption,
        prompt,
        origin=Origin.RETRY,
        lasting_flags=options["<flag>"],
        timeout=timeout or read_private(task.place).rules.timeout,
    )
    if not options["--dry-run"]:
        send(request)
    if options["--dry-run"] or not options["--wait"]:
        say(f"{'would retry' if options['--dry-run'] else 'retrying'} {called(task)}")
