"""Share the terminal with a command that is in a process group of its own."""

import contextlib
import os
import signal
import subprocess
import termios
from typing import Any, BinaryIO


class Foreground:
    """While it is `lent`, Ctrl-C and Ctrl-Z go to the command without passing through us."""

    def __init__(self, group: int) -> None:
        self.lent = False
        self._group = group
        self._witness: subprocess.Popen[bytes] | None = None
        self._modes: list[Any] = []

    def lend_if_alone(self) -> bool:
        """Beside a pager or under a script, which may want the terminal too, the command must ask first."""
        return os.getpgrp() == os.getpid() and os.isatty(0) and os.isatty(1) and self.lend()

    def lend(self) -> bool:
        self._modes = self._modes or (_modes() if _is_ours() else [])
        if not self.lent and _move(os.getpgrp(), self._group):
            self.lent = True
            self._witness = self._witness or _start_witness(self._group)
        return self.lent

    def take_back(self) -> None:
        if self.lent:
            _move(self._group, os.getpgrp())
            self.lent = False

    def close(self, *, killed: bool) -> bool:
        """Returns whether the command was sent a Ctrl-C that we were not."""
        self.take_back()
        if killed and self._modes and _is_ours():  # As a shell does, or echo could stay off.
            with contextlib.suppress(OSError, termios.error), _terminal() as terminal:
                termios.tcsetattr(terminal, termios.TCSANOW, self._modes)
        if not self._witness:
            return False
        self._witness.kill()
        return self._witness.wait() == -signal.SIGINT


def is_under_a_shell() -> bool:
    """Whether we are a job at a terminal, whose shell ends a loop only if we die of Ctrl-C."""
    return _is_ours() and os.getsid(0) != os.getpid()


def _start_witness(group: int) -> subprocess.Popen[bytes] | None:
    """An idle process in the group, which dies of a Ctrl-C even if the command handles it."""
    quiet = subprocess.DEVNULL
    try:
        return subprocess.Popen(
            ["cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=group
        )
    except OSError:
        return None


def _is_ours() -> bool:
    with contextlib.suppress(OSError), _terminal() as terminal:
        return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    return False


def _move(from_group: int, to_group: int) -> bool:
    with contextlib.suppress(OSError), _terminal() as terminal:
        if os.tcgetpgrp(terminal.fileno()) == from_group:
            os.tcsetpgrp(terminal.fileno(), to_group)
            return True
    return False


def _modes() -> list[Any]:
    with contextlib.suppress(OSError, termios.error), _terminal() as terminal:
        return termios.tcgetattr(terminal)
    return []


def _terminal() -> BinaryIO:
    return open("/dev/tty", "rb", buffering=0)
