"""Share the terminal with a command that is in a process group of its own."""

import contextlib
import os
import signal
import subprocess


class Foreground:
    """While it is `lent`, Ctrl-C and Ctrl-Z go to the command without passing through us."""

    def __init__(self, group: int) -> None:
        self.lent = False
        self._group = group
        self._witness: subprocess.Popen[bytes] | None = None

    def lend_if_alone(self) -> bool:
        """Beside a pager or under a script, which may want the terminal too, the command must ask first."""
        return os.getpgrp() == os.getpid() and os.isatty(0) and os.isatty(1) and self.lend()

    def lend(self) -> bool:
        if not self.lent and _move(os.getpgrp(), self._group):
            self.lent = True
            self._witness = self._witness or _start_witness(self._group)
        return self.lent

    def take_back(self) -> None:
        if self.lent:
            _move(self._group, os.getpgrp())
            self.lent = False

    def close(self) -> bool:
        """Returns whether the command was sent a Ctrl-C that we were not."""
        self.take_back()
        if not self._witness:
            return False
        self._witness.kill()
        return self._witness.wait() == -signal.SIGINT


def die_of_ctrl_c(*, with_our_group: bool) -> None:
    """A shell ends a loop or a script only if it sees that. With no shell above us, this does nothing."""
    in_foreground = _move(os.getpgrp(), os.getpgrp())
    if in_foreground and os.getsid(0) != os.getpid():
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        os.kill(0 if with_our_group else os.getpid(), signal.SIGINT)


def _start_witness(group: int) -> subprocess.Popen[bytes] | None:
    """An idle process in the group, which dies of a Ctrl-C even if the command handles it."""
    quiet = subprocess.DEVNULL
    try:
        return subprocess.Popen(
            ["cat"], stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, process_group=group
        )
    except OSError:
        return None


def _move(from_group: int, to_group: int) -> bool:
    with contextlib.suppress(OSError), open("/dev/tty", "rb", buffering=0) as terminal:
        if os.tcgetpgrp(terminal.fileno()) == from_group:
            os.tcsetpgrp(terminal.fileno(), to_group)
            return True
    return False
