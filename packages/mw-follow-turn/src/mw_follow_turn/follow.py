"""Follow a turn's logs as they grow, until its record says that it has ended."""

import os
import time
from collections.abc import Iterator

from .transcript import Look, Transcript
from .turn import RecordError, Task, Turn, read_task
from .turn.records import job_folder

CHUNK_BYTES = 64 * 1024
TAIL_BYTES = 64 * 1024
# An agent that has just written is likely to write again, so the log is polled faster for a while.
BUSY_POLL_SECONDS = 0.02
BUSY_FOR_SECONDS = 3.0
IDLE_POLL_SECONDS = 0.2


class Follower:
    """Yields a turn's transcript piece by piece. `turn` is kept up with the record."""

    def __init__(self, task: Task, turn: Turn, look: Look) -> None:
        self.turn = turn
        self._place = task.place
        self._folder = job_folder(task.place.root, task.ids(turn))
        self._transcript = Transcript(turn.agent, look)
        self._offsets = {"stdout.log": 0, "stderr.log": 0}

    @property
    def bytes_read(self) -> int:
        return sum(self._offsets.values())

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
        for name, render in (
            ("stdout.log", self._transcript.stdout),
            ("stderr.log", self._transcript.stderr),
        ):
            # Up to its present size only, so that a flood in one log does not starve the other.
            size = self._size(name)
            while self._offsets[name] < size and (data := self._read(name, self._offsets[name], CHUNK_BYTES)):
                self._offsets[name] += len(data)
                yield render(data)

    def _past_the_cap(self) -> str:
        kept = self._offsets["stdout.log"]
        tail = self._read("tail.log", 0, TAIL_BYTES)
        end_of_log = self._read("stdout.log", max(kept - TAIL_BYTES, 0), TAIL_BYTES)
        overlap_at = end_of_log.find(tail[:256])
        if overlap_at >= 0 and tail.startswith(end_of_log[overlap_at:]):
            rest = tail[len(end_of_log) - overlap_at :]  # The tail reaches back into the log.
        else:
            self._transcript.reader.drop_partial_line()
            rest = tail.partition(b"\n")[2] if len(tail) == TAIL_BYTES or tail[:1] != b"{" else tail
        return self._transcript.notice(cut_notice(kept)) + self._transcript.stdout(rest)

    def _size(self, name: str) -> int:
        try:
            return os.stat(f"{self._folder}/{name}").st_size
        except OSError:
            return 0

    def _read(self, name: str, offset: int, size: int) -> bytes:
        try:
            with open(f"{self._folder}/{name}", "rb", buffering=0) as log:
                return os.pread(log.fileno(), size, offset)
        except OSError:
            return b""


def cut_notice(kept_bytes: int) -> str:
    return f"The log was cut after {kept_bytes:,} bytes. What follows is from the last 64 KiB of the output."
