"""`mw-cli cancel`."""

from mw_herdr_client.program import Options
from mw_records import Task

from ..tasks.cancelling import ask_to_cancel, cancel_damaged_task, finish_cancelling
from ..tasks.describing import say
from ..tasks.lookup import Lookup
from ..tasks.refusals import Refusals, UnreadableTaskError, called, refuse_unless_ours

USAGE = """End a task's running turn, and every process that it started.

Usage:
  mw-cli cancel <task>...

The task stays, and can be replied to. One that is not running is left as it is.

Options:
  -h --help  Show this text.

Examples:
  mw-cli cancel dates csv
"""


def act(options: Options) -> int:
    lookup, refusals = Lookup(), Refusals()
    tasks: dict[str, Task] = {}
    # All are asked before any is waited for, so that their few seconds of grace run together.
    for word in options["<task>"]:
        with refusals.noted():
            try:
                task = lookup.task(word)
            except UnreadableTaskError:
                if not cancel_damaged_task(lookup.place(word)):
                    raise
                say(f"cancelled task {word}, whose records are damaged; remove it with: mw-cli close {word}")
                continue
            refuse_unless_ours(task, "cancel {}")
            if task.place.task_id not in tasks:
                tasks[task.place.task_id] = ask_to_cancel(task.place)
    for task in tasks.values():
        with refusals.noted():
            say(
                f"cancelled {called(task)}"
                if finish_cancelling(task)
                else f"{called(task)} had ended already"
            )
    return refusals.exit_code
