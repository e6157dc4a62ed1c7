"""The git command that shows a task's work."""

import os

from mw_herdr_client.program import ExitError
from mw_records import Task
from mw_worktrees import WorktreeError, diff_command, is_merged

from ..locating.naming import called
from ..worktrees.stored import worktree_or_refuse


def diff_argv(task: Task, arguments: list[str]) -> list[str] | None:
    """For a task that has been merged it shows that commit. It is `None` if there is no work to show."""
    worktree, commit = worktree_or_refuse(task), task.work.commit if task.work else ""
    if not (commit or task.has_unmerged_work) and is_merged(worktree):
        return None
    try:
        return diff_command(worktree, arguments, commit if commit and is_merged(worktree) else "")
    except WorktreeError as error:
        raise ExitError(f"the work of {called(task)} cannot be shown: {error}", os.EX_NOINPUT) from None
