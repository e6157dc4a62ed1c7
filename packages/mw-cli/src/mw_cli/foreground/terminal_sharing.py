"""Share the terminal with a command in a process group of its own, so that it behaves as it would alone."""

import contextlib
import os
import signal
import subprocess
import termios
import time
from typing import Any, BinaryIO

from mw_agents.verdict import Exit

from ..supervisor.child import signal_group
from ..supervisor.running_turn import Observer

MODE_CHANGE_SECONDS = 0.005


class TerminalSharing(Observer):
    """While the terminal is lent, Ctrl-C and Ctrl-Z go to the command without passing through us.

    herdr takes the process in a pane's foreground for an agent of its own, and would give it a second row.
    So in a herdr pane, an agent gets the terminal only when it reads from it.
    """

    def __init__(self, *, is_agent: bool) -> None:
        self._in_herdr = "HERDR_PANE_ID" in os.environ
        self._only_on_request = is_agent and self._in_herdr
        self._lent = self._has_read = self._missed_ctrl_c = False
        self._group = 0
        self._witness: subprocess.Popen[bytes] | None = None
        self._modes: list[Any] = []

    def started(self, group: int) -> None:
        self._group = group
        # We go on printing, and must take the terminal back, while the command has the foreground.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
        if self._lend_if_alone():
            # If it read the terminal before we had lent it, the system has stopped it.
            signal_group(group, signal.SIGCONT)

    def recognised_agent(self) -> None:
        self._only_on_request = self._in_herdr
        if self._in_herdr and not self._has_read:
            self._take_back()

    def stopped(self, number: int) -> None:
        if number == signal.SIGSTOP and not self._lent:
            return  # Whoever stopped it will continue it.
        wants_terminal = number in (signal.SIGTTIN, signal.SIGTTOU)
        self._has_read |= number == signal.SIGTTIN
        if not (wants_terminal and self._lend()):
            # In a script, another `run` may have the terminal just now, and nobody would continue us.
            if not wants_terminal or os.getpgrp() == os.getpid():
                self._stop_too()
            time.sleep(0.05)  # It is about to ask again, and this must not spin.
            self._lend_if_alone()
        signal_group(self._group, signal.SIGCONT)
        if self._only_on_request and number == signal.SIGTTOU and not self._has_read:
            # It wants only to set the terminal's modes, as Gemini does. If that takes longer, it asks again.
            time.sleep(MODE_CHANGE_SECONDS)
            self._take_back()

    def ended(self, *, killed: bool, passed_ctrl_c: bool) -> bool:
        self._take_back()
        if killed and self._modes and _is_ours():  # A shell does the same, or echo could stay off.
            with contextlib.suppress(OSError, termios.error), _terminal() as terminal:
                termios.tcsetattr(terminal, termios.TCSANOW, self._modes)
        if self._witness:
            self._witness.kill()
            self._missed_ctrl_c = self._witness.wait() == -signal.SIGINT and not passed_ctrl_c
        return self._missed_ctrl_c

    def pass_on_ctrl_c(self, exit: Exit) -> None:
        """The script that we are part of gets a Ctrl-C that it missed. If the command died of one, so do we.

        A shell ends a loop only when its job dies of the signal, and not when it exits with 130.
        """
        is_a_job = _is_ours() and os.getsid(0) != os.getpid()
        died = exit.status == -signal.SIGINT and exit.interrupted and is_a_job
        signal.signal(signal.SIGINT, signal.SIG_DFL if died else signal.SIG_IGN)
        if self._missed_ctrl_c:
            os.kill(0, signal.SIGINT)
        elif died:
            os.kill(os.getpid(), signal.SIGINT)

    def _lend_if_alone(self) -> bool:
        """Beside a pager or under a script, which may want the terminal too, the command must ask first."""
        is_alone = os.getpgrp() == os.getpid() and os.isatty(0) and os.isatty(1)
        return is_alone and not self._only_on_request and self._lend()

    def _lend(self) -> bool:
        self._modes = self._modes or (_modes() if _is_ours() else [])
        if not self._lent and _move_foreground(os.getpgrp(), self._group):
            self._lent = True
            self._witness = self._witness or _start_witness(self._group)
        return self._lent

    def _take_back(self) -> None:
        if self._lent:
            _move_foreground(self._group, os.getpgrp())
            self._lent = False

    def _stop_too(self) -> None:
        """The shell gives its prompt back only once we have stopped. Group 0 is the rest of our pipeline."""
        target = 0 if self._lent else os.getpid()
        self._take_back()
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.kill(target, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)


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


def _move_foreground(from_group: int, to_group: int) -> bool:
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
