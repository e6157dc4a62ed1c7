"""Run a turn that outlives its caller, under a supervisor of its own."""

import contextlib
import fcntl
import os
import signal

from mw_herdr_client.program import ExitError, print_json
from mw_records import TaskPlace, read_task

from ..supervisor.command import refuse_if_not_installed
from ..supervisor.phases import run_phases
from ..supervisor.running_turn import Observer, RunningTurn
from ..supervisor.signals import STOPPING, Signals
from ..tasks.describing import as_json
from .request import BegunTurn, TurnRequest, begin
from .side_channel import SideChannel


def run_detached(request: TurnRequest) -> TaskPlace:
    """Returns once the turn is on record and its command has started, and raises `ExitError` otherwise.

    The supervisor does all the recording, so killing the caller at any moment leaves nothing half done.
    """
    refuse_if_not_installed(request.command)
    answers, answering = os.pipe()
    # A fork spares a second start of Python. The second fork takes the supervisor out of our family.
    if not (middle := os.fork()):
        try:
            os.setsid()
            if not os.fork():
                _be_supervisor(request, _Caller(answering))
        finally:
            os._exit(0)
    os.close(answering)
    with contextlib.suppress(ChildProcessError):  # It is reaped already if SIGCHLD is ignored.
        os.waitpid(middle, 0)
    with open(answers, "rb") as pipe:
        code, *words = os.fsdecode(pipe.read()).split("\0")
    if not words:
        raise ExitError(
            "the supervisor ended before the command had started; see mw-cli list", os.EX_SOFTWARE
        )
    if int(code):
        raise ExitError(words[0], int(code))
    return TaskPlace(*words)


def tell_started(place: TaskPlace, *, in_json: bool) -> None:
    if in_json:
        print_json(as_json(read_task(place)))
    else:
        print(place.task_id[:12])


class _Caller:
    """The process that waits to hear whether the turn has started. Only the first answer is sent."""

    def __init__(self, pipe: int) -> None:
        self._pipe: int | None = pipe

    def let_go_of_its_descriptors(self) -> None:
        """A caller such as `id=$(mw-cli start …)`, or sshd, waits until every copy of its pipe is closed."""
        assert self._pipe is not None
        self._pipe = fcntl.fcntl(self._pipe, fcntl.F_DUPFD_CLOEXEC, 3)
        for descriptor in set(map(int, os.listdir("/dev/fd"))) - {self._pipe}:
            with contextlib.suppress(OSError):  # The listing's own descriptor is closed already.
                os.close(descriptor)
        for _ in ("stdin", "stdout", "stderr"):
            os.open(os.devnull, os.O_RDWR)

    def answer(self, code: int, *words: str) -> None:
        if self._pipe is not None:
            with contextlib.suppress(OSError), open(self._pipe, "wb") as pipe:  # The caller may have gone.
                pipe.write(os.fsencode("\0".join([str(code), *words])))
            self._pipe = None


class _Watcher(Observer):
    def __init__(self, turn: BegunTurn, caller: _Caller) -> None:
        self._place, self._caller = turn.task.place, caller
        self.side_channel = SideChannel(turn)

    def started(self, group: int) -> None:
        self._caller.answer(0, *self._place)
        self.side_channel.report_start()

    def recognised_agent(self) -> None:
        self.side_channel.report_start()


def _be_supervisor(request: TurnRequest, caller: _Caller) -> None:
    caller.let_go_of_its_descriptors()
    # What the caller ignored or blocked, as a script's background job does Ctrl-C, is not the turn's affair.
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for number in STOPPING:
        signal.signal(number, signal.SIG_DFL)
    signals = Signals()
    try:
        turn = begin(request._replace(command=request.command._replace(detached=True)))
    except ExitError as refusal:
        return caller.answer(refusal.code, str(refusal))
    if turn.failure:
        return caller.answer(
            os.EX_CANTCREAT, f"the turn cannot be recorded ({turn.failure}), so it was not started"
        )
    watcher = _Watcher(turn, caller)
    ending = run_phases(turn.phases, running := RunningTurn(turn.recorder, signals, watcher, request.timeout))
    running.record(lambda recorder: recorder.record_end(ending.stored, ending.exit.status))
    caller.answer(ending.exit.code, f"{request.command.argv[0]}: {ending.exit.launch_error}")
    watcher.side_channel.report_end(ending.stored)
    watcher.side_channel.await_answers(signals)
    return None
