"""Run a turn while the operator watches: show it, share the terminal with it, and exit as it did."""

import os
import re
from typing import NamedTuple

from mw_agents import COMMAND, agent_named
from mw_herdr_client.program import ExitError
from mw_records import Check, RecordError
from mw_records.logs import Log

from ..locating.refusals import cause_of
from ..running.request import BegunTurn, TurnRequest, begin
from ..running.side_channel import SideChannel
from ..supervisor.ending import Ending
from ..supervisor.phases import run_phases
from ..supervisor.running_turn import RunningTurn
from ..supervisor.signals import Signals
from .display import Display
from .live_logs import LiveLogs
from .terminal_sharing import TerminalSharing

# An agent behind a launcher is looked for among this many of the command's first words.
LAUNCHER_WORDS = 32


class Shown(NamedTuple):
    """How a turn in the foreground went."""

    ending: Ending
    recording_failure: str
    """Why its end is not on record, if it is not."""
    write_error: OSError | None
    """Why its output could not be printed, if it could not."""
    was_cut_short: bool
    """The operator would not wait for the last of its output, or for its row."""

    @property
    def exit_code(self) -> int:
        ending = self.ending
        has_fault = self.write_error is not None or not ending.has_run_command or ending.check == Check.FAILED
        return ending.exit.code or int(has_fault)


class ForegroundTurn:
    """Making one puts the turn on record if it can. Otherwise `recording_failure` says why it could not."""

    def __init__(self, request: TurnRequest, *, raw: bool) -> None:
        _occupy_closed_descriptors()
        self._signals, self._turn = Signals(), begin(request)
        self.recording_failure = self._turn.failure
        if self.recording_failure and self._turn.task.work:
            cause = f"the turn cannot be recorded ({self.recording_failure}), so it was not started"
            raise ExitError(cause, os.EX_CANTCREAT)
        self._watcher = _Watcher(self._turn, raw=raw)

    def run(self) -> Shown:
        turn, watcher, signals = self._turn, self._watcher, self._signals
        ending = run_phases(turn.phases, RunningTurn(turn.recorder, signals, watcher, turn.request.timeout))
        recording_failure = _record_end(turn, ending)

        ended = turn.task.turns[-1]._replace(outcome=ending.stored.outcome, agent=ending.stored.agent)
        watcher.display.finish(ended, interrupted=ending.exit.interrupted)
        watcher.side_channel.report_end(ending.stored.outcome)
        is_patient = watcher.side_channel.await_answers(signals)
        while not watcher.display.is_done(within_seconds=0.1) and is_patient:
            is_patient = not signals.asks_to_stop()
        return Shown(ending, recording_failure, watcher.display.write_error, was_cut_short=not is_patient)

    def pass_on_ctrl_c(self, shown: Shown) -> None:
        """Call this last, because if the command died of Ctrl-C at a terminal, so does this process."""
        self._watcher.pass_on_ctrl_c(shown.ending.exit)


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


def _occupy_closed_descriptors() -> None:
    """A log that was opened as descriptor 1 would get our transcript. The command does not inherit these."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        continue
    os.close(descriptor)
