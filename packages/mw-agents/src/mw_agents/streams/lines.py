"""Cut bytes into lines, however they arrive, in linear time and bounded memory."""

import io
import re

MAX_LINE_BYTES = 64 * 1024 * 1024
# A progress bar draws itself again after each carriage return, so only the end of its line is ever seen.
_PROGRESS_BYTES = 16 * 1024
_OVERWRITTEN = "…".encode()
_JSON_START = rb'(?:\xef\xbb\xbf)?[ \t\r]{0,16}\[?\{"'


class Lines:
    """Splits on the byte `\\n` alone, since agents write U+2028 unescaped.

    A line may still end in its newline, and one that is too long is `None`.
    """

    def __init__(self) -> None:
        self._held = bytearray()
        self._is_too_long = False

    def feed(self, data: bytes) -> list[bytes | None]:
        # `readlines` finds each line's end several times faster than `split` does.
        pieces = io.BytesIO(data).readlines()
        rest = pieces.pop() if pieces and not data.endswith(b"\n") else b""
        if not pieces:
            self._hold(rest)
            return []
        self._hold(pieces[0][:-1])
        lines = [self._release(), *pieces[1:]]
        if len(data) > MAX_LINE_BYTES:
            lines = [line if line is None or len(line) <= MAX_LINE_BYTES + 1 else None for line in lines]
        self._hold(rest)
        return lines

    def close(self) -> list[bytes | None]:
        """The last line, if no newline ended it."""
        return [self._release()] if self._held or self._is_too_long else []

    def _hold(self, piece: bytes) -> None:
        if self._is_too_long:
            return
        searched = max(len(self._held) - _PROGRESS_BYTES, 0)
        try:
            self._held += piece
        except MemoryError:  # Letting go of the line keeps a supervisor alive, and with it its turn.
            self._held.clear()
            self._is_too_long = True
        if len(self._held) > _PROGRESS_BYTES:
            last_return = self._held.rfind(b"\r", searched, -_PROGRESS_BYTES)
            if last_return > 0 and not re.match(_JSON_START, self._held):
                self._held[:last_return] = _OVERWRITTEN
        if len(self._held) > MAX_LINE_BYTES:
            self._held.clear()
            self._is_too_long = True

    def _release(self) -> bytes | None:
        line = None if self._is_too_long else bytes(self._held)
        self._held.clear()
        self._is_too_long = False
        return line
