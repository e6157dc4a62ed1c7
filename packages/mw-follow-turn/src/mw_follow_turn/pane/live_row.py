"""Keep the second line of this pane's row current while its turn runs."""

import contextlib
import os
import time

from mw_herdr_client import Client, Deadline, HerdrError, next_seq
from mw_records import OutcomeKind, RecordError, Task, Turn, read_private, read_task
from mw_records.row import elapsed_text, row_for

PAUSE_SECONDS = 1.0
# The transcript waits for the request, so a herdr that stalls must not hold it for long.
REQUEST_SECONDS = 0.5
QUIET_SECONDS = 60.0


class LiveRow:
    """Its methods never raise, and they do nothing outside a pane that the reporter opened."""

    def __init__(self, task: Task, turn: Turn) -> None:
        self._task, self._turn = task, turn
        self._pane_id = os.environ.get("HERDR_PANE_ID", "")
        self._socket_path = os.environ.get("HERDR_SOCKET_PATH", "") if "MW_HERDR_PANE" in os.environ else ""
        self._titled = bool(os.environ.get("MW_HERDR_TITLED"))
        self._is_live = bool(self._socket_path and self._pane_id and (task.ours or self._titled))
        self._began = turn.started_at_millis / 1000 or time.time()
        self._shown = ""
        self._next_at = 0.0

    def show(self, activity: str, quiet_seconds: float) -> None:
        """Call this at every poll. `activity` must be our own words, and never text from a log."""
        if not self._is_live or time.monotonic() < self._next_at:
            return
        doing = f"quiet for {elapsed_text(quiet_seconds)}" if quiet_seconds >= QUIET_SECONDS else activity
        status = f"{elapsed_text(time.time() - self._began)} · {doing or 'working'}"
        if status != self._shown:
            with contextlib.suppress(HerdrError, RecordError):
                self._send(status)
                self._shown = status
            self._next_at = time.monotonic() + PAUSE_SECONDS

    def settle(self) -> None:
        """Call this once the turn has ended. A supervisor that was killed cannot report that, so we do."""
        self._is_live = False
        if not self._socket_path or not self._has_crashed():
            return
        from mw_herdr_client.siblings import Hook  # It is slow to import, and only a crash needs it.

        options = ["--titled"] if self._titled else []
        Hook(
            "mw-reporter", "terminal", *self._task.ids(self._turn), *options, socket=self._socket_path
        ).answer()

    def _send(self, status: str) -> None:
        # The `seq` is taken before the record is read. If the turn ends after that, the report of its end
        # has a higher one, and herdr drops ours however late it arrives.
        seq = next_seq()
        task = read_task(self._task.place)
        if task.turn(self._turn.job_id).outcome:
            self._is_live = False
            return
        beside = task.ours and bool(read_private(task.place).beside)
        row = row_for(task, titled=self._titled, beside=beside, status=status)
        # This may overtake the reporter's first report, so it carries all of that. It names no agent,
        # because the stream may have shown another than the one that herdr was told of.
        Client(self._socket_path, Deadline(REQUEST_SECONDS)).report_metadata(
            self._pane_id,
            None,
            title=row.title,
            display_agent=row.display_agent,
            state_labels=row.state_labels,
            tokens=row.tokens,
            seq=seq,
        )

    def _has_crashed(self) -> bool:
        try:
            turn = read_task(self._task.place).turn(self._turn.job_id)
        except RecordError:
            return False
        return turn.state == OutcomeKind.LOST and not turn.ended_at_millis
