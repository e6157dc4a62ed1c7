"""Find and end all the processes of a turn, and never an unrelated one that was given the same pid later."""

import contextlib
import os
import signal
from collections.abc import Collection

import psutil

from mw_herdr_client.polling import polls
from mw_records import Job

from .command import TURN_VARIABLE
from .signals import CANCEL

# On macOS, psutil also raises SystemError for some processes that it may not look at.
_UNSEEN = (psutil.Error, OSError, SystemError)
# A supervisor that was killed just as it started its command has recorded the time, but no identity.
_START_TO_RECORD_SECONDS = 2.0
_LEFT_GRACE_SECONDS = 2.0
_LARGEST_STORED = 2**53


def start_identity(pid: int) -> int:
    """A number that tells the process from any later one with its pid. It is 0 if the process has gone."""
    try:
        # `create_time` shifts whenever the clock is set. The hash is made from the kernel's own start time.
        return hash(psutil.Process(pid)) % _LARGEST_STORED + 1
    except _UNSEEN:
        return 0


class TurnProcesses:
    """A command's group, all that descend from it, and all that carry its turn's id.

    Each one that is found is remembered, because it cannot be traced to the command once its parent has died.
    """

    def __init__(self, job_id: str, group: int, session: int) -> None:
        self._job_id, self._group, self._session = job_id, group, session
        self._known: set[psutil.Process] = set()

    @classmethod
    def left_by(cls, job_id: str, job: Job) -> "TurnProcesses":
        """The processes of a turn whose supervisor crashed. Its pid may have been reused since."""
        with contextlib.suppress(*_UNSEEN, OverflowError):
            if job.child_pid:
                is_the_command = _is_the_command(psutil.Process(job.child_pid), job)
                return cls(job_id, job.child_pid if is_the_command else 0, os.getsid(job.child_pid))
        # The command has exited, but its children may still be in its process group. Members must also be
        # in the recorded session, which rules out a later group that was given the same number.
        return cls(job_id, job.child_pid, job.session_pid)

    @classmethod
    def of(cls, processes: Collection[psutil.Process]) -> "TurnProcesses":
        """Just these, and all that descend from them."""
        found = cls("no turn's", 0, 0)
        found._known = set(processes)
        return found

    def pids(self) -> list[int]:
        self._gather()
        return sorted(process.pid for process in self._known)

    def send(self, number: int) -> bool:
        """Returns whether there was any to send it to."""
        self._gather()
        # A parent goes first, or it could see its tool die and go on to start the next.
        for process in sorted(self._known, key=_birth):
            with contextlib.suppress(*_UNSEEN):  # psutil refuses an id that has been used again.
                process.send_signal(CANCEL if _is_our_program(process) else number)
                process.send_signal(signal.SIGCONT)  # A stopped process would only keep it pending.
        return bool(self._known)

    def end(self, grace_seconds: float) -> bool:
        """Ask them to go, and kill what is left after the grace. Returns whether there were any."""
        if not self.send(signal.SIGTERM):
            return False
        self._await_end(grace_seconds)
        for _ in range(3):  # One may start another just before it dies.
            if self.send(signal.SIGKILL):
                self._await_end(0.2)
        return True

    def _await_end(self, seconds: float) -> None:
        for _ in polls(0.02, within=seconds):
            if not any(map(_is_alive, self._known)):
                return

    def _gather(self) -> None:
        found = list(filter(_is_alive, self._known))
        children: dict[int, list[psutil.Process]] = {}
        for pid in set(psutil.pids()) - {0, os.getpid()}:
            with contextlib.suppress(*_UNSEEN):
                process = psutil.Process(pid)
                children.setdefault(process.ppid(), []).append(process)
                in_group = self._group and (os.getpgid(pid), os.getsid(pid)) == (self._group, self._session)
                if in_group or process.environ().get(TURN_VARIABLE) == self._job_id:
                    found.append(process)
        for process in found:  # The list grows as it is walked, down to the last descendant.
            if not _is_our_program(process):
                found += children.pop(process.pid, ())
        self._known = set(filter(_is_alive, found))


def end_processes_in(folder: str, job_ids: Collection[str] = ()) -> None:
    """Ends what these turns, or without any what some turn, left running in a folder that is about to go.

    A daemon that a turn started but that lives elsewhere may be serving others by now, and is left.
    """
    ours, folder = {os.getpid(), *(each.pid for each in psutil.Process().parents())}, os.path.realpath(folder)
    left = []
    for pid in set(psutil.pids()) - ours:
        with contextlib.suppress(*_UNSEEN):
            process = psutil.Process(pid)
            places = [process.cwd(), *process.cmdline()]
            if any(f"{place}/".startswith(f"{folder}/") for place in places) and not _is_our_program(process):
                job_id = process.environ().get(TURN_VARIABLE)
                left += [process] if job_id and (job_id in job_ids or not job_ids) else []
    if left:
        TurnProcesses.of(left).end(_LEFT_GRACE_SECONDS)


def command_is_alive(job: Job) -> bool:
    """Whether the command itself still runs, whatever it may have left behind."""
    with contextlib.suppress(*_UNSEEN, OverflowError):
        process = psutil.Process(job.child_pid)
        return job.child_pid > 0 and _is_the_command(process, job) and _is_alive(process)
    return False


def _birth(process: psutil.Process) -> tuple[float, int]:
    with contextlib.suppress(*_UNSEEN):
        return process.create_time(), process.pid
    return 0, process.pid


def _is_the_command(process: psutil.Process, job: Job) -> bool:
    if job.child_start_identity:
        return start_identity(process.pid) == job.child_start_identity
    return abs(job.updated_at_millis / 1000 - process.create_time()) < _START_TO_RECORD_SECONDS


def _is_our_program(process: psutil.Process) -> bool:
    """An `mw-cli` that the command started is asked to cancel, so that it can still record its own turn."""
    try:
        return "mw-cli" in map(os.path.basename, process.cmdline()[1:3]) and "python" in process.exe().lower()
    except _UNSEEN:
        return False


def _is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except _UNSEEN:
        return False
