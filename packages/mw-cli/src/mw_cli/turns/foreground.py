"""Run a turn while the operator watches: show it, share the terminal with it, and exit as it did."""

import os
import re

from mw_agents import AGENTS, COMMAND, agent_named
from mw_herdr_client.program import ExitError, complain
from mw_records import Check, RecordError, read_task
from mw_records.logs import Log

from ..supervisor.ending import Ending
from ..supervisor.phases import run_phases
from ..supervisor.running_turn import RunningTurn
from ..supervisor.signals import Signals
from ..tasks.hints import how_to_answer
from ..tasks.refusals import cause_of
from .display import Display
from .live_logs import LiveLogs
from .request import BegunTurn, TurnRequest, begin
from .side_channel import SideChannel
from .terminal_sharing import TerminalSharing

# An agent behind a launcher is looked for among this many of the command's first words.
LAUNCHER_WORDS = 32


def run_in_foreground(request: TurnRequest, *, raw: bool) -> int:
    """Returns the exit code, unless the command died of Ctrl-C at a terminal: then so does this process."""
    _occupy_closed_descriptors()
    signals = Signals()
    turn = begin(request)
    if turn.failure and turn.task.details.work:
        raise ExitError(
            f"the turn cannot be recorded ({turn.failure}), so it was not started", os.EX_CANTCREAT
        )
    if turn.failure:
        _say_unrecorded(turn.failure)
    watcher = _Watcher(turn, raw=raw)
    ending = run_phases(turn.phases, RunningTurn(turn.recorder, signals, watcher, request.timeout))
    unrecorded_end = _record_end(turn, ending)

    ended = turn.task.turns[-1]._replace(outcome=ending.stored.outcome, agent=ending.stored.agent)
    watcher.display.finish(ended, interrupted=ending.exit.interrupted)
    watcher.side_channel.report_end(ending.stored.outcome)
    is_patient = watcher.side_channel.await_answers(signals)
    while not watcher.display.is_done(within_seconds=0.1) and is_patient:
        is_patient = not signals.asks_to_stop()
    if unrecorded_end:
        _say_unrecorded(unrecorded_end)
    if is_patient:
        _give_hints(request, turn, ending)
    if error := watcher.display.write_error:
        complain(f"mw-cli: the output could not be written ({error.strerror}); mw-cli logs has it")
    watcher.pass_on_ctrl_c(ending.exit)
    return ending.exit.code or int(
        error is not None or not ending.has_run_command or ending.check == Check.FAILED
    )


class _Watcher(TerminalSharing):
    def __init__(self, turn: BegunTurn, *, raw: bool) -> None:
        super().__init__(is_agent=_looks_like_an_agent(turn.request))
        self._logs = LiveLogs(turn.recorder.folder if turn.recorder else "")
        self.display = Display(turn.task, self._logs, raw=raw)
        self.side_channel = SideChannel(turn)

    def started(self, group: int) -> None:
        super().started(group)
        # The thread starts only now, because the command is started by a fork that runs Python code.
        self.display.start()
        self.side_channel.show_row()

    def printed(self, log: Log, data: bytes, logged_bytes: int) -> None:
        self._logs.added(log, data, logged_bytes)
        self.display.wake()

    def is_behind(self) -> bool:
        return self._logs.is_full

    def recognised_agent(self) -> None:
        super().recognised_agent()
        self.side_channel.show_row()


def _looks_like_an_agent(request: TurnRequest) -> bool:
    """The stream has not told yet, so this goes by names, as in `env codex` or `npx @scope/claude-code`."""
    names = (re.split("[-@]", os.path.basename(word))[0] for word in request.command.argv[:LAUNCHER_WORDS])
    return request.agent != COMMAND or any(map(agent_named, names))


def _record_end(turn: BegunTurn, ending: Ending) -> str:
    """Returns why it could not be recorded, if it could not."""
    try:
        if turn.recorder:
            turn.recorder.record_end(ending.stored, ending.exit.status)
    except (OSError, RecordError) as error:
        return cause_of(error)
    return ""


def _give_hints(request: TurnRequest, turn: BegunTurn, ending: Ending) -> None:
    if ending.exit.launch_error:
        complain(f"mw-cli: {request.command.argv[0]}: {ending.exit.launch_error}")
    elif request.agent != COMMAND and ending.stored.agent == COMMAND:
        flags = AGENTS[request.agent].event_flags
        complain(f"mw-cli: {request.agent} printed no events. For a transcript, add: {flags}")
    try:
        if turn.recorder and (hint := how_to_answer(read_task(turn.task.place))):
            complain(hint)
    except RecordError:
        return  # The task has been closed already.


def _say_unrecorded(cause: str) -> None:
    complain(f"mw-cli: this turn cannot be recorded ({cause}); the command is not affected")


def _occupy_closed_descriptors() -> None:
    """A log that was opened as descriptor 1 would get our transcript. The command does not inherit these."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        continue
    os.close(descriptor)
