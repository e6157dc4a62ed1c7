"""What herdr should show for a task, according to its records."""

from typing import NamedTuple

from mw_follow_turn.turn import Task

from .launch import Launch, launch_for
from .rows import Row, row_for


class WantedRow(NamedTuple):
    """The row of a task's newest turn, and how to start the pane that carries it."""

    id12: str
    row: Row
    launch: Launch
    # Without this, the row is shown only if the task still has a pane.
    may_open: bool = True
    elapsed: str = ""
    # This is set once herdr has dropped a report, because only a new pane takes reports again.
    needs_new_pane: bool = False


def wanted_row(task: Task, *, titled: bool, may_open: bool) -> WantedRow:
    turn = task.turns[-1]
    row, launch = row_for(task, turn, titled=titled), launch_for(task, turn, titled=titled)
    return WantedRow(task.place.task_id[:12], row, launch, may_open)
