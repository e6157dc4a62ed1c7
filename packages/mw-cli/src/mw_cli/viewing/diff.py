"""The git command that shows a task's work."""

import contextlib
import os
from collections.abc import Iterator, Sequence

from mw_herdr_client.program import ExitError
from mw_records import Sides, Task, Turn
from mw_worktrees import Patch, WorktreeError, diff_command, is_merged

from ..locating.naming import called
from ..locating.refusals import still_active
from ..worktrees.stored import worktree_or_refuse


def diff_argv(task: Task, arguments: list[str]) -> list[str] | None:
    """For a task that has been merged it shows that commit. It is `None` if there is no work to show."""
    worktree, commit = worktree_or_refuse(task), task.work.commit if task.work else ""
    if not (commit or task.has_unmerged_work) and is_merged(worktree):
        return None
    with _showing(task):
        return diff_command(
            worktree, arguments, [f"{commit}^", commit] if commit and is_merged(worktree) else ()
        )


def turn_diff_argv(task: Task, turn: Turn, arguments: list[str]) -> list[str] | None:
    worktree_or_refuse(task)
    if not turn.outcome:
        raise still_active(task)
    if not turn.notes.work.fork:
        raise ExitError(f"turn {turn.number} of {called(task)} has no record of its work", os.EX_NOINPUT)
    merged = turn.notes.work_began_after_turn
    earlier = [
        each.notes.work for each in task.turns if merged < each.number < turn.number and each.notes.work.fork
    ]
    return changes_argv(task, earlier[-1] if earlier else Sides(), turn.notes.work, arguments)


def unrecorded_before(task: Task, turn: Turn) -> Turn | None:
    return next(
        (each for each in task.turns if each.number == turn.number - 1 and not each.notes.work.fork), None
    )


def changes_argv(task: Task, earlier: Sides, later: Sides, arguments: Sequence[str] = ()) -> list[str] | None:
    """It shows what the work gained between two states, but not what the target has brought in meanwhile."""
    worktree = worktree_or_refuse(task)
    with _showing(task):
        before = (
            Patch(worktree, *later).on_this_base(Patch(worktree, *earlier)) if earlier.fork else later.fork
        )
        has_changes = Patch(worktree, before, later.tree).changes
        return diff_command(worktree, arguments, [before, later.tree]) if has_changes else None


@contextlib.contextmanager
def _showing(task: Task) -> Iterator[None]:
    try:
        yield
    except WorktreeError as error:
        raise ExitError(f"the work of {called(task)} cannot be shown: {error}", os.EX_NOINPUT) from None
