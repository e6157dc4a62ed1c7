"""Print a turn while it runs, from a thread, so that a slow reader of our output holds up nothing."""

import contextlib
import errno
import os
import signal
import threading

from mw_follow_turn.follow import Follower
from mw_follow_turn.transcript import Look
from mw_herdr_client.program import write_all
from mw_records import Task, Turn
from mw_records.logs import Log

from .live_logs import LiveLogs


class Display:
    """The transcript of the task's newest turn, or with `raw` the command's own bytes."""

    def __init__(self, task: Task, logs: LiveLogs, *, raw: bool) -> None:
        self.write_error: OSError | None = None
        self._task, self._logs, self._raw = task, logs, raw
        self._open = set(Log)
        self._news = threading.Event()
        self._ended: Turn | None = None
        self._interrupted = False
        self._thread = threading.Thread(target=self._show, daemon=True)

    def start(self) -> None:
        if self._thread.ident is None:
            # A thread inherits this mask, which leaves every signal to the supervisor's.
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
            self._thread.start()
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def wake(self) -> None:
        self._news.set()

    def finish(self, turn: Turn, *, interrupted: bool) -> None:
        """Have it print the rest and the outcome. This does not wait for that."""
        self._interrupted, self._ended = interrupted, turn
        self.start()
        self.wake()

    def is_done(self, within_seconds: float) -> bool:
        self._thread.join(within_seconds)
        return not self._thread.is_alive()

    def _show(self) -> None:
        task = self._task
        follower = None if self._raw else Follower(task, task.turns[-1], Look.of(1), logs=self._logs)
        ended = None
        while ended is None:
            self._news.wait()
            self._news.clear()
            ended = self._ended
            while not self._show_new_output(follower):
                continue
        if follower:
            if self._interrupted and os.isatty(1):
                self._print("\r")  # The outcome then covers the `^C` that the terminal echoed.
            with contextlib.suppress(Exception):
                self._print(follower.ending(ended))

    def _show_new_output(self, follower: Follower | None) -> bool:
        """Returns whether it got to the end. If memory runs out for a line, that line alone is lost."""
        with contextlib.suppress(Exception):
            if follower and Log.STDOUT in self._open:
                for text in follower.new_output():
                    self._print(text)
            else:
                for log, data in self._logs.new_output():
                    self._write(log if self._raw else Log.STDOUT, data)
            return True
        return False

    def _print(self, text: str) -> None:
        self._write(Log.STDOUT, text.encode(errors="replace"))

    def _write(self, log: Log, data: bytes) -> None:
        try:
            if log in self._open:
                write_all(1 if log is Log.STDOUT else 2, data)
        except OSError as error:
            self._open.remove(log)
            if error.errno != errno.EPIPE:  # A reader that has had enough, as `head` has, is no fault.
                self.write_error = error
