"""`mw-cli wait`."""

from mw_herdr_client.program import Options, complain
from mw_records import Task

from ..tasks.lookup import Lookup
from ..tasks.waiting import wait_and_tell
from ..turns.options import group_of, timeout_of

USAGE = """Wait until tasks have ended their turns, and say how each did.

Usage:
  mw-cli wait [<task>...] [--group=NAME] [--any] [--timeout=DURATION] [--json]

Without a task or a group, it waits for those that are running now.

Options:
  --group=NAME        The tasks of this group too.
  --any               Return as soon as one has ended.
  --timeout=DURATION  Give up after, say, 90s or 10m. This stops no task.
  --json              Print {"tasks": [...]}, each as `status --json` does.
  -h --help           Show this text.

Examples:
  mw-cli wait dates csv
  mw-cli wait --group=review --timeout=20m

Exits 0 if all are done, 2 if the rest wait for you, 124 at the time-out, and otherwise 1.
"""


def act(options: Options) -> int:
    timeout = timeout_of(options)
    tasks = _chosen(options["<task>"], group_of(options))
    return wait_and_tell(tasks, first_only=options["--any"], timeout=timeout, in_json=options["--json"])


def _chosen(words: list[str], group: str) -> list[Task]:
    lookup = Lookup()
    if not words and not group:
        return _running(lookup.all_tasks())
    tasks = [*map(lookup.task, words), *(lookup.group(group) if group else ())]
    return list({task.place: task for task in tasks}.values())


def _running(tasks: list[Task]) -> list[Task]:
    running = [task for task in reversed(tasks) if task.running]
    if not running:
        waiting = sum(task.waits_for_operator and not task.closed for task in tasks)
        but = f"; mw-cli list shows {waiting} waiting for you" if waiting else ""
        complain(f"mw-cli: no task is running{but}")
    return running
