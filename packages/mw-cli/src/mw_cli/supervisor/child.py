"""The command's process while it runs: its output, the signals meant for it, and its end."""

import contextlib
import math
import os
import select
import signal
import subprocess
import time
from collections.abc import Callable, Iterator

from mw_agents.verdict import Exit
from mw_records.logs import Log

from .command import PIPE_BYTES, Command, launch
from .signals import CANCEL, STOPPING, Signals

# After SIGTERM, the command has this long until SIGKILL, and what outlives the command has the second.
TERM_GRACE_SECONDS = 3.0
LEFTOVER_GRACE_SECONDS = 1.0
# Once the command has exited, a process that it left behind with the pipes may keep us this long.
DRAIN_SECONDS = 0.1
PAUSE_SECONDS = 0.005
# An agent that has given its result, and then stays silent for this long, is never going to exit.
LINGER_SECONDS = 30.0


class JobControl:
    """What a shell would do for the command. This one does nothing, as suits a turn without a terminal."""

    def started(self, group: int) -> None:
        """The command is running."""

    def stopped(self, number: int) -> None:
        """The command was stopped by this signal."""

    def ended(self, *, killed: bool, passed_ctrl_c: bool) -> bool:
        """The command has exited. Returns whether it was sent a Ctrl-C that we were not."""
        return False


class Child:
    """Making one starts the command, or raises `OSError`."""

    def __init__(
        self,
        command: Command,
        job_id: str,
        signals: Signals,
        control: JobControl,
        announce: Callable[[int], None],
    ) -> None:
        self.pid, self._pipes = launch(command, job_id, announce)
        from .processes import TurnProcesses, start_identity  # noqa: PLC0415 (psutil is slow to import)

        self.start_identity = start_identity(self.pid)
        self._command, self._processes = command, TurnProcesses(job_id, self.pid, os.getsid(0))
        self._signals, self._control = signals, control
        self._time_out_at = time.monotonic() + command.timeout if command.timeout is not None else None
        self._kill_at: float | None = None
        self._timed_out = self._cancelled = self._lingered = False
        self._interruptions: set[int] = set()
        self._status: int | None = None

    def __enter__(self) -> None:
        self._control.started(self.pid)

    def __exit__(self, *_: object) -> None:
        """If we have crashed, the command must not go on unseen beside the task's next turn."""
        if self._status is None:
            self._processes.end(LEFTOVER_GRACE_SECONDS)

    def output(
        self, must_pause: Callable[[], bool], has_finished: Callable[[], bool]
    ) -> Iterator[tuple[Log, bytes]]:
        """Each piece that it prints, until it has exited. While `must_pause`, the pipes are left to fill."""
        heard_at = time.monotonic()
        while self._attend():
            now = time.monotonic()
            if must_pause():
                self._signals.wait(PAUSE_SECONDS)
                heard_at = now
            elif now >= heard_at + LINGER_SECONDS and not self._kill_at and has_finished():
                self._lingered = True
                self._begin_ending()
            else:
                due_at = min(self._kill_at or self._time_out_at or math.inf, now + LINGER_SECONDS / 10)
                for piece in self._read(due_at - now):
                    heard_at = time.monotonic()
                    yield piece
        self._end_leftovers()
        give_up_at = time.monotonic() + DRAIN_SECONDS
        while self._pipes and (seconds := give_up_at - time.monotonic()) > 0:
            yield from self._read(seconds)
            if must_pause():
                break
        yield from self._read(0)
        for pipe in self._pipes:
            _discard_later_output(pipe)
            os.close(pipe)

    @property
    def exit(self) -> Exit:
        assert self._status is not None, "read all of the output first"
        return Exit(
            self._status,
            self._timed_out,
            bool(self._interruptions),
            cancelled=self._cancelled,
            lingered=self._lingered,
        )

    def _attend(self) -> bool:
        """Deal with signals and deadlines, and return whether the command is still running."""
        for number in self._signals.take():
            self._on_signal(number)
        now = time.monotonic()
        if self._kill_at and now >= self._kill_at:
            self._kill_at = now + TERM_GRACE_SECONDS
            self._processes.send(signal.SIGKILL)
        pid, status = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)
        if pid and not os.WIFSTOPPED(status):
            self._status = os.waitstatus_to_exitcode(status)
            if self._control.ended(
                killed=self._status < 0, passed_ctrl_c=signal.SIGINT in self._interruptions
            ):
                self._interruptions.add(signal.SIGINT)
            return False
        if pid:
            self._control.stopped(os.WSTOPSIG(status))
        if self._time_out_at and now >= self._time_out_at and not self._kill_at:
            self._timed_out = True
            self._begin_ending()
        return True

    def _on_signal(self, number: int) -> None:
        # Nobody types at a detached turn, so a signal to its supervisor can only mean to stop it.
        if number == CANCEL or (self._command.detached and number in STOPPING):
            if not self._kill_at:
                self._cancelled = True
                self._interruptions.add(number)
                self._begin_ending()
        elif number in STOPPING:
            self._interruptions.add(number)
            signal_group(self.pid, number)
            signal_group(self.pid, signal.SIGCONT)  # A stopped process would only keep it pending.
        elif number == signal.SIGTSTP:
            signal_group(self.pid, number)

    def _begin_ending(self) -> None:
        self._processes.send(signal.SIGTERM)
        self._kill_at = time.monotonic() + TERM_GRACE_SECONDS

    def _end_leftovers(self) -> None:
        """A command that ends of its own accord may leave a daemon. One that was stopped leaves nothing."""
        if self.exit.status < 0 or self._interruptions or self._timed_out or self._lingered:
            self._processes.end(LEFTOVER_GRACE_SECONDS)
        elif self._command.leaves_nothing:
            signal_group(self.pid, signal.SIGKILL)

    def _read(self, seconds: float | None) -> Iterator[tuple[Log, bytes]]:
        for pipe in self._signals.wait(seconds, self._pipes):
            try:
                data = os.read(pipe, PIPE_BYTES)
            except MemoryError:  # A reader is holding a huge line, and little is left to read into.
                data = os.read(pipe, select.PIPE_BUF)
            if data:
                yield self._pipes[pipe], data
            else:
                del self._pipes[pipe]
                os.close(pipe)


def signal_group(group: int, number: int) -> None:
    with contextlib.suppress(OSError):  # It has gone already.
        os.killpg(group, number)


def _discard_later_output(pipe: int) -> None:
    """Closing the pipe would kill a daemon that the command has started, at its next write."""
    with contextlib.suppress(OSError):
        quiet = subprocess.DEVNULL
        subprocess.Popen(["cat"], stdin=pipe, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True)
