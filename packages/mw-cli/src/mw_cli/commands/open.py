"""`mw-cli open`."""

from mw_herdr_client.program import Options

from ..command_line.telling import say, warn
from ..locating.lookup import Lookup
from ..locating.naming import handle_of
from ..viewing.describing import state_line
from ..viewing.visiting import next_in_need, visit

USAGE = """Go to a task's pane in herdr, making its row if it has none.

Usage:
  mw-cli open [<task>]

Without <task>, it goes to the next that needs you: one that waits, has failed or is ready to merge.
Repeat it to visit them all.

Options:
  -h --help  Show this text.

Examples:
  mw-cli open
  mw-cli open dates
"""


def act(options: Options) -> int:
    lookup, word = Lookup(warn), options["<task>"]
    if task := lookup.task(word) if word else next_in_need(lookup.all_tasks()):
        visit(task)
        say(f"{handle_of(task)}: {state_line(task)}")
    else:
        warn("no task needs you")
    return 0
