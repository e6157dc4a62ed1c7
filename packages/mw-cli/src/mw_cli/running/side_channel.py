"""All that is done for a turn beside running it: its row, its ping, and the wake of an agent."""

import contextlib
import os
import time

from mw_herdr_client.siblings import BACKSTOP_SECONDS, Hook
from mw_records import Outcome, RecordError, read_task
from mw_records.store import locked, record_reporter_answer

from ..closing import expiry
from ..reporting import ping, show_row
from ..supervisor.command import TURN_VARIABLE
from ..supervisor.signals import Signals
from ..wake.background import wake_in_background
from .guardian import Guardian
from .request import BegunTurn


class SideChannel:
    """A turn that could not be recorded gets no row, but still gets its ping. `turn` is a series' newest."""

    def __init__(self, turn: BegunTurn) -> None:
        self.turn = turn
        # If another turn started us, cancelling that must not end the helpers that we share with all tasks.
        os.environ.pop(TURN_VARIABLE, None)
        self._guardian = Guardian(turn.task.place) if turn.recorder else None
        self._hooks: list[Hook] = []
        self._terminal: Hook | None = None

    def show_row(self) -> Hook | None:
        """A task that has not had its first turn has no row."""
        with contextlib.suppress(RecordError):
            if self.turn.recorder and (task := read_task(self.turn.task.place)).turns:
                self._hooks.append(show_row(task))
                return self._hooks[-1]
        return None

    def report_end(self, outcome: Outcome, *, was_taken_out_of_queue: bool = False) -> None:
        turn = self.turn
        turn.queue.dispatch()
        if not was_taken_out_of_queue or turn.task.turns:
            self._terminal = self.show_row()
        if not was_taken_out_of_queue:
            self._hooks.append(ping(turn.task, outcome, turn.socket))
        if self._guardian:
            wake_in_background(turn.task)
            self._guardian.dismiss()
            expiry.tidy_up_if_due()

    def await_answers(self, signals: Signals) -> bool:
        """Returns false if a signal cut the wait short. The hooks then go on without us."""
        give_up_at = time.monotonic() + BACKSTOP_SECONDS
        while any(hook.is_running for hook in self._hooks) and time.monotonic() < give_up_at:
            if signals.is_impatient():
                return False
            signals.wait(give_up_at - time.monotonic())
        for hook in self._hooks:
            answer = hook.answer(within_seconds=0.1)
            if recorder := self.turn.recorder:
                # The turn has ended, so without the lock a `close` could be emptying its folder.
                with contextlib.suppress(OSError, RecordError), locked(recorder.place.folder):
                    if hook is self._terminal:
                        record_reporter_answer(recorder.place, recorder.ids.job_id, answer)
                    if hook.diagnostic:
                        recorder.log(hook.diagnostic)
        return True
