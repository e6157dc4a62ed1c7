"""`mw-cli cancel`."""

from mw_herdr_client.program import ExitError, Options
from mw_records import Standing

from ..cancelling import cancel_damaged_task, cancel_together, has_something_to_cancel
from ..command_line.selecting import DRY_RUN_HELP, Refusals, selection_help, selection_of
from ..command_line.telling import say
from ..locating.lookup import Lookup
from ..locating.naming import called

USAGE = f"""End a task's running turn and every process that it started, or take a task out of the queue.

Usage:
  mw-cli cancel [<task>...] [options]

The task stays, and can be replied to or retried. One that is neither running nor queued is left as it is.

Options:
{selection_help(Standing.RUNNING, Standing.QUEUED)}
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli cancel dates csv
  mw-cli cancel --here
"""


def act(options: Options) -> int:
    selection = selection_of(options)
    lookup, refusals, is_dry = Lookup(to_change=True), Refusals(), options["--dry-run"]
    damaged = [word for word in selection.words if not is_dry and cancel_damaged_task(lookup, word)]
    for word in damaged:
        say(f"cancelled task {word}, whose records are damaged; remove it with: mw-cli close {word}")
    selection = selection._replace(words=[word for word in selection.words if word not in damaged])
    if damaged and selection.is_empty:
        return 0
    tasks = refusals.own_tasks(selection, "cancel", worker_command="cancel {}")
    if is_dry:
        for task in tasks:
            say(
                f"would cancel {called(task)}"
                if has_something_to_cancel(task)
                else f"{called(task)} has ended"
            )
        return refusals.exit_code
    for result in cancel_together(tasks):
        if isinstance(result, ExitError):
            refusals.note(result)
        elif result.was_cancelled:
            say(f"cancelled {called(result.task)}")
        else:
            say(f"{called(result.task)} had ended already")
    return refusals.exit_code
