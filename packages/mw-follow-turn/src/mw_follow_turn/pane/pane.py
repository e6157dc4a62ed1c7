"""Be a pane's process: title it, draw the turn, announce its state, and stay until told to go."""

import os
import signal
import sys
import termios

from ..follow import Follower
from ..siblings import sibling
from ..transcript import Look
from ..transcript.cleaning import clean_line
from ..transcript.look import paint
from ..turn import RecordError, Task, Turn
from .announcements import status_sequence, title_sequence

# A longer transcript is left as the terminal reflows it.
MAX_REDRAW_BYTES = 8 * 1024 * 1024
# Nobody else will report a crash, and many followers may be asking a busy herdr at once.
CRASH_REPORT_ATTEMPTS = 3

_CLEAR_SCREEN_AND_SCROLLBACK = "\x1b[H\x1b[2J\x1b[3J"
_ANNOUNCED_STATES = {"running": "working", "done": "done", "needs_input": "blocked", "blocked": "blocked"}


def write(text: str) -> None:
    if text:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()


class Pane:
    def __init__(self, task: Task, turn: Turn) -> None:
        self._task, self._turn = task, turn
        self._on_terminal = os.isatty(1)
        # The reporter sets this. Only then is the terminal ours alone, to mute and to draw again.
        self._opened_by_reporter = self._on_terminal and "MW_HERDR_PANE" in os.environ
        self._width = 0
        self._can_redraw = self._opened_by_reporter

    def show(self, *, stay: bool) -> None:
        if self._opened_by_reporter:
            _ignore_keys()
        if self._on_terminal:
            write(title_sequence(self._task))
        self._announce()
        announced = self._turn.outcome
        self._draw()
        if self._turn.outcome != announced:
            self._announce()
        if self._turn.state == "lost":
            self._report_crash()
        signal.signal(signal.SIGWINCH, lambda *_: None)
        while stay:
            if self._is_resized():
                self._draw()
            else:
                signal.pause()

    def _draw(self) -> None:
        """Lines are broken to fit, so a new width means starting over."""
        while True:
            if self._width:
                write(_CLEAR_SCREEN_AND_SCROLLBACK)
            look = Look.of(1)
            self._width = look.width
            if self._on_terminal:
                write(self._header(look))
            if self._follow(Follower(self._task, self._turn, look)):
                return

    def _follow(self, follower: Follower) -> bool:
        """Whether it got to the end."""
        try:
            for piece in follower.follow():
                write(piece)
                self._turn = follower.turn
                self._can_redraw &= follower.bytes_read <= MAX_REDRAW_BYTES
                if self._is_resized():
                    return False
        except RecordError as error:
            write(f"\n{error}\n")
            self._can_redraw = False
        return True

    def _header(self, look: Look) -> str:
        where = clean_line(f"turn {self._turn.number} · {self._turn.agent}")
        title = paint(look.bold, clean_line(self._task.title))
        return look.hang("", "", f"{title}  {paint(look.dim, where)}".lstrip()) + "\n"

    def _is_resized(self) -> bool:
        return self._can_redraw and os.get_terminal_size(1).columns != self._width

    def _announce(self) -> None:
        if self._on_terminal:
            write(status_sequence(self._task, self._turn))

    def _report_crash(self) -> None:
        """A supervisor that was killed cannot call the reporter, so we do."""
        socket_path = os.environ.get("HERDR_SOCKET_PATH")
        if "MW_HERDR_PANE" not in os.environ or not socket_path or self._turn.ended_at_millis:
            return
        import subprocess

        options = [f"--socket={socket_path}", *(["--titled"] if os.environ.get("MW_HERDR_TITLED") else [])]
        command = [sibling("mw-reporter"), "terminal", *self._task.ids(self._turn), *options]
        try:
            for _ in range(CRASH_REPORT_ATTEMPTS):
                # In a session of its own, because it may have to replace this very pane.
                done = subprocess.run(command, input=b"", capture_output=True, start_new_session=True)
                if b"unavailable" not in done.stdout:
                    return
        except OSError as error:
            write(f"mw-reporter could not be told: {error.strerror}\n")


def _ignore_keys() -> None:
    """A stray key would litter the transcript, and a Ctrl-C would take the row with it."""
    if os.isatty(0):
        settings = termios.tcgetattr(0)
        settings[0] &= ~termios.IXON
        settings[3] &= ~(termios.ECHO | termios.ISIG)
        termios.tcsetattr(0, termios.TCSANOW, settings)
