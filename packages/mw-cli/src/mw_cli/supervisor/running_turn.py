"""What the phases of a turn share: its records, its time, and the running of their commands."""

import contextlib
import os
import time
import traceback
from collections.abc import Callable

from mw_agents import COMMAND
from mw_agents.verdict import Exit, Verdict
from mw_records import OutcomeKind, RecordError
from mw_records.logs import Log
from mw_records.store import TurnRecorder

from .child import Child, JobControl
from .command import Command, why_it_cannot_start
from .ending import Ending
from .log_writer import LogWriter
from .signals import Signals

CRASH = "the supervisor crashed"


class Observer(JobControl):
    """It is told what happens, and must return at once. This one ignores it all."""

    def entered(self, activity: str) -> None:
        """A phase is about to run."""

    def printed(self, log: Log, data: bytes, logged_bytes: int) -> None:
        """A command has printed `data`, of which only the first `logged_bytes` can be read from the log."""

    def is_behind(self) -> bool:
        """Whether it holds so many unlogged bytes that the command has to wait."""
        return False

    def recognised_agent(self) -> None:
        """The stream has shown another agent than the one expected, and the record now says so."""


class RunningTurn:
    """Without a `recorder`, as when the disk is full, nothing is recorded. No failure to write affects it."""

    def __init__(
        self, recorder: TurnRecorder | None, signals: Signals, observer: Observer, seconds_left: float | None
    ) -> None:
        self.recorder, self.signals, self.observer = recorder, signals, observer
        self.seconds_left = seconds_left
        """What remains of `--timeout`. Only commands use it up."""
        self.beginning = Ending(
            verdict=Verdict(OutcomeKind.DONE, agent=recorder.agent if recorder else COMMAND)
        )
        self.log_folder = recorder.folder if recorder else ""
        self._activity = ""

    @property
    def is_out_of_time(self) -> bool:
        return self.seconds_left is not None and self.seconds_left <= 0

    def enter(self, activity: str) -> None:
        if activity != self._activity:
            self._activity = activity
            self.record(lambda recorder: recorder.record_activity(activity))
        self.observer.entered(activity)

    def record(self, change: Callable[[TurnRecorder], object]) -> None:
        """For a write whose loss costs a convenience. Only the loss of the outcome is worth a message."""
        if self.recorder:
            with contextlib.suppress(OSError, RecordError):
                change(self.recorder)

    def note_crash(self, error: Exception) -> str:
        cause = f"{CRASH}: {type(error).__name__}: {error}"
        frames = "".join(traceback.format_tb(error.__traceback__)).rstrip()
        self.note(f"{cause}\n{frames}")
        return cause

    def note(self, fault: str) -> None:
        """Add a line to the supervisor's own log, for whoever looks into a fault of ours."""
        self.record(lambda recorder: recorder.log(f"{fault}\n".encode(errors="replace")))

    def open_log(self, log: Log) -> LogWriter:
        return LogWriter(log, self.log_folder)

    def write(self, writer: LogWriter, data: bytes) -> None:
        self.observer.printed(writer.log, data, writer.append(data))

    def say(self, log: Log, line: str) -> None:
        """Add a line of our own to the transcript."""
        with contextlib.closing(self.open_log(log)) as writer:
            self.write(writer, f"{line}\n".encode(errors="replace"))

    def execute(
        self,
        command: Command,
        on_output: Callable[[Log, bytes], None],
        has_finished: Callable[[], bool] = lambda: False,
    ) -> Exit:
        """Run a command until it ends, is cancelled, or has used up its own time or the turn's."""
        limits = [limit for limit in (command.timeout, self.seconds_left) if limit is not None]
        command = command._replace(timeout=min(limits, default=None))
        job_id = self.recorder.ids.job_id if self.recorder else f"unrecorded-{os.getpid()}"
        began = time.monotonic()
        try:
            child = Child(command, job_id, self.signals, self.observer, self._record_child)
        except OSError as error:
            refusal = why_it_cannot_start(command, error)
            return Exit(refusal.code, launch_error=refusal.cause)
        with child:
            self._record_child(child.pid, child.start_identity)
            self.record(TurnRecorder.reserve_room)
            for log, data in child.output(self.observer.is_behind, has_finished):
                on_output(log, data)
        if self.seconds_left is not None:
            self.seconds_left -= time.monotonic() - began
        return child.exit

    def _record_child(self, pid: int, start_identity: int = 0) -> None:
        self.record(lambda recorder: recorder.record_child(pid, start_identity))
