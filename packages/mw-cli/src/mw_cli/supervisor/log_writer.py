"""Keep a stream in its log, as mac-worker does."""

import contextlib
import os

from mw_records.files import open_log
from mw_records.logs import COMMAND_LOGS, TAIL_BYTES, Log

LOG_CAP_BYTES = 256 * 1024 * 1024
# The pane draws all that a setup or a check prints, so less of that is kept.
OWN_LOG_CAP_BYTES = 1024 * 1024


class LogWriter:
    """A log stops at the cap, and skips what a full disk refuses. The command never notices either.

    With no `folder`, or one that cannot be written to, it keeps the `tail` alone.
    """

    def __init__(self, log: Log, folder: str) -> None:
        self.log = log
        self._cap = LOG_CAP_BYTES if log in COMMAND_LOGS else OWN_LOG_CAP_BYTES
        self.tail = b""
        self._size = 0
        self._missing_bytes = 0
        self._was_cut = False
        self._file: int | None = None
        with contextlib.suppress(OSError):
            self._file = open_log(f"{folder}/{log}") if folder else None

    @property
    def is_cut_short(self) -> bool:
        """Whether the end of the stream is missing from the log."""
        return self._missing_bytes > 0

    def append(self, data: bytes) -> int:
        """Returns how many of these bytes went into the log before its first cut."""
        self.tail = (self.tail + data[-TAIL_BYTES:])[-TAIL_BYTES:]
        room = max(self._cap - self._size, 0)
        written = self._write(data[:room]) if room and self._mark_the_cut() else 0
        unbroken = 0 if self._was_cut else written
        self._missing_bytes += len(data) - written
        self._was_cut |= written < len(data)
        return unbroken

    def close(self) -> None:
        if self._file is not None:
            os.close(self._file)

    def restore_tail(self) -> None:
        """End a log that was cut short with the stream's last lines, though they take it past the cap."""
        if self.is_cut_short:
            tail = self.tail[-self._missing_bytes :]
            self._missing_bytes -= len(tail)
            if self._mark_the_cut():
                self._write(tail)

    def _mark_the_cut(self) -> bool:
        """Say in the log how much is missing, if anything is. Returns whether the log may go on."""
        if not self._missing_bytes:
            return True
        size = self._size
        mark = f"\n[mw-herdr: {self._missing_bytes:,} bytes are missing from the log here]\n".encode()
        if self._write(mark) == len(mark):
            self._missing_bytes = 0
        elif self._file is not None and self._size > size:
            with contextlib.suppress(OSError):
                os.ftruncate(self._file, os.fstat(self._file).st_size - (self._size - size))
                self._size = size
        return not self._missing_bytes

    def _write(self, data: bytes) -> int:
        try:
            written = 0 if self._file is None else os.write(self._file, data)
        except OSError:
            return 0
        self._size += written
        return written
