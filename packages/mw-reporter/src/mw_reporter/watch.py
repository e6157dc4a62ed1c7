"""Keep the rows true for a helper that calls nothing."""

import time

from mw_herdr_client import Deadline, HerdrError
from mw_herdr_client.program import complain
from mw_records import Stamp, TaskPlace, stamp, task_name

from .launch import RowOptions
from .pings import Pings
from .record_changes import RecordChanges
from .sidebar import locked_sidebar
from .sweep import Sweep

POLL_SECONDS = 0.4
# When no record has changed, herdr is asked this often, to learn what the operator has seen or closed.
LOOK_SECONDS = 2.0
SWEEP_SECONDS = 5.0


class Watcher:
    def __init__(self, socket_path: str, options: RowOptions, *, notify: bool) -> None:
        self._socket_path, self._options = socket_path, options
        self._pings = Pings(socket_path) if notify else None
        self._changes = RecordChanges()
        self._with_rows: set[TaskPlace] = set()
        self._socket: Stamp = None
        self._look_at = 0.0
        self._failure = ""
        self._unreadable: set[TaskPlace] = set()
        self._logged: set[TaskPlace] = set()

    def run(self) -> None:
        while True:
            changed = self._changes.poll(self._with_rows)
            # herdr makes a new socket file when it restarts, which is how we notice a restart.
            socket, self._socket = self._socket, stamp(self._socket_path)
            if changed or socket != self._socket or time.monotonic() >= self._look_at:
                self._sweep()
            ended, self._changes.ended = self._changes.ended, []
            if self._pings:
                self._pings.poll(ended)
            self._log_unreadable()
            time.sleep(POLL_SECONDS)

    def _sweep(self) -> None:
        changes, failure, pause = self._changes, "", LOOK_SECONDS
        try:
            with locked_sidebar(self._socket_path, Deadline(SWEEP_SECONDS)) as sidebar:
                sweep = Sweep(sidebar.view, keep_orphans=changes.a_root_is_away())
                to_open = changes.running | changes.moved_on
                wanted = sweep.wanted(to_open, self._socket_path, self._options, elapsed=True)
                try:
                    sidebar.reconcile(wanted, sweep.finished)
                finally:
                    # A row that was shown is crossed off even if another failed. If it were not, each retry
                    # would reopen it after the operator had closed it.
                    self._with_rows = {sweep.places[id12] for id12 in sidebar.shown}
                    changes.moved_on -= self._with_rows
            changes.moved_on.clear()
        except HerdrError as error:
            failure = error.kind
            # A first failure is tried again at once: herdr may have been half way through starting.
            pause = LOOK_SECONDS if failure == self._failure else 0
        self._look_at = time.monotonic() + pause
        if failure != self._failure:
            complain(f"herdr reporter: unavailable ({failure})" if failure else "herdr reporter: attached")
        self._failure = failure

    def _log_unreadable(self) -> None:
        """A record is logged only if it stays unreadable for two polls, since files appear one by one."""
        reasons = self._changes.unreadable
        lasting, self._unreadable = self._unreadable & reasons.keys(), set(reasons)
        for place in lasting - self._logged:
            complain(f"herdr reporter: skipping {task_name(place.task_id)} ({reasons[place]})")
        self._logged = lasting
