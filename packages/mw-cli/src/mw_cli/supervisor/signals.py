"""Turn signals into something that a loop can wait for beside its pipes."""

import contextlib
import os
import select
import signal
from collections.abc import Iterable

# `mw-cli cancel` sends this to a supervisor.
CANCEL = signal.SIGUSR1
STOPPING = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)


class Signals:
    """From its making until `close`, it collects the signals that concern a supervisor."""

    def __init__(self) -> None:
        self._received: list[int] = []
        self._wakeups, wake = os.pipe()
        os.set_blocking(self._wakeups, False)
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        # What is ignored, as under nohup, stays ignored for the command to inherit. SIGCHLD cannot be
        # left so, because the system would then throw away the command's exit code.
        heeded = [each for each in (*STOPPING, signal.SIGTSTP) if signal.getsignal(each) != signal.SIG_IGN]
        self._earlier_handlers = {
            number: signal.signal(number, lambda number, _: self._received.append(number))
            for number in (*heeded, CANCEL, signal.SIGCHLD)
        }
        signal.pthread_sigmask(signal.SIG_UNBLOCK, (CANCEL, signal.SIGCHLD))

    def close(self) -> None:
        os.close(signal.set_wakeup_fd(-1))
        os.close(self._wakeups)
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, handler)

    def take(self) -> list[int]:
        """Those that have come since the last call."""
        return [self._received.pop(0) for _ in range(len(self._received))]

    def asks_to_stop(self) -> bool:
        """Whether a cancel, Ctrl-C or the like has come since the last look."""
        return not {CANCEL, *STOPPING}.isdisjoint(self.take())

    def is_impatient(self) -> bool:
        """Whether Ctrl-C or SIGTERM has come since the last look.

        SIGHUP does not count, because a terminal that closes sends it twice.
        """
        return not {signal.SIGINT, signal.SIGTERM}.isdisjoint(self.take())

    def wait(self, seconds: float | None, pipes: Iterable[int] = ()) -> list[int]:
        """Sleep until a signal comes or a pipe can be read, and return the pipes that can."""
        # `select` would fail for a descriptor above 1023, as ours are when we inherit that many.
        waiting = select.poll()
        for descriptor in (self._wakeups, *pipes):
            waiting.register(descriptor, select.POLLIN)
        ready = waiting.poll(None if seconds is None else min(max(seconds, 0), 3600) * 1000)
        with contextlib.suppress(BlockingIOError):
            os.read(self._wakeups, 4096)
        return [descriptor for descriptor, _ in ready if descriptor != self._wakeups]
