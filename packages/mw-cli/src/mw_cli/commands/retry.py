"""`mw-cli retry`."""

from mw_herdr_client.program import Options, complain
from mw_records import Stage, Task, stage_of

from ..command_line.account import ANY_ACCOUNT_HELP
from ..command_line.option_values import timeout_of
from ..command_line.selecting import DRY_RUN_HELP, SCOPE_HELP, Refusals, selection_of
from ..command_line.telling import say, warn
from ..command_line.turn_news import tell_waited
from ..locating.lookup import read_or_refuse
from ..locating.naming import called, handle_of
from ..locating.refusals import WORKER_SAY
from ..replying.follow_up import has_lost_its_predecessor
from ..replying.releasing import can_be_released, release_for
from ..replying.retry import RetryOptions, can_be_retried, retry
from ..waiting import wait_for

USAGE = f"""Send the last prompt again, to tasks that failed or are blocked, or that you name.

Usage:
  mw-cli retry [<task>...] [options] [-- <flag>...]

It goes on in the agent's same session if there is one, and else starts afresh. The flags after -- go to
the agent, and the task keeps them. Tasks that wait for the same account are released too.

Options:
  --failed            The tasks that failed.
  --waiting           The tasks that are blocked.
  --queued            The tasks that wait for their account to be mended, or for their next try.
{SCOPE_HELP}
  --wait              Then do as `mw-cli wait` does.
  --timeout=DURATION  End each turn after, say, 90s or 1h30m, if not as `start` was told.
{ANY_ACCOUNT_HELP}
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli retry --failed
  mw-cli retry dates --wait -- --model opus
"""


def act(options: Options) -> int:
    chosen = RetryOptions(options["<flag>"], options["--any-account"], timeout_of(options))
    refusals, is_dry = Refusals(), options["--dry-run"]
    tasks = refusals.own_tasks(selection_of(options), "retry", _suits_a_selection, WORKER_SAY)
    has_new_flags, retried = bool(chosen.flags or chosen.timeout), []
    released = release_for(tasks, any_account=chosen.any_account, has_new_flags=has_new_flags, is_dry=is_dry)
    asked_for = {task.place for task in tasks}

    def tell(task: Task, words: str, dry_words: str) -> None:
        retried.append(task.place)
        if is_dry or not options["--wait"]:
            say(f"{dry_words if is_dry else words} {called(task)}")

    for task in released.tasks:
        tell(task, "released", "would release")
    for task in [*released.to_restart, *(task for task in tasks if not can_be_released(task))]:
        with refusals.noted():
            # One that only shares the account of those that were asked for gets no flags of theirs.
            its_options = chosen if task.place in asked_for else chosen._replace(flags=[], timeout=None)
            if notice := retry(task, its_options, is_dry=is_dry):
                complain(notice)
            tell(task, "retrying", "would retry")
    if is_dry or not options["--wait"]:
        return refusals.exit_code
    waited = tell_waited(wait_for(list(map(read_or_refuse, retried))))
    return refusals.exit_code or waited


def _suits_a_selection(task: Task) -> bool:
    if stage_of(task) is Stage.CANCELLED:
        cause = (
            "a task that it was to follow was closed"
            if has_lost_its_predecessor(task)
            else "it was cancelled"
        )
        warn(f"skipped {called(task)}, since {cause}; to run it even so: mw-cli retry {handle_of(task)}")
        return False
    return can_be_retried(task) or can_be_released(task)
