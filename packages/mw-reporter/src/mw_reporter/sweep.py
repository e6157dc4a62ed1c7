"""Go over all rows at once, to decide which are over and what the others should show."""

import time
from collections.abc import Collection

from mw_follow_turn.turn import RecordError, Task, TaskPlace, find_tasks, read_task
from mw_herdr_client import Pane

from .rows import DISPLAY_AGENT, elapsed_text, label_for
from .view import View
from .wanted import WantedRow, wanted_row

UNSEEN_ROW_SECONDS = 24 * 60 * 60


class Sweep:
    """Make one only while holding the lock, or a row that was opened meanwhile would pass for an orphan."""

    def __init__(self, view: View) -> None:
        self._view = view
        places, self._found_every_task = find_tasks()
        self.places = {place.task_id[:12]: place for place in reversed(places)}  # The first root wins.
        self.finished = [id12 for id12, panes in view.ours.items() if self._is_finished(id12, panes)]

    def wanted(
        self, to_open: Collection[TaskPlace], *, titled: bool, elapsed: bool = False
    ) -> list[WantedRow]:
        """The rows that stay, and one for each task in `to_open`."""
        opening = {place.task_id[:12] for place in to_open}
        rows = []
        for id12 in [*self._view.ours, *sorted(opening - self._view.ours.keys())]:
            task = None if id12 in self.finished else self._read(id12)
            if task is None or not task.turns:
                continue
            # A sweep does not know the options of the command that opened a row, but it can see them.
            panes = self._view.ours.get(id12, ())
            was_titled = any(pane.display_agent not in ("", DISPLAY_AGENT) for pane in panes)
            may_open = id12 in opening and (not task.closed or _awaits_a_look(task))
            row = wanted_row(task, titled=titled or was_titled, may_open=may_open)
            if elapsed and task.running and (began := task.turns[-1].started_at_millis):
                row = row._replace(elapsed=elapsed_text(time.time() - began / 1000))
            rows.append(row)
        return rows

    def _is_finished(self, id12: str, panes: list[Pane]) -> bool:
        if id12 not in self.places:
            # A working row may belong to a root that this command was not told of.
            return self._found_every_task and all(pane.agent_status != "working" for pane in panes)
        task = self._read(id12)
        if task is None or not task.closed:
            return False
        return not _awaits_a_look(task) or any(self._was_seen(task, pane) for pane in panes)

    def _was_seen(self, task: Task, pane: Pane) -> bool:
        """herdr turns `done` into `idle` when the operator looks. While they still look, the row stays."""
        is_last_turn = pane.label == label_for(task.place.task_id, task.turns[-1].number)
        return is_last_turn and pane.agent_status == "idle" and not self._view.tabs[pane.tab_id].focused

    def _read(self, id12: str) -> Task | None:
        try:
            return read_task(self.places[id12]) if id12 in self.places else None
        except RecordError:
            return None


def _awaits_a_look(task: Task) -> bool:
    """Whether a closed task closed itself on `done`, within the last day."""
    if not (task.closes_on_done and task.turns and task.turns[-1].state == "done"):
        return False
    ended_at_millis = task.turns[-1].ended_at_millis or task.updated_at_millis
    return time.time() - ended_at_millis / 1000 < UNSEEN_ROW_SECONDS
