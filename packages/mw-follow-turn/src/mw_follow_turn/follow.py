"""Follow a turn's logs as they grow, until its record says that it has ended."""

import os
import time
from collections.abc import Iterator

from .logs import Log, LogReader
from .transcript import Look, Transcript
from .turn import RecordError, Task, Turn, job_folder, read_task

# An agent that has just written is likely to write again, so the log is polled faster for a while.
BUSY_POLL_SECONDS = 0.02
BUSY_FOR_SECONDS = 3.0
IDLE_POLL_SECONDS = 0.2


class Follower:
    """Yields a turn's transcript piece by piece. `turn` is kept up with the record."""

    def __init__(self, task: Task, turn: Turn, look: Look, *, logs: LogReader | None = None) -> None:
        self.turn = turn
        self._place = task.place
        self._logs = logs or LogReader(job_folder(task.place.root, task.ids(turn)))
        self._transcript = Transcript(turn.agent, look)

    @property
    def bytes_read(self) -> int:
        return sum(self._logs.offsets.values())

    def follow(self) -> Iterator[str]:
        """All of it, to the outcome line. While it waits, it yields an empty piece at each poll."""
        busy_until = check_at = 0.0
        while self.turn.outcome is None:
            before = self.bytes_read
            yield from self._new_output()
            yield ""
            now = time.monotonic()
            if self.bytes_read > before:
                busy_until = now + BUSY_FOR_SECONDS
            time.sleep(BUSY_POLL_SECONDS if now < busy_until else IDLE_POLL_SECONDS)
            if now >= check_at:
                check_at = now + IDLE_POLL_SECONDS
                self._reread()
        yield from self.so_far()

    def so_far(self) -> Iterator[str]:
        """What the logs hold now, and the outcome line if there is one."""
        yield from self._new_output()
        if self.turn.outcome:
            if self.turn.log_truncated:
                yield self._past_the_cap()
            yield self._transcript.close() + self._transcript.outcome(self.turn)

    def _reread(self) -> None:
        try:
            self.turn = read_task(self._place).turn(self.turn.job_id)
        except RecordError:
            # A record that is there may be readable at the next poll.
            if not os.path.isdir(self._place.folder):
                raise RecordError("the task's records were removed") from None

    def _new_output(self) -> Iterator[str]:
        for log, data in self._logs.new_output():
            yield self._transcript.stdout(data) if log is Log.STDOUT else self._transcript.stderr(data)

    def _past_the_cap(self) -> str:
        if (beyond := self._logs.past_the_cap()) is None:
            return ""
        rest, without_a_gap = beyond
        if not without_a_gap:
            self._transcript.reader.drop_partial_line()
        return self._transcript.notice(cut_notice(self._logs.offsets[Log.STDOUT])) + self._transcript.stdout(
            rest
        )


def cut_notice(kept_bytes: int) -> str:
    return f"The log was cut after {kept_bytes:,} bytes. What follows is from the last 64 KiB of the output."
