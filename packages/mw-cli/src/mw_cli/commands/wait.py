"""`mw-cli wait`."""

from mw_herdr_client.program import Options
from mw_records import Stage, Standing, Task, stage_of

from ..command_line.option_values import timeout_of
from ..command_line.selecting import selection_help, selection_of, warn_that_none_fits
from ..command_line.telling import warn
from ..command_line.turn_news import tell_waited
from ..environment import working_folder
from ..locating.lookup import Lookup
from ..locating.selection import Selection, is_of_project, project_of
from ..waiting import is_unreported, wait_for

USAGE = f"""Wait until tasks have ended their turns, and say how each did.

Usage:
  mw-cli wait [<task>...] [options]

Without a task or a selection, it waits for this project's running and queued tasks. It also reports
those that have failed or wait for you, if no wait has yet.

Options:
{selection_help(*Standing)}
  --any               Return as soon as one has ended.
  --timeout=DURATION  Give up after, say, 90s or 10m. This stops no task.
  --json              Print {{"tasks": [...]}}, each as `status --json` does.
  -h --help           Show this text.

Examples:
  mw-cli wait dates csv
  mw-cli wait --group=review --timeout=20m

Exits 0 if all are done, 2 if the rest wait for you, 124 at the time-out, and otherwise 1.
"""


def act(options: Options) -> int:
    timeout, selection, lookup = timeout_of(options), selection_of(options), Lookup(warn)
    here = "" if options["--all"] else project_of(working_folder())
    tasks = _outstanding(selection, lookup, here) if selection.is_empty else selection.tasks(lookup)
    if not (tasks or selection.is_empty):
        warn_that_none_fits(selection, lookup, "wait for")
    waited = wait_for(tasks, first_only=options["--any"], timeout=timeout)
    return tell_waited(waited, in_json=options["--json"])


def _outstanding(selection: Selection, lookup: Lookup, here: str) -> list[Task]:
    """A pool's task that has had no turn is left out, because nothing here would ever give it one."""
    in_scope = selection._replace(stages=set(Stage)).selected(lookup)
    tasks = [
        task
        for task in in_scope
        if (task.all_turns and not stage_of(task).is_at_rest)
        or (is_unreported(task) and is_of_project(task, here))
    ]
    if not tasks:
        waiting = sum(stage_of(task) is Stage.WAITING for task in in_scope)
        where = " in this project (--all takes every project's)" if selection.project else ""
        warn(
            f"no task is running{where}"
            + (f"; mw-cli list shows {waiting} waiting for you" if waiting else "")
        )
    return tasks
