"""`mw-cli wait`."""

from mw_herdr_client.program import Options, complain
from mw_records import Task

from ..tasks.lookup import Lookup
from ..tasks.option_values import timeout_of
from ..tasks.selection import SELECTION_HELP, Selection
from ..tasks.waiting import wait_and_tell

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
    timeout, selection, lookup = timeout_of(options), Selection.parse(options), Lookup()
    tasks = _running(lookup.all_tasks()) if selection.is_empty else selection.tasks(lookup)
    if not (tasks or selection.is_empty):
        complain("mw-cli: there is no such task to wait for")
    return wait_and_tell(tasks, first_only=options["--any"], timeout=timeout, in_json=options["--json"])


def _running(tasks: list[Task]) -> list[Task]:
    running = [task for task in reversed(tasks) if task.is_active]
    if not running:
        waiting = sum(task.waits_for_operator and not task.closed for task in tasks)
        but = f"; mw-cli list shows {waiting} waiting for you" if waiting else ""
        complain(f"mw-cli: no task is running{but}")
    return running
