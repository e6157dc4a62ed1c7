"""Cut bytes into lines, however they arrive, in linear time and bounded memory."""

MAX_LINE_BYTES = 64 * 1024 * 1024


class Lines:
    """Splits on the byte `\\n` alone: agents write U+2028 unescaped. A line over the limit is `None`."""

    def __init__(self) -> None:
        self._pieces: list[bytes] = []
        self._size = 0

    def feed(self, data: bytes) -> list[bytes | None]:
        first, *others = data.split(b"\n")
        self._hold(first)
        if not others:
            return []
        rest = others.pop()
        lines = [self._release(), *others]
        if len(data) > MAX_LINE_BYTES:
            lines = [line if line is None or len(line) <= MAX_LINE_BYTES else None for line in lines]
        self._hold(rest)
        return lines

    def close(self) -> list[bytes | None]:
        """The last line, if no newline ended it."""
        return [self._release()] if self._size else []

    def _hold(self, piece: bytes) -> None:
        self._size += len(piece)
        if self._size > MAX_LINE_BYTES:
            self._pieces.clear()
        else:
            self._pieces.append(piece)

    def _release(self) -> bytes | None:
        pieces, size = self._pieces, self._size
        self._pieces, self._size = [], 0
        return b"".join(pieces) if size <= MAX_LINE_BYTES else None
