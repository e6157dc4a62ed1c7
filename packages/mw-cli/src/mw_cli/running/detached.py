"""Run a turn that outlives its caller, under a supervisor of its own."""

import contextlib
import fcntl
import os
import signal

from mw_herdr_client.program import TOO_MANY_PROCESSES, ExitError
from mw_records import OutcomeKind

from ..queue.sleeping import WaitInQueue
from ..supervisor.phases import run_phases
from ..supervisor.running_turn import Observer, RunningTurn
from ..supervisor.signals import STOPPING, Signals
from .request import BegunTurn, TurnRequest, begin
from .series import Series
from .side_channel import SideChannel


def run_detached(request: TurnRequest) -> None:
    """Returns once the turn is on record and its first phase is under way, and raises `ExitError` otherwise.

    The supervisor does all the recording, so killing the caller at any moment leaves nothing half done.
    """
    answers, answering = os.pipe()
    # A fork spares a second start of Python. The second fork takes the supervisor out of our family.
    if not (middle := os.fork()):
        try:
            _fork_supervisor(request, _Caller(answering))
        finally:
            os._exit(0)
    os.close(answering)
    with contextlib.suppress(ChildProcessError):  # It is reaped already if SIGCHLD is ignored.
        os.waitpid(middle, 0)
    with open(answers, "rb") as pipe:
        code, _, refusal = os.fsdecode(pipe.read()).partition(" ")
    if not code:
        raise ExitError(
            "the supervisor ended before the command had started; see mw-cli list", os.EX_SOFTWARE
        )
    if int(code):
        raise ExitError(refusal, int(code))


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

    def answer(self, code: int, refusal: str = "") -> None:
        if self._pipe is not None:
            with contextlib.suppress(OSError), open(self._pipe, "wb") as pipe:  # The caller may have gone.
                pipe.write(os.fsencode(f"{code} {refusal}"))
            self._pipe = None


class _Watcher(Observer):
    """The caller waits for a command to start, since that can fail at once, but for no other phase."""

    def __init__(self, side_channel: SideChannel, caller: _Caller) -> None:
        self._side_channel, self._caller = side_channel, caller
        self._activity, self._has_row = "", False

    @property
    def never_left_the_queue(self) -> bool:
        return self._activity == WaitInQueue.activity

    def entered(self, activity: str) -> None:
        self._activity = activity
        if activity:
            self.started(0)

    def started(self, group: int) -> None:
        self._caller.answer(0)
        if not self._has_row:
            self._side_channel.show_row()
        self._has_row = not self.never_left_the_queue

    def recognised_agent(self) -> None:
        self._side_channel.show_row()


def _fork_supervisor(request: TurnRequest, caller: _Caller) -> None:
    os.setsid()
    try:
        pid = os.fork()
    except BlockingIOError:
        return caller.answer(os.EX_TEMPFAIL, TOO_MANY_PROCESSES)
    return None if pid else _be_supervisor(request, caller)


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
    except Exception as error:
        return caller.answer(os.EX_SOFTWARE, f"{type(error).__name__}: {error}")
    if not turn.recorder:
        return caller.answer(
            os.EX_CANTCREAT, f"the turn cannot be recorded ({turn.failure}), so it was not started"
        )
    return _run_series(turn, signals, caller)


def _run_series(turn: BegunTurn, signals: Signals, caller: _Caller) -> None:
    series, side_channel, seconds_left = Series(turn), SideChannel(turn), turn.request.timeout
    while recorder := side_channel.turn.recorder:
        turn, watcher = side_channel.turn, _Watcher(side_channel, caller)
        running = RunningTurn(recorder, signals, watcher, seconds_left)
        try:
            ending = run_phases(turn.phases, running)
            sequel = series.end_turn(turn, recorder, ending)
        except Exception as error:  # The guardian announces it, once we have gone.
            running.note_crash(error)
            raise
        if not sequel:
            break
        side_channel.turn, seconds_left = sequel, running.seconds_left
        if sequel.task.queued_turn:
            sequel.queue.dispatch()
    caller.answer(ending.exit.code, f"{turn.request.command.argv[0]}: {ending.exit.launch_error}")
    was_taken_out = watcher.never_left_the_queue and ending.verdict.kind == OutcomeKind.CANCELLED
    side_channel.report_end(ending.stored.outcome, was_taken_out_of_queue=was_taken_out)
    side_channel.await_answers(signals)
