"""`mw-cli diff`."""

import os
import signal

from mw_herdr_client.program import Options
from mw_worktrees import without_git_variables

from ..command_line.telling import warn
from ..environment import callers_environment
from ..locating.lookup import Lookup, chosen_turn
from ..locating.naming import called
from ..locating.refusals import refuse_unless_ours
from ..viewing.diff import diff_argv, turn_diff_argv, unrecorded_before

USAGE = """Show a task's work as it is now, new files too, with git's own diff. This changes nothing.

Usage:
  mw-cli diff <task> [--stat] [--turn=N] [-- <git-diff-argument>...]

For a task that has been merged, it shows that commit. Paths start at the repository's root.

Options:
  --stat     Show only how much each file has changed.
  --turn=N   Show only what that turn changed.
  -h --help  Show this text.

Examples:
  mw-cli diff dates
  mw-cli diff dates -- --word-diff src/
"""


def act(options: Options) -> int:
    refuse_unless_ours(task := Lookup().task(options["<task>"]))
    arguments = [*(["--stat"] if options["--stat"] else []), *options["<git-diff-argument>"]]
    turn = None if options["--turn"] is None else chosen_turn(task, options["--turn"])
    if not (argv := turn_diff_argv(task, turn, arguments) if turn else diff_argv(task, arguments)):
        warn(f"turn {turn.number} changed nothing" if turn else f"{called(task)} has no work to show")
        return 0
    if turn and (unrecorded := unrecorded_before(task, turn)):
        warn(f"turn {unrecorded.number} left no record of its work, so any changes of its own are here too")
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and git would inherit that.
    return os.execvpe(argv[0], argv, without_git_variables(callers_environment()))
