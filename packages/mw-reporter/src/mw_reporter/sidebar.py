"""The loop behind every command: observe herdr, plan the steps that are missing, and apply them."""

import os
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from mw_herdr_client import Client, Deadline, HerdrError
from mw_records.spool import try_lock

from . import observe
from .apply import Applier, ReportDroppedError
from .pane_contents import PaneInspector
from .plan import Change, plan
from .plan.steps import NEW_PANE, OpenShell
from .view import View
from .wanted import WantedRow

FIRST_PAUSE_SECONDS = 0.005
LONGEST_PAUSE_SECONDS = 0.08


class Sidebar:
    """herdr's rows, for the length of one command.

    It counts the panes that it `opened` and `closed`, and `shown` gives the pane id of each row that it
    has made right, by the task's id12.
    """

    def __init__(self, socket_path: str, deadline: Deadline) -> None:
        self.opened = self.closed = 0
        self.kept_a_shell = False
        self.shown: dict[str, str] = {}
        self._client = Client(socket_path, deadline)
        self._inspector = PaneInspector(self._client, socket_path, deadline)
        self._view: View | None = None
        self._refusals: list[HerdrError] = []

    @property
    def view(self) -> View:
        if self._view is None:
            self._view = observe.take_view(self._client)
        return self._view

    def reconcile(self, wanted: Collection[WantedRow], unwanted: Collection[str] = ()) -> None:
        """Show the wanted rows, and remove those of the `unwanted` id12s.

        A refusal is raised only at the end, so that one pane that vanishes costs no other task its row.
        """
        self.closed += sum(len(self.view.ours.get(id12, ())) for id12 in unwanted)
        self._run_rounds(wanted, unwanted)
        if any(refusal.kind.endswith("_not_found") for refusal in self._refusals):
            # A pane or tab went away after the view was taken, and a new view will show what is left to do.
            self._refusals.clear()
            self._run_rounds(wanted, unwanted)
        if self._refusals:
            raise self._refusals[0]

    def focus(self, pane_id: str) -> None:
        """herdr also brings the pane's tab and workspace into view."""
        self._client.focus_pane(pane_id)

    def _run_rounds(self, wanted: Collection[WantedRow], unwanted: Collection[str]) -> None:
        while wanted or unwanted:
            self._refusals += observe.complete_view(
                self.view, self._client, self._inspector, wanted, unwanted
            )
            changes, postponed = plan(self.view, wanted, unwanted)
            self._view = None
            refused_before = len(self._refusals)
            dropped = [task for change in changes if (task := self._apply(change))]
            if len(self._refusals) - refused_before == len(changes) and not any(c.task for c in changes):
                break  # herdr refused every removal, so another round would go the same way.
            wanted, unwanted = postponed + dropped, ()

    def _apply(self, change: Change) -> WantedRow | None:
        """Returns the task if it has to be planned again, because herdr dropped its report."""
        applier = Applier(self._client)
        try:
            for step in change.steps:
                applier.apply(step)
        except ReportDroppedError:
            return change.task and change.task._replace(needs_new_pane=True)
        except HerdrError as error:
            if not error.answered:
                raise
            self._refusals.append(error)
            return None
        self.kept_a_shell |= any(isinstance(step, OpenShell) for step in change.steps)
        if change.task and change.pane:
            self.opened += change.pane is NEW_PANE
            self.shown[change.task.id12] = applier.current(change.pane).pane_id
        return None


@contextmanager
def locked_sidebar(socket_path: str, deadline: Deadline) -> Iterator[Sidebar]:
    """Read records inside this block, or a slower reporter could overwrite a newer row with an older one.

    The lock is on the socket's folder. That writes nothing, and it is the one place on which reporters
    agree when their `HOME` differs, as a job's does.
    """
    try:
        descriptor = os.open(os.path.dirname(os.path.realpath(socket_path)), os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise HerdrError("refused" if isinstance(error, PermissionError) else "absent") from None
    try:
        pause = FIRST_PAUSE_SECONDS
        while not try_lock(descriptor):
            time.sleep(min(pause, deadline.left()))
            # Dozens of reporters that all asked often would starve the one that holds the lock.
            pause = min(pause * 1.5, LONGEST_PAUSE_SECONDS)
        yield Sidebar(socket_path, deadline)
    finally:
        os.close(descriptor)
