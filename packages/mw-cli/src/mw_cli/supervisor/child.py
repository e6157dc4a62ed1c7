"""The command's process, in a group of its own, yet behaving at a terminal as if we were not there."""

import contextlib
import os
import select
import signal
import subprocess
import time
from collections.abc import Iterator
from typing import NamedTuple

from ..run.foreground import Foreground, is_under_a_shell

STDOUT, STDERR = 1, 2
# After SIGTERM at a time-out, and after the command has been stopped, until SIGKILL for what is left.
TERM_GRACE_SECONDS = 3.0
GROUP_GRACE_SECONDS = 1.0
# How long a grandchild that holds the pipes may keep us, once the command itself has exited.
DRAIN_SECONDS = 0.1

_FORWARDED = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
_WHOLE_PIPE = 1024 * 1024


class Exit(NamedTuple):
    """`status` is negative for a signal. `interrupted` means that one was sent, whether or not it killed."""

    status: int
    timed_out: bool = False
    interrupted: bool = False
    launch_error: str = ""

    @property
    def code(self) -> int:
        return 124 if self.timed_out else self.status if self.status >= 0 else 128 - self.status


class Child:
    """Everything urgent happens in signal handlers, which run even while we are blocked on our stdout."""

    def __init__(self, command: list[str], timeout: float | None) -> None:
        self.pid = 0
        self._exit: Exit | None = None
        self._timed_out = self._unseen_ctrl_c = False
        self._received: list[int] = []
        self._pipes: dict[int, int] = {}
        self._wakeups, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (*_FORWARDED, signal.SIGTSTP):
            if signal.getsignal(number) != signal.SIG_IGN:  # As under nohup, which the command inherits.
                signal.signal(number, self._forward)
        try:
            self._launch(command)
        except OSError as error:
            code = 127 if isinstance(error, FileNotFoundError) else 126
            self._exit = Exit(code, launch_error="command not found" if code == 127 else str(error.strerror))
            return
        # We go on printing, and must take the terminal back, while the command has the foreground.
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTTOU])
        self._foreground = Foreground(self.pid)
        if self._foreground.lend_if_alone():
            self._signal_group(signal.SIGCONT)  # It may have asked before we could.
        signal.signal(signal.SIGCHLD, self._on_child)
        if timeout:
            signal.signal(signal.SIGALRM, self._time_out)
            signal.setitimer(signal.ITIMER_REAL, timeout, TERM_GRACE_SECONDS)
        for early in list(self._received):
            self._signal_group(early)
        self._on_child()

    def output(self) -> Iterator[tuple[int, bytes]]:
        """Each piece with its stream, `STDOUT` or `STDERR`, until the command has exited."""
        while self._exit is None:
            yield from self._read(None)
        if self.pid and (self._exit.status < 0 or self._exit.timed_out or self._exit.interrupted):
            self._end_group()
        give_up_at = time.monotonic() + DRAIN_SECONDS
        while self._pipes and (seconds := give_up_at - time.monotonic()) > 0:
            yield from self._read(seconds)
        yield from self._read(0)
        for pipe in self._pipes:
            # Closing it would kill a daemon that the command started, at its next write.
            with contextlib.suppress(OSError):
                quiet = subprocess.DEVNULL
                subprocess.Popen(
                    ["cat"], stdin=pipe, stdout=quiet, stderr=quiet, cwd="/", start_new_session=True
                )

    @property
    def exit(self) -> Exit:
        assert self._exit is not None, "read all of the output first"
        return self._exit

    def pass_on_ctrl_c(self) -> None:
        """The script that we are part of gets one that it missed. If the command died of one, so do we."""
        died = self.exit.status == -signal.SIGINT and self.exit.interrupted and is_under_a_shell()
        signal.signal(signal.SIGINT, signal.SIG_DFL if died else signal.SIG_IGN)
        if self._unseen_ctrl_c:
            os.kill(0, signal.SIGINT)
        elif died:
            os.kill(os.getpid(), signal.SIGINT)

    def _launch(self, command: list[str]) -> None:
        self._process = subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            # With these, the agent's own hooks would take over the row of the pane that we run in.
            env={name: value for name, value in os.environ.items() if not name.startswith("HERDR_")},
            process_group=0,
            close_fds=False,  # Ours close by themselves. The caller's, as for `<(…)`, are the command's.
        )
        assert self._process.stdout
        assert self._process.stderr
        self._pipes = {self._process.stdout.fileno(): STDOUT, self._process.stderr.fileno(): STDERR}
        self.pid = self._process.pid

    def _read(self, seconds: float | None) -> Iterator[tuple[int, bytes]]:
        for ready in select.select([*self._pipes, self._wakeups], [], [], seconds)[0]:
            data = os.read(ready, _WHOLE_PIPE)
            if not data:
                del self._pipes[ready]
            elif ready != self._wakeups:
                yield self._pipes[ready], data

    def _forward(self, number: int, _: object) -> None:
        if self._exit is None:
            if number != signal.SIGTSTP:
                self._received.append(number)
            self._signal_group(number)
        elif number != signal.SIGTSTP:
            # Only a reader that has stopped reading can still hold us for long. Let go of it.
            os.dup2(os.open(os.devnull, os.O_WRONLY), STDOUT)

    def _time_out(self, *_: object) -> None:
        if self._exit is None:
            number = signal.SIGKILL if self._timed_out else signal.SIGTERM
            self._timed_out = True
            self._signal_group(number)

    def _on_child(self, *_: object) -> None:
        if self._exit:
            return
        try:
            pid, status = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)
        except ChildProcessError:  # This handler interrupted itself.
            return
        if pid and os.WIFSTOPPED(status):
            self._on_stop(os.WSTOPSIG(status))
        elif pid:
            signal.setitimer(signal.ITIMER_REAL, 0)
            self._process.returncode = code = os.waitstatus_to_exitcode(status)
            saw_ctrl_c = self._foreground.close(killed=code < 0)
            self._unseen_ctrl_c = saw_ctrl_c and signal.SIGINT not in self._received
            self._exit = Exit(code, self._timed_out, bool(self._received) or self._unseen_ctrl_c)

    def _on_stop(self, number: int) -> None:
        if number == signal.SIGSTOP and not self._foreground.lent:
            return  # Whoever stopped it will continue it.
        wants_terminal = number in (signal.SIGTTIN, signal.SIGTTOU)
        if not (wants_terminal and self._foreground.lend()):
            # In a script, another `run` may have the terminal just now, and nobody would continue us.
            if not wants_terminal or os.getpgrp() == os.getpid():
                self._stop_too()
            time.sleep(0.05)  # It is about to ask again, and this must not spin.
            self._foreground.lend_if_alone()
        self._signal_group(signal.SIGCONT)

    def _stop_too(self) -> None:
        """Or the shell would not give its prompt back. Group 0 is the rest of our pipeline."""
        target = 0 if self._foreground.lent else os.getpid()
        self._foreground.take_back()
        handler = signal.signal(signal.SIGTSTP, signal.SIG_DFL)
        os.kill(target, signal.SIGTSTP)
        signal.signal(signal.SIGTSTP, handler)

    def _end_group(self) -> None:
        give_up_at = time.monotonic() + GROUP_GRACE_SECONDS
        self._signal_group(signal.SIGTERM)
        while self._signal_group(0) and time.monotonic() < give_up_at:
            time.sleep(0.02)
        self._signal_group(signal.SIGKILL)

    def _signal_group(self, number: int) -> bool:
        if not self.pid:
            return False
        try:
            os.killpg(self.pid, number)
            if number in _FORWARDED:
                os.killpg(self.pid, signal.SIGCONT)  # A stopped process would only keep it pending.
        except OSError:
            return False
        return True
