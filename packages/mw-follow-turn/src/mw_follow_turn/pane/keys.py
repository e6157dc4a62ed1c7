"""Tell a key that the operator means from text that was pasted, or typed into the wrong pane.

A key counts only when it comes alone, with a pause after it. Anything else is stray, and so is whatever
follows until the keyboard has been quiet for a while. Only what the terminal has marked as a paste is kept
of that. This module does no I/O and reads no clock.
"""

import re

REPLY, ATTACH, CANCEL, CLOSE, OPEN, DIFF, MERGE, YES = "r", "a", "c", "x", "o", "d", "m", "y"
# This is what the key for merging means in a task whose work is to be pushed.
PUSH = "m, to push"
# These are confirmed first, and their commands then run without the terminal.
CONFIRMED = (CANCEL, CLOSE, MERGE, PUSH)
PAGED = (OPEN, DIFF)
STRAY, PASTE = "stray", "paste"

PAUSE_SECONDS = 0.3
# Nothing is asked after these two keys, so they have to outlast the gaps of a slow typist as well.
LONG_PAUSE_SECONDS = 0.6
QUIET_AFTER_STRAY_SECONDS = 1.5
# A paste may stall on a slow link, but one whose end never comes must not lock the keys for good.
STALLED_PASTE_SECONDS = 10.0
CHUNK_BYTES = 4096
MAX_PASTE_BYTES = 1024 * 1024

_KEYS = {key.encode(): key for key in (ATTACH, CANCEL, CLOSE, OPEN, DIFF, MERGE, YES)} | {b"y\r": YES}
_PASTE_START, _PASTE_END = b"\x1b[200~", b"\x1b[201~"
# Arrow keys, the mouse wheel and the terminal's own reports are no typing, and are passed over.
_SEQUENCES = re.compile(rb"(?:\x1b(?:\[[0-?]*+[ -/]*+[@-~]|O.))+")


class Keys:
    """`deadline` is when to call `settle`, or `None` if nothing is waiting to be judged.

    `pasted` is the text of the last `PASTE`.
    """

    def __init__(self) -> None:
        self.deadline: float | None = None
        self.is_ignoring = False
        self.pasted = self._burst = b""
        self._is_pasting = False

    @property
    def bytes_to_read(self) -> int:
        """A first key is read alone, so that what follows an `r` stays in the terminal for the prompt."""
        return 1 if self.deadline is None else CHUNK_BYTES

    @property
    def has_paste(self) -> bool:
        return _PASTE_START in self._burst

    def feed(self, data: bytes, now: float) -> str:
        """Take what was just read, and return `REPLY`, `STRAY` or nothing."""
        if self.deadline is None and data == REPLY.encode():
            return REPLY
        burst = self._burst + data
        if (started_at := burst.rfind(_PASTE_START)) != (ended_at := burst.rfind(_PASTE_END)):
            self._is_pasting = started_at > ended_at
            self.is_ignoring = True
        self._burst = burst[-MAX_PASTE_BYTES:]
        if self.is_ignoring or not (burst in _KEYS or burst.startswith(b"\x1b")):
            self.ignore_until_quiet(now)
            return STRAY
        self.deadline = now + (LONG_PAUSE_SECONDS if _KEYS.get(burst) in (ATTACH, YES) else PAUSE_SECONDS)
        return ""

    def settle(self, now: float) -> str:
        """Return the key that has now been followed by its pause, or `PASTE`, `STRAY` or nothing."""
        if self.deadline is None or now < self.deadline:
            return ""
        burst, was_ignoring = self._burst, self.is_ignoring
        self._burst, self.deadline, self.is_ignoring, self._is_pasting = b"", None, False, False
        pastes = (part.rpartition(_PASTE_END)[0] for part in burst.split(_PASTE_START)[1:])
        self.pasted = b"\n".join(paste for paste in pastes if paste.strip())
        if self.pasted:
            return PASTE
        if was_ignoring or _SEQUENCES.fullmatch(burst):
            return ""
        if burst not in _KEYS and burst != b"\x1b":
            self.ignore_until_quiet(now)
        return _KEYS.get(burst, STRAY)

    def ignore_until_quiet(self, now: float) -> None:
        self.is_ignoring = True
        # A program that pastes may press Enter a moment later, and the pause after a paste swallows that.
        pause = LONG_PAUSE_SECONDS if self.has_paste else QUIET_AFTER_STRAY_SECONDS
        self.deadline = now + (STALLED_PASTE_SECONDS if self._is_pasting else pause)
