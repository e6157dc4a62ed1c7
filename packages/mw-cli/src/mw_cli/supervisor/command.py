"""A command to run, and the starting of its process."""

import contextlib
import errno
import fcntl
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from typing import NamedTuple

from mw_herdr_client.program import TOO_MANY_PROCESSES, ExitError, is_refused_fork
from mw_records.logs import Log

# A Node program that exits without waiting loses whatever did not fit into its pipe at once.
PIPE_BYTES = 1024 * 1024
# Each process of a turn that is detached or has a time-out inherits this, and can be found by it after it has
# lost its parent. Any other command's environment is left as it is.
TURN_VARIABLE = "MW_HERDR_TURN"


class Command(NamedTuple):
    argv: list[str]
    environment: dict[str, str]
    folder: str | None = None
    timeout: float | None = None
    stdin: bytes | None = None
    """All of its input. With `None`, it shares the supervisor's stdin."""
    detached: bool = False
    leaves_nothing: bool = False
    """What it leaves running in its process group is ended with it."""
    confine: Callable[[], None] = lambda: None
    """The new process calls this last, before it becomes the command."""


def launch(command: Command, job_id: str, announce: Callable[[int], None]) -> tuple[int, dict[int, Log]]:
    """Start the command in a process group of its own, and return its pid and the pipes of its output.

    The new process calls `announce` with its pid before it becomes the command. It still shares the
    supervisor's lock then, so no reader sees the turn as lost while an agent runs that is not on record.
    """
    pipes = {log: _large_pipe() for log in Log}
    with contextlib.ExitStack() as closing:
        for _, write_end in pipes.values():
            closing.callback(os.close, write_end)
        stdin = None if command.stdin is None else _nameless_file(command.stdin, closing)

        def prepare() -> None:
            announce(os.getpid())
            command.confine()

        def start(argv: list[str]) -> int:
            process = subprocess.Popen(
                argv,
                stdin=stdin,
                stdout=pipes[Log.STDOUT][1],
                stderr=pipes[Log.STDERR][1],
                cwd=command.folder,
                env=command.environment
                | ({TURN_VARIABLE: job_id} if command.detached or command.timeout else {}),
                process_group=0,
                close_fds=False,  # Ours close by themselves. The caller's, as for `<(…)`, are the command's.
                preexec_fn=prepare,
            )
            process.returncode = 0  # We wait for it ourselves, so `subprocess` must not.
            return process.pid

        try:
            pid = start(command.argv)
        except OSError as error:
            if error.errno != errno.ENOEXEC:
                raise
            # A script without a `#!` line is run by the shell, as it would be under `env` or `timeout`.
            pid = start(["/bin/sh", find_program(command) or command.argv[0], *command.argv[1:]])
    return pid, {read_end: log for log, (read_end, _) in pipes.items()}


class CannotStartError(ExitError):
    """Its code is the one that a shell would give."""

    def __init__(self, command: Command, cause: str, code: int) -> None:
        super().__init__(f"{command.argv[0]} {cause}", code)
        self.cause = cause


def refuse_if_not_installed(command: Command) -> None:
    if not find_program(command):
        if "/" in command.argv[0] and os.path.exists(os.path.join(command.folder or "", command.argv[0])):
            raise CannotStartError(command, "is not a program that can be run; check its permissions", 126)
        raise CannotStartError(command, "was not found; install it, or put its folder on PATH", 127)
    if interpreter := _missing_interpreter(command):
        raise CannotStartError(command, f"needs {interpreter}, which was not found; install that", 127)


def why_it_cannot_start(command: Command, error: OSError) -> CannotStartError:
    if is_refused_fork(error):
        return CannotStartError(command, TOO_MANY_PROCESSES, os.EX_TEMPFAIL)
    if command.folder and not os.path.isdir(command.folder):
        return CannotStartError(command, "its folder has gone", 126)
    if isinstance(error, FileNotFoundError):
        interpreter = _missing_interpreter(command)
        return CannotStartError(
            command, f"{interpreter} not found" if interpreter else "command not found", 127
        )
    return CannotStartError(command, str(error.strerror), 126)


def find_program(command: Command) -> str | None:
    """The file that the command would run, if there is one."""
    name = command.argv[0]
    for folder in [""] if "/" in name else os.get_exec_path(command.environment):
        path = os.path.join(command.folder or os.curdir, folder, name)
        if os.path.isfile(path) and os.access(path, os.X_OK):
            return path
    return None


def _missing_interpreter(command: Command) -> str:
    """The program that a script's `#!` line names, directly or through `env`, if that is not installed."""
    with contextlib.suppress(OSError), open(find_program(command) or "", "rb") as script:
        line = os.fsdecode(script.readline(256))
        words = line[2:].split() if line.startswith("#!") and "\0" not in line else []
        needed = words if len(words) == 2 and words[0].endswith("/env") else words[:1]
        return next((word for word in needed if not find_program(command._replace(argv=[word]))), "")
    return ""


def _large_pipe() -> tuple[int, int]:
    read_end, write_end = os.pipe()
    if sys.platform == "linux":  # macOS has no way to enlarge a pipe.
        with contextlib.suppress(OSError):  # The user has reached the system's limit on pipes' memory.
            fcntl.fcntl(write_end, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return read_end, write_end


def _nameless_file(content: bytes, closing: contextlib.ExitStack) -> int:
    """Unlike a pipe, a file gives the command its whole prompt even if the supervisor is killed."""
    file = closing.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
    file.write(content)
    file.seek(0)
    return file.fileno()
