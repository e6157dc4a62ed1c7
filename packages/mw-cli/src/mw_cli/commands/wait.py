"""`mw-cli wait`."""

from mw_herdr_client.program import Options
from mw_records import Stage, Task, stage_of

from ..command_line.option_values import timeout_of
from ..command_line.selecting import SELECTION_HELP, selection_of
from ..command_line.telling import warn
from ..command_line.turn_news import tell_waited
from ..locating.lookup import Lookup
from ..waiting import wait_for

USAGE = f"""Wait until tasks have ended their turns, and say how each did.

Usage:
  mw-cli wait [<task>...] [options]

Without a task or a selection, it waits for those that are running or queued now.

Options:
{SELECTION_HELP}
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
    tasks = _under_way(lookup.all_tasks()) if selection.is_empty else selection.tasks(lookup)
    if not (tasks or selection.is_empty):
        warn("there is no such task to wait for")
    waited = wait_for(tasks, first_only=options["--any"], timeout=timeout)
    return tell_waited(waited, in_json=options["--json"])


def _under_way(tasks: list[Task]) -> list[Task]:
    """A pool's task that has had no turn is left out, because nothing here would ever give it one."""
    under_way = [task for task in reversed(tasks) if task.all_turns and not stage_of(task).is_at_rest]
    if not under_way:
        waiting = sum(stage_of(task) is Stage.WAITING for task in tasks)
        warn("no task is running" + (f"; mw-cli list shows {waiting} waiting for you" if waiting else ""))
    return under_way
