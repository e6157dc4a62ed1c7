"""All that is done for a turn beside running it: its row, its ping, and the wake of an agent."""

import contextlib
import os
import time

from mw_herdr_client.siblings import BACKSTOP_SECONDS, Hook
from mw_records import RecordError, TurnEnd
from mw_records.store import record_reporter_answer

from ..reporting import ping
from ..supervisor.command import TURN_VARIABLE
from ..supervisor.signals import Signals
from ..tasks import expiry
from ..wake.background import wake_in_background
from .guardian import Guardian
from .request import BegunTurn


class SideChannel:
    """A turn that could not be recorded gets no row, but still gets its ping."""

    def __init__(self, turn: BegunTurn) -> None:
        self._task, self._recorder, self._socket = turn.task, turn.recorder, turn.socket
        # If another turn started us, cancelling that must not end the helpers that we share with all tasks.
        os.environ.pop(TURN_VARIABLE, None)
        self._guardian = Guardian(turn.task.place) if turn.recorder else None
        self._hooks: list[Hook] = []
        self._terminal: Hook | None = None

    def report_start(self) -> None:
        self._report("start")

    def report_end(self, end: TurnEnd) -> None:
        task = self._task
        self._terminal = self._report("terminal")
        self._hooks.append(ping(task, end.outcome, self._socket))
        if self._guardian:
            wake_in_background(task)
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
            if self._recorder:
                with contextlib.suppress(OSError, RecordError):
                    if hook is self._terminal:
                        record_reporter_answer(self._task.place, self._recorder.ids.job_id, answer)
                    if hook.diagnostic:
                        self._recorder.log(hook.diagnostic)
        return True

    def _report(self, command: str) -> Hook | None:
        if not self._recorder:
            return None
        self._hooks.append(
            Hook("mw-reporter", command, *self._recorder.ids, root=self._task.place.root, socket=self._socket)
        )
        return self._hooks[-1]
