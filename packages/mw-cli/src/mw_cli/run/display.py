"""What `run` prints while the command runs."""

import contextlib
import os
import select
import sys

from mw_follow_turn.transcript import Look, Transcript
from mw_follow_turn.turn import Turn

from ..supervisor.child import STDERR, STDOUT


class Display:
    """The transcript, or with `raw` the command's own bytes. An output that has closed is let go."""

    def __init__(self, agent: str, *, raw: bool) -> None:
        self._raw = raw
        self._open = {stream for stream, file in ((STDOUT, sys.stdout), (STDERR, sys.stderr)) if file}
        self._transcript = Transcript(agent, Look.of(STDOUT))
        self.events = self._transcript.reader

    def show(self, stream: int, data: bytes) -> None:
        if self._raw:
            self._write(stream, data)
        # Even if memory runs out for a line, the command goes on, and so must we.
        with contextlib.suppress(Exception):
            if not self._raw:
                self._print((self._transcript.stdout if stream == STDOUT else self._transcript.stderr)(data))
            elif stream == STDOUT:
                self.events.feed(data)  # For the outcome.

    def close(self, *, interrupted: bool) -> None:
        if interrupted and os.isatty(STDOUT):
            self._print("\r")  # Over the `^C` that the terminal echoed.
        with contextlib.suppress(Exception):
            self._print(self._transcript.close())

    def show_outcome(self, turn: Turn) -> None:
        self._print(self._transcript.outcome(turn))

    def _print(self, text: str) -> None:
        if not self._raw:
            self._write(STDOUT, text.encode(errors="replace"))

    def _write(self, stream: int, data: bytes) -> None:
        rest = memoryview(data)
        while rest and stream in self._open:
            try:
                rest = rest[os.write(stream, rest) :]
            except BlockingIOError:  # The command may have made the terminal that we share non-blocking.
                select.select([], [stream], [])
            except OSError:
                self._open.remove(stream)
