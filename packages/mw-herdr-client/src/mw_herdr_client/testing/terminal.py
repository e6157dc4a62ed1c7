"""A real process behind a fake pane."""

import contextlib
import os
import re
import signal
import subprocess
import termios
import threading
from collections.abc import Callable

ROWS, COLUMNS = 40, 80

_SEQUENCE = re.compile(r"\x1b\[[0-?]*[@-~]|\x1b\].*?(?:\x07|\x1b\\)|\r")
# The follower takes its footer back by erasing the last line and moving up.
_ERASED_LAST_LINE = re.compile(r"\r?\n[^\n]*?\r\x1b\[K\x1b\[A")
# It changes the footer by writing over it from the left, and erasing the rest.
_OVERWRITTEN = re.compile(r"^[^\n]*\r(?=[^\r\n]*\x1b\[K)", re.MULTILINE)
_CLEAR_SCREEN = "\x1b[2J"
_TITLE = re.compile(r"\x1b\]0;(.*?)\x07")


class Terminal:
    """Runs `command` on a pseudo-terminal, keeps what it prints, and calls `on_exit` when it ends."""

    def __init__(self, command: list[str], env: dict[str, str], on_exit: Callable[[], None]) -> None:
        screen, device = os.openpty()
        termios.tcsetwinsize(device, (ROWS, COLUMNS))
        try:
            self._process = subprocess.Popen(
                command, stdin=device, stdout=device, stderr=device, env=env, start_new_session=True
            )
        finally:
            os.close(device)
        self._output = bytearray()
        threading.Thread(target=self._read, args=(screen, on_exit), daemon=True).start()

    @property
    def pid(self) -> int:
        return self._process.pid

    @property
    def text(self) -> str:
        shown = self._output.decode(errors="replace").rpartition(_CLEAR_SCREEN)[2]
        return _SEQUENCE.sub("", _OVERWRITTEN.sub("", _ERASED_LAST_LINE.sub("", shown)))

    @property
    def title(self) -> str:
        return "".join(_TITLE.findall(self._output.decode(errors="replace"))[-1:])

    def hang_up(self) -> None:
        self._process.send_signal(signal.SIGHUP)
        try:
            self._process.wait(0.5)
        except subprocess.TimeoutExpired:
            self._process.kill()

    def _read(self, screen: int, on_exit: Callable[[], None]) -> None:
        with contextlib.suppress(OSError):  # Linux reports an error once the other side has closed.
            while data := os.read(screen, 65536):
                self._output += data
        os.close(screen)
        self._process.wait()
        on_exit()
