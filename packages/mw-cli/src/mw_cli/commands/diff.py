"""`mw-cli diff`."""

import os
import signal

from mw_herdr_client.program import ExitError, Options, complain
from mw_records import Work, WorkState
from mw_worktrees import WorktreeError, diff_command, is_merged, without_git_variables

from ..environment import callers_environment
from ..tasks.lookup import Lookup
from ..tasks.refusals import called, refuse_unless_ours
from ..tasks.worktrees import worktree_or_refuse

USAGE = """Show a task's work as it is now, new files too, with git's own diff. This changes nothing.

Usage:
  mw-cli diff <task> [--stat] [-- <git-diff-argument>...]

For a task that has been merged, it shows that commit. Paths start at the repository's root.

Options:
  --stat     Show only how much each file has changed.
  -h --help  Show this text.

Examples:
  mw-cli diff dates
  mw-cli diff dates -- --word-diff src/
"""


def act(options: Options) -> int:
    refuse_unless_ours(task := Lookup().task(options["<task>"]))
    worktree, work = worktree_or_refuse(task), task.details.work or Work()
    arguments = [*(["--stat"] if options["--stat"] else []), *options["<git-diff-argument>"]]
    if not work.commit and work.state != WorkState.UNMERGED and is_merged(worktree):
        complain(f"mw-cli: {called(task)} has no work to show")
        return 0
    try:
        argv = diff_command(worktree, arguments, work.commit if work.commit and is_merged(worktree) else "")
    except WorktreeError as error:
        raise ExitError(f"the work of {called(task)} cannot be shown: {error}", os.EX_NOINPUT) from None
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and git would inherit that.
    return os.execvpe(argv[0], argv, without_git_variables(callers_environment()))
