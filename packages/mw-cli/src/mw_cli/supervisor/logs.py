"""Keep the command's raw output, as mac-worker does."""

import contextlib
import os

from mw_follow_turn.files import open_log, replace_file
from mw_follow_turn.logs import TAIL_BYTES

from .child import STDERR, STDOUT

LOG_CAP_BYTES = 256 * 1024 * 1024


class Logs:
    """A log stops at the cap, or where the disk fills. The command never notices either."""

    def __init__(self, folder: str) -> None:
        self.truncated = False
        self._folder = folder
        self._files = {STDOUT: open_log(f"{folder}/stdout.log"), STDERR: open_log(f"{folder}/stderr.log")}
        self._room = dict.fromkeys(self._files, LOG_CAP_BYTES)
        self._tail = b""

    def append(self, stream: int, data: bytes) -> None:
        written = 0
        with contextlib.suppress(OSError):
            written = os.write(self._files[stream], data[: self._room[stream]])
        self._room[stream] = self._room[stream] - written if written == len(data) else 0
        if stream == STDOUT:
            self.truncated |= written < len(data)
            self._tail = (self._tail + data)[-TAIL_BYTES:]

    def close(self) -> None:
        with contextlib.suppress(OSError):
            replace_file(f"{self._folder}/tail.log", self._tail)
