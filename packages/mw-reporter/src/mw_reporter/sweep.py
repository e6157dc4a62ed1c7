"""Go over all rows at once, to decide which are over and what the others should show."""

import os
import time
from collections.abc import Collection

from mw_herdr_client import Deadline, Pane
from mw_records import Stage, Task, TaskPlace, find_tasks, read_private, stage_of
from mw_records.row import POOL_NAME, elapsed_text, label_for

from .launch import RowOptions
from .observe import by_id12, readable_task
from .sidebar import Sidebar, locked_sidebar
from .view import View
from .wanted import WantedRow, wanted_row

# A closed task keeps its row at least this long, because from herdr 0.9 the server can call a row `idle`
# though the operator has not looked at it.
SHORTEST_STAY_SECONDS = 10 * 60
LONGEST_STAY_SECONDS = 24 * 60 * 60


class Sweep:
    """Sorts the rows into those that stay and those that are `finished`.

    Make a sweep only while holding the lock. Otherwise a row that another reporter had just opened could look
    as if its task had no records, and be removed.
    """

    def __init__(self, view: View, *, keep_orphans: bool = False) -> None:
        self._view = view
        places, found_every_task = find_tasks()
        self._keep_orphans = keep_orphans or not found_every_task
        self.places = by_id12(places)
        self.finished = [id12 for id12, panes in view.ours.items() if self._is_finished(id12, panes)]

    def wanted(
        self, to_open: Collection[TaskPlace], socket_path: str, options: RowOptions, *, elapsed: bool = False
    ) -> list[WantedRow]:
        """The rows that stay, and one for each task in `to_open` that belongs in this session."""
        opening = {place.task_id[:12] for place in to_open}
        rows = []
        for id12 in [*self._view.ours, *sorted(opening - self._view.ours.keys())]:
            task = None if id12 in self.finished else readable_task(self.places.get(id12))
            if task is None or not task.turns:
                continue
            # A sweep does not know the options of the command that opened a row, but it can see them.
            was_titled = any(
                pane.display_agent not in ("", POOL_NAME) for pane in self._view.ours.get(id12, ())
            )
            own_options = options._replace(titled=options.titled or was_titled)
            # A task that has a pane may still need a new one, if the operator is running a program in it.
            # That happens when they type `mw-reporter sync` there.
            is_due = not task.closed or _awaits_a_look(task)
            row = wanted_row(task, own_options, may_open=is_due and _belongs_to(task, socket_path))
            if elapsed and stage_of(task) is Stage.RUNNING and (began := task.turns[-1].started_at_millis):
                row = row._replace(elapsed=elapsed_text(time.time() - began / 1000))
            rows.append(row)
        return rows

    def _is_finished(self, id12: str, panes: list[Pane]) -> bool:
        if id12 not in self.places:
            # A row without records stays while it is working, since they may be in a root that this command
            # was not told of.
            return not self._keep_orphans and all(pane.agent_status != "working" for pane in panes)
        task = readable_task(self.places[id12])
        if task is None or not task.closed:
            return False
        if not _awaits_a_look(task):
            return True
        return _age(task) >= SHORTEST_STAY_SECONDS and any(self._was_seen(task, pane) for pane in panes)

    def _was_seen(self, task: Task, pane: Pane) -> bool:
        """Whether the operator has looked at the row and left. Looking turns `done` into `idle`."""
        is_last_turn = pane.label == label_for(task.place.task_id, task.turns[-1].number)
        return is_last_turn and pane.agent_status == "idle" and not self._view.tabs[pane.tab_id].focused


def repair_all(socket_path: str, deadline: Deadline, options: RowOptions) -> Sidebar:
    # Reading every record can be slow, so it is done before taking the lock.
    tasks = (readable_task(place) for place in find_tasks()[0] if deadline.left())
    to_open = [task.place for task in tasks if task and _must_have_a_row(task)]
    with locked_sidebar(socket_path, deadline) as sidebar:
        sweep = Sweep(sidebar.view)
        sidebar.reconcile(sweep.wanted(to_open, socket_path, options), sweep.finished)
    return sidebar


def _must_have_a_row(task: Task) -> bool:
    """It is running, or came to wait while herdr was down, so that the operator was never told."""
    stage = stage_of(task)
    return stage is Stage.RUNNING or (stage is Stage.WAITING and task.ours and task.end_was_not_shown)


def _belongs_to(task: Task, socket_path: str) -> bool:
    """A task of ours has its row in the session where it started."""
    own_socket = read_private(task.place).socket if task.ours else ""
    return not own_socket or os.path.realpath(own_socket) == os.path.realpath(socket_path)


def _awaits_a_look(task: Task) -> bool:
    """Whether a closed task closed itself on `done`, within the last day."""
    return task.closes_on_done and stage_of(task) is Stage.DONE and _age(task) < LONGEST_STAY_SECONDS


def _age(task: Task) -> float:
    return time.time() - (task.turns[-1].ended_at_millis or task.updated_at_millis) / 1000
