"""`mw-cli path`."""

import os
import sys

from mw_herdr_client.program import ExitError, Options
from mw_records import WorkState, read_private

from ..command_line.telling import warn
from ..locating.lookup import Lookup
from ..locating.naming import called
from ..locating.refusals import refuse_unless_ours

USAGE = """Print the folder in which a task works.

Usage:
  mw-cli path <task>

Options:
  -h --help  Show this text.

Examples:
  cd "$(mw-cli path dates)"
"""


def act(options: Options) -> int:
    refuse_unless_ours(task := Lookup().task(options["<task>"]))
    if not (folder := read_private(task.place).folder):
        raise ExitError(f"the records of {called(task)} do not name its folder", os.EX_NOINPUT)
    sys.stdout.buffer.write(os.fsencode(folder) + b"\n")
    if (work := task.work) and not os.path.isdir(folder):
        when = (
            "was merged, and a reply"
            if work.state == WorkState.MERGED
            else "has no worktree just now, and its next turn"
        )
        warn(f"{called(task)} {when} makes that folder")
    return 0
