"""Read a turn's logs as they grow."""

import os
from collections.abc import Iterator
from enum import StrEnum

CHUNK_BYTES = 64 * 1024
# This much of the end of a stream is kept when its log has reached the cap.
TAIL_BYTES = 64 * 1024
TAIL_LOG = "tail.log"


class Log(StrEnum):
    """The first and the last hold what was said before and after the command, and never its own bytes."""

    BEFORE = "before.log"
    STDOUT = "stdout.log"
    STDERR = "stderr.log"
    AFTER = "after.log"


COMMAND_LOGS = (Log.STDOUT, Log.STDERR)


class UnreadableLogError(Exception):
    """A log is there but cannot be read. The message names it and says why."""


class LogReader:
    """`offsets` says how far each log has been read. A log that does not exist yet is empty."""

    def __init__(self, folder: str) -> None:
        self.offsets = dict.fromkeys(Log, 0)
        self._folder = folder

    def are_missing(self) -> bool:
        return not os.path.isdir(self._folder)

    def has_stdout(self) -> bool:
        return os.path.lexists(f"{self._folder}/{Log.STDOUT}")

    def new_output(self) -> Iterator[tuple[Log, bytes]]:
        # Each is read up to its present size only, so that a flood in one does not starve the others. The
        # last is measured first, so that nothing is read from it ahead of what was written before.
        sizes = {log: self.size(log) for log in reversed(Log)}
        for log, size in reversed(sizes.items()):
            while (offset := self.offsets[log]) < size and (
                data := self.read(log, offset, min(size - offset, CHUNK_BYTES))
            ):
                self.offsets[log] += len(data)
                yield log, data

    def past_the_cap(self) -> tuple[bytes, bool] | None:
        """What is known of stdout beyond a log that was cut, and whether it follows without a gap.

        It is `None` if the reader has had every byte in spite of the cut.
        """
        tail = self.read(TAIL_LOG, 0, TAIL_BYTES)
        end_of_log = self.read(Log.STDOUT, max(self.offsets[Log.STDOUT] - TAIL_BYTES, 0), TAIL_BYTES)
        overlap_at = end_of_log.find(tail[:256])
        if overlap_at >= 0 and tail.startswith(end_of_log[overlap_at:]):
            return tail[len(end_of_log) - overlap_at :], True
        starts_in_mid_line = len(tail) == TAIL_BYTES or tail[:1] != b"{"
        return tail.partition(b"\n")[2] if starts_in_mid_line else tail, False

    def size(self, name: str) -> int:
        try:
            return os.stat(f"{self._folder}/{name}").st_size
        except FileNotFoundError:
            return 0
        except OSError as error:
            raise UnreadableLogError(f"{name} cannot be read: {error.strerror}") from None

    def read(self, name: str, offset: int, size: int) -> bytes:
        try:
            with open(f"{self._folder}/{name}", "rb", buffering=0) as log:
                return os.pread(log.fileno(), size, offset)
        except FileNotFoundError:
            return b""
        except OSError as error:
            raise UnreadableLogError(f"{name} cannot be read: {error.strerror}") from None
