"""`mw-cli review`."""

from mw_herdr_client.program import Options
from mw_records import Stage, Standing, stage_of

from ..command_line.review import ANSWERS_HELP, Review
from ..command_line.selecting import Refusals, selection_help, selection_of
from ..reviewing.case import needs_a_decision

USAGE = f"""Go through the tasks that need a decision, and land those that you accept, after one check.

Usage:
  mw-cli review [<task>...] [options]

It shows one screen for each task, and reads your answer as a line:
{ANSWERS_HELP}

Options:
{selection_help(Standing.WAITING, Standing.FAILED, Standing.DONE)}
  -h --help           Show this text.

Examples:
  mw-cli review
  mw-cli review --group=jobs --done

The end of input is taken as q. After Ctrl-C nothing lands. Exits 1 if an accepted task was refused.
"""


def act(options: Options) -> int:
    selection, refusals = selection_of(options), Refusals()
    if selection.is_empty:
        selection = selection._replace(stages=set(Stage))
    tasks = refusals.own_tasks(selection, "review", needs_a_decision)
    tasks.sort(key=lambda task: (stage_of(task).rank, -task.updated_at_millis))
    return Review(tasks).run() or refusals.exit_code
