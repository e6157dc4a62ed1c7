"""`mw-cli status`."""

from mw_herdr_client.program import Options, complain, print_json
from mw_herdr_client.text import printable
from mw_records import Standing, stage_of

from ..command_line.telling import warn
from ..locating.lookup import Lookup
from ..locating.refusals import survivor_note
from ..viewing.describing import as_json
from ..viewing.hints import hints
from ..viewing.status import status_lines

USAGE = """Show how a task stands, turn by turn.

Usage:
  mw-cli status <task> [--json]

<task> is a name, or any unique start of an id.

Options:
  --json     Print JSON.
  -h --help  Show this text.

Examples:
  mw-cli status csv
  mw-cli status e632 --json
"""


def act(options: Options) -> int:
    task = Lookup().task(options["<task>"])
    if options["--json"]:
        print_json(as_json(task))
        return 0
    print("\n".join(map(printable, status_lines(task))))
    if note := survivor_note(task):
        warn(note)
    if stage_of(task).standing in (Standing.WAITING, Standing.FAILED):
        for hint in hints(task):
            complain(hint)
    return 0
