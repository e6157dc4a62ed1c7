"""`mw-cli list`."""

import os

from mw_herdr_client.program import Options, print_json
from mw_records import Standing

from ..command_line.selecting import selection_help, selection_of
from ..command_line.telling import warn
from ..locating.lookup import Lookup
from ..locating.refusals import survivor_note
from ..viewing.describing import as_json

USAGE = f"""List tasks, a pool's included, with those that need you first.

Usage:
  mw-cli list [<task>...] [options]

Options:
{selection_help(*Standing)}
  --json              Print {{"tasks": [...]}}, newest first, each as `status --json` does.
  -h --help           Show this text.

Examples:
  mw-cli list
  mw-cli list --waiting --failed --here
"""


def act(options: Options) -> int:
    lookup, selection = Lookup(warn), selection_of(options, stays_in_project=False)
    tasks = lookup.all_tasks() if selection.is_empty else selection.tasks(lookup)
    tasks.sort(key=lambda task: task.updated_at_millis, reverse=True)
    if options["--json"]:
        print_json({"tasks": list(map(as_json, tasks))})
    elif lookup.is_empty:
        print('No tasks yet. Start one with: mw-cli start claude "your prompt"')
    elif tasks:
        from ..viewing.inbox import inbox  # noqa: PLC0415 (wcwidth is slow to import)

        print("\n".join(inbox(tasks)))
    elif not selection.is_empty:
        print("No task matches.")
    for note in filter(None, map(survivor_note, tasks)):
        warn(note)
    return 0 if lookup.is_complete else os.EX_DATAERR
