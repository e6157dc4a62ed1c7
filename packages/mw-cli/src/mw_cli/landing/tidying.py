"""Remove the worktrees, branches and rows of tasks whose work is merged."""

import contextlib
import os
from collections.abc import Sequence

from mw_herdr_client.program import ExitError
from mw_records import Task
from mw_records.store import record_work
from mw_worktrees import WorktreeError

from ..closing.removal import remove_worktree
from ..environment import socket_of
from ..locating.lookup import read_or_refuse
from ..reporting import remove_rows
from ..worktrees.saving import save_and_record
from .batch import Batch, Effect, Landed, side_by_side


def tidy(tasks: Sequence[Task], batch: Batch) -> None:
    """The record says `is_tidied` last, so that a merge that was killed is taken up again."""
    due = []
    for task in tasks:
        match batch.results.get(task.place):
            case Landed(Effect.MERGED | Effect.MERGED_EARLIER) as landed if not landed.work.is_tidied:
                due.append((task, landed))
    tidied = side_by_side(lambda each: _without_its_worktree(*each), due)
    rows: dict[str, list[str]] = {}
    for task, _ in due:
        rows.setdefault(socket_of(task.place), []).append(task.place.task_id)
    batch.has_kept_a_shell |= remove_rows(rows)
    for (task, _), landed in zip(due, tidied, strict=True):
        batch.results[task.place] = landed
        with contextlib.suppress(OSError, ExitError, WorktreeError):  # The next merge looks at it once more.
            record_work(task.place, landed.work._replace(is_tidied=not os.path.lexists(landed.worktree.path)))
            if landed.removed and landed.removed.removal.kept_branch:  # It may have been edited meanwhile.
                save_and_record(read_or_refuse(task.place), landed.worktree)


def _without_its_worktree(task: Task, landed: Landed) -> Landed:
    try:
        return landed._replace(effect=Effect.MERGED, removed=remove_worktree(task.place, task))
    except ExitError as error:
        return landed._replace(effect=Effect.MERGED, trouble=error)
