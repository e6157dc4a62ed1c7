"""`mw-cli cancel`."""

from mw_herdr_client.program import Options

from ..tasks.cancelling import ask_to_cancel, cancel_damaged_task, finish_cancelling
from ..tasks.describing import say
from ..tasks.each_task import Refusals
from ..tasks.lookup import Lookup
from ..tasks.refusals import called, orphans_of
from ..tasks.selection import DRY_RUN_HELP, SELECTION_HELP, Selection, Standing

USAGE = f"""End a task's running turn and every process that it started, or take a task out of the queue.

Usage:
  mw-cli cancel [<task>...] [options]

The task stays, and can be replied to or retried. One that is neither running nor queued is left as it is.

Options:
{SELECTION_HELP}
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli cancel dates csv
  mw-cli cancel --here
"""


def act(options: Options) -> int:
    selection, refusals = Selection.parse(options, by_default=[Standing.RUNNING, Standing.QUEUED]), Refusals()
    lookup = Lookup()
    damaged = (
        []
        if options["--dry-run"]
        else [word for word in selection.words if cancel_damaged_task(lookup, word)]
    )
    for word in damaged:
        say(f"cancelled task {word}, whose records are damaged; remove it with: mw-cli close {word}")
    selection = selection._replace(words=[word for word in selection.words if word not in damaged])
    tasks = (
        []
        if damaged and selection.is_empty
        else refusals.own_tasks(selection, "cancel", worker_command="cancel {}")
    )
    if options["--dry-run"]:
        for task in tasks:
            say(
                f"would cancel {called(task)}"
                if task.is_active or orphans_of(task)
                else f"{called(task)} has ended"
            )
        return refusals.exit_code
    asked = {}
    # All are asked before any is waited for, so that their few seconds of grace run together. The queued go
    # first, or they would take the slots of the others.
    for task in sorted(tasks, key=lambda task: task.running):
        with refusals.noted():
            asked[task.place] = ask_to_cancel(task.place)
    for task in (asked[each.place] for each in tasks if each.place in asked):
        with refusals.noted():
            say(
                f"cancelled {called(task)}"
                if finish_cancelling(task)
                else f"{called(task)} had ended already"
            )
    return refusals.exit_code
