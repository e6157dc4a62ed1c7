"""`mw-cli retry`."""

from mw_herdr_client.program import Options, complain
from mw_records import Action, Task

from ..command_line.option_values import timeout_of
from ..command_line.selecting import DRY_RUN_HELP, SELECTION_HELP, Refusals, selection_of
from ..command_line.telling import say, warn
from ..command_line.turn_news import tell_waited
from ..locating.lookup import read_or_refuse
from ..locating.naming import called, handle_of
from ..locating.refusals import WORKER_SAY
from ..replying.follow_up import has_lost_its_predecessor
from ..replying.retry import RetryOptions, can_be_retried, retry_request
from ..running.detached import run_detached
from ..waiting import wait_for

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
    selection = selection_of(options, by_default=lambda stage: stage.allows(Action.RETRY))
    chosen = RetryOptions(options["<flag>"], options["--any-account"], timeout_of(options))
    refusals, retried = Refusals(), []
    for task in refusals.own_tasks(selection, "retry", _suits_a_selection, WORKER_SAY):
        with refusals.noted():
            request = retry_request(task, chosen)
            if options["--dry-run"]:
                say(f"would retry {called(task)}")
                continue
            run_detached(request)
            retried.append(task.place)
            if request.notice:
                complain(request.notice)
            if not options["--wait"]:
                say(f"retrying {called(task)}")
    waited = tell_waited(wait_for(list(map(read_or_refuse, retried)))) if options["--wait"] else 0
    return refusals.exit_code or waited


def _suits_a_selection(task: Task) -> bool:
    if has_lost_its_predecessor(task):
        cause = f"skipped {called(task)}, since a task that it was to follow was closed"
        warn(f"{cause}; to run it even so: mw-cli retry {handle_of(task)}")
        return False
    return can_be_retried(task)
