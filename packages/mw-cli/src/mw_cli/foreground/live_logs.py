"""A turn's logs as their own supervisor reads them: in the order written, and with nothing missing."""

import contextlib
import os
import threading
from collections import deque
from collections.abc import Iterator

from mw_records.logs import CHUNK_BYTES, COMMAND_LOGS, Log, LogReader

# Only when this much waits in memory, because no log could take it, does the command wait for our reader.
MAX_UNLOGGED_BYTES = 4 * 1024 * 1024


class LiveLogs(LogReader):
    """One thread says what was `added`, and another reads it."""

    def __init__(self, folder: str) -> None:
        super().__init__(folder)
        # The files are opened now, because they may be deleted before a slow reader has had them all.
        self._files: dict[Log, int] = {}
        for log in COMMAND_LOGS if folder else ():
            with contextlib.suppress(OSError):
                self._files[log] = os.open(f"{folder}/{log}", os.O_RDONLY | os.O_CREAT, 0o600)
        self._lock = threading.Lock()
        # A number stands for that many bytes of the log.
        self._waiting: deque[tuple[Log, int | bytes]] = deque()
        self._unlogged_bytes = 0

    @property
    def is_full(self) -> bool:
        return self._unlogged_bytes >= MAX_UNLOGGED_BYTES

    def added(self, log: Log, data: bytes, logged_bytes: int) -> None:
        logged_bytes = logged_bytes if log in self._files else 0
        unlogged = data[logged_bytes:]
        with self._lock:
            if logged_bytes:
                match self._waiting[-1] if self._waiting else None:
                    case (last_log, int(earlier_bytes)) if last_log is log:
                        self._waiting[-1] = (log, earlier_bytes + logged_bytes)
                    case _:
                        self._waiting.append((log, logged_bytes))
            if unlogged:
                self._waiting.append((log, unlogged))
                self._unlogged_bytes += len(unlogged)

    def new_output(self) -> Iterator[tuple[Log, bytes]]:
        while self._waiting:
            with self._lock:
                log, piece = self._waiting.popleft()
                if isinstance(piece, bytes):
                    self._unlogged_bytes -= len(piece)
                elif piece > CHUNK_BYTES:
                    self._waiting.appendleft((log, piece - CHUNK_BYTES))
            if isinstance(piece, int):
                piece = os.pread(self._files[log], min(piece, CHUNK_BYTES), self.offsets[log])
                self.offsets[log] += len(piece)
            yield log, piece

    def are_missing(self) -> bool:
        return False

    def past_the_cap(self) -> None:
        return None
