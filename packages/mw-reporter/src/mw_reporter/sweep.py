"""Go over all rows at once: remove those that are over, and repair the rest."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from mw_follow_turn.turn import RecordError, Task, TaskPlace, read_task
from mw_herdr_client import HerdrError, Pane

from .rows import DISPLAY_AGENT, elapsed_text, label_for
from .sidebar import Sidebar

UNSEEN_ROW_SECONDS = 24 * 60 * 60


class Sweep:
    """`complete` says that `places` holds every task there is, so that a row without one is an orphan."""

    def __init__(self, sidebar: Sidebar, places: list[TaskPlace], *, complete: bool) -> None:
        self._sidebar, self._complete = sidebar, complete
        self._places = {place.task_id[:12]: place for place in reversed(places)}  # The first root wins.
        self._refusals: list[HerdrError] = []
        self.repaired: set[TaskPlace] = set()

    def collect_garbage(self) -> None:
        self._remove_finished()
        self._raise_refusal()

    def repair(self, to_open: Collection[TaskPlace], *, titled: bool, elapsed: bool = False) -> None:
        """Also mend each row that stays, and give one to each task in `to_open`."""
        staying = self._remove_finished()
        wanted = {place.task_id[:12] for place in to_open}
        for id12 in [*staying, *sorted(wanted - staying.keys())]:
            task = self._read(id12)
            if task is None or not task.turns:
                continue
            # A sweep does not know the options of the command that opened a row, but can see them.
            was_titled = any(pane.display_agent not in ("", DISPLAY_AGENT) for pane in staying.get(id12, ()))
            may_open = id12 in wanted and (not task.closed or _awaits_a_look(task))
            with self._despite_refusal():
                pane = self._sidebar.show(task, titled=titled or was_titled, may_open=may_open)
                self.repaired.add(task.place)
                if elapsed and pane and task.running and (began := task.turns[-1].started_at_millis):
                    self._sidebar.show_elapsed(pane, elapsed_text(time.time() - began / 1000))
        self._raise_refusal()

    def _remove_finished(self) -> dict[str, list[Pane]]:
        """Returns the panes that stay."""
        staying = {}
        for id12, panes in self._sidebar.tabs.ours().items():
            with self._despite_refusal():
                if self._is_finished(id12, panes):
                    self._sidebar.remove(panes)
                else:
                    staying[id12] = panes
        return staying

    def _is_finished(self, id12: str, panes: list[Pane]) -> bool:
        if id12 not in self._places:
            # A working row may belong to a root that this command was not told of.
            return self._complete and all(pane.agent_status != "working" for pane in panes)
        task = self._read(id12)
        if task is None or not task.closed:
            return False
        return not _awaits_a_look(task) or any(self._was_seen(task, pane) for pane in panes)

    def _was_seen(self, task: Task, pane: Pane) -> bool:
        """herdr turns `done` into `idle` when the operator looks. While they still look, the row stays."""
        is_last_turn = pane.label == label_for(task.place.task_id, task.turns[-1].number)
        return is_last_turn and pane.agent_status == "idle" and not self._sidebar.tabs.tab_of(pane).focused

    def _read(self, id12: str) -> Task | None:
        try:
            return read_task(self._places[id12]) if id12 in self._places else None
        except RecordError:
            return None

    @contextmanager
    def _despite_refusal(self) -> Iterator[None]:
        """One pane that vanishes under us must not cost the other tasks their rows."""
        try:
            yield
        except HerdrError as error:
            if not error.answered:
                raise
            self._refusals.append(error)

    def _raise_refusal(self) -> None:
        if self._refusals:
            raise self._refusals[0]


def _awaits_a_look(task: Task) -> bool:
    """Whether a closed task closed itself on `done`, within the last day."""
    if not (task.closes_on_done and task.turns and task.turns[-1].state == "done"):
        return False
    ended_at_millis = task.turns[-1].ended_at_millis or task.updated_at_millis
    return time.time() - ended_at_millis / 1000 < UNSEEN_ROW_SECONDS
