"""What herdr should show for a task, and where, according to its records."""

import re
from typing import NamedTuple

from mw_herdr_client import scrub
from mw_records import Attachment, Task, TaskPlace, attachment, read_private, task_name
from mw_records.row import POOL_NAME, Row, as_shown, label_for, row_for

from .launch import Launch, RowOptions, launch_for

# This tells a workspace of ours from the one that herdr names after the same folder.
WORKSPACE_MARK = "↳ "
# This labels a workspace or a shared tab when the records offer no name for it.
UNNAMED = "tasks"
ATTACHED_ELSEWHERE = "attached in another terminal"


class Home(NamedTuple):
    """Where a task's pane goes when it is opened. From then on it stays wherever the operator puts it."""

    workspace_label: str
    tab_label: str
    # Two folders can have the same name, so this says which one the workspace is for. A pool has none.
    folder_id: str = ""
    # Tasks with the same key here share a grid.
    grid: str = ""
    caller_pane_id: str = ""

    def names_tab(self, label: str) -> bool:
        """A grid's further tabs have a number after its label."""
        number = r"( \d+)?" if self.grid else ""
        return bool(re.fullmatch(re.escape(self.tab_label) + number, label))


class WantedRow(NamedTuple):
    """The row of a task's newest turn, and how to start the pane that carries it."""

    id12: str
    row: Row
    home: Home
    launch: Launch
    # Without this, the row is shown only if the task still has a pane.
    may_open: bool = True
    # The agent's own screen is open in this herdr, which gives that a row by itself.
    is_handed_over: bool = False
    elapsed: str = ""
    # This is set once herdr has dropped a report, because only a new pane takes reports again.
    needs_new_pane: bool = False


class Errand(NamedTuple):
    """What a command is to do: show the task at `place`, remove the `unwanted` id12s' rows, or repair all."""

    place: TaskPlace | None = None
    options: RowOptions = RowOptions()
    unwanted: tuple[str, ...] = ()
    is_sync: bool = False


def wanted_row(task: Task, options: RowOptions, *, may_open: bool) -> WantedRow:
    turn, home = task.turns[-1], home_of(task)
    attached = attachment(task.place) if task.ours else Attachment.NONE
    status = ATTACHED_ELSEWHERE if attached is Attachment.ELSEWHERE else ""
    row = row_for(task, titled=options.titled, beside=bool(home.caller_pane_id), status=status)
    launch = launch_for(task, turn, options)
    return WantedRow(task.place.task_id[:12], row, home, launch, may_open, attached is Attachment.IN_HERDR)


def home_of(task: Task) -> Home:
    if not task.ours:
        return Home(POOL_NAME, label_for(task.place.task_id, task.turns[-1].number))
    folder_name, group, title = (
        as_shown(scrub(text)) for text in (task.folder_name, task.group, task.shown_title)
    )
    workspace_label = WORKSPACE_MARK + (folder_name or UNNAMED)
    folder_id = task.place.project_id if folder_name else UNNAMED
    if caller := read_private(task.place).beside:
        return Home(workspace_label, group or UNNAMED, folder_id, f"beside {caller}", caller)
    if group:
        return Home(workspace_label, group, folder_id, f"group {task.group}")
    return Home(workspace_label, title or task_name(task.place.task_id), folder_id)
