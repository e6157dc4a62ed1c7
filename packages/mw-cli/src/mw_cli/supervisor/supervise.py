"""Run a command as a turn: write its logs, follow its stream, and record how it ended."""

import contextlib
from typing import NamedTuple

from mw_agents import AGENTS, StreamReader
from mw_agents.verdict import Exit, Verdict, judge
from mw_records import OutcomeKind, RecordError, Session, TurnEnd
from mw_records.files import replace_file
from mw_records.logs import TAIL_LOG, Log
from mw_records.store import TurnRecorder

from .child import Child, JobControl
from .command import Command
from .log_writer import LogWriter
from .signals import Signals
from .stored_end import own_words, stored_end


class Observer:
    """It is told what happens, and must return at once. This one ignores it all."""

    def started(self) -> None:
        """The command is running, and the logs exist."""

    def printed(self, log: Log, data: bytes, logged_bytes: int) -> None:
        """The command has printed `data`, of which only the first `logged_bytes` can be read from the log."""

    def is_behind(self) -> bool:
        """Whether it holds so many unlogged bytes that the command has to wait."""
        return False

    def recognised_agent(self) -> None:
        """The stream has shown another agent than the one expected, and the record now says so."""


class Supervision(NamedTuple):
    """What a turn is run with. Without a `recorder`, as when the disk is full, nothing is written."""

    recorder: TurnRecorder | None
    reader: StreamReader
    signals: Signals
    observer: Observer
    job_control: JobControl = JobControl()


class Ending(NamedTuple):
    exit: Exit
    verdict: Verdict
    stored: TurnEnd
    recording_error: Exception | None


def supervise(command: Command, supervision: Supervision) -> Ending:
    """Returns when the command has ended and its outcome is on record. No failure to record affects it."""
    return _Supervisor(supervision).run(command)


class _Supervisor:
    def __init__(self, supervision: Supervision) -> None:
        self._recorder, self._reader, self._signals, self._observer, self._job_control = supervision
        folder = self._recorder.folder if self._recorder else None
        self._logs = {log: LogWriter(folder and f"{folder}/{log}") for log in Log}
        self._recorded_agent, self._recorded_session = self._reader.kind, ""

    def run(self, command: Command) -> Ending:
        exit = self._run_command(command)
        with contextlib.suppress(Exception):
            self._reader.close()
        verdict = self._judge(command, exit)
        stored = stored_end(verdict, log_truncated=self._logs[Log.STDOUT].is_cut_short)
        try:
            if self._recorder:
                self._record_end(self._recorder, exit, verdict, stored)
        except (OSError, RecordError) as error:
            return Ending(exit, verdict, stored, error)
        return Ending(exit, verdict, stored, None)

    def _judge(self, command: Command, exit: Exit) -> Verdict:
        verdict = judge(exit, self._reader, self._logs[Log.STDERR].tail, command.argv, command.stdin or b"")
        if exit.code and not self._logs[Log.STDOUT].tail:
            # An agent that failed before it printed anything was not merely run without its events.
            verdict = verdict._replace(agent=self._reader.kind)
        agent = AGENTS.get(verdict.agent)
        if verdict.kind == OutcomeKind.FAILED and agent and agent.session_is_gone(verdict.reason):
            reason = f"{agent.kind} no longer has this session, so start a new task ({verdict.reason})"
            return verdict._replace(reason=reason, session_id="")
        return verdict

    def _run_command(self, command: Command) -> Exit:
        job_id = self._recorder.ids.job_id if self._recorder else "unrecorded"
        try:
            child = Child(command, job_id, self._signals, self._job_control, self._record_child)
        except FileNotFoundError:
            return Exit(127, launch_error="command not found")
        except OSError as error:
            return Exit(126, launch_error=str(error.strerror))
        self._observer.started()
        self._record_identity(child.pid)
        for log, data in child.output(self._observer.is_behind):
            self._observer.printed(log, data, self._logs[log].append(data))
            if log is Log.STDOUT and not self._reader.is_plain_text:
                self._read(data)
        return child.exit

    def _record_child(self, pid: int) -> None:
        if self._recorder:
            with _if_the_disk_allows():
                self._recorder.record_child(pid)

    def _record_identity(self, pid: int) -> None:
        from .processes import start_identity  # psutil is slow to import, so it waits until the command runs.

        if self._recorder:
            with _if_the_disk_allows():
                self._recorder.record_child(pid, start_identity(pid))
                self._recorder.reserve_room()

    def _read(self, data: bytes) -> None:
        # Even if memory runs out for a line, the command goes on, and so must we.
        with contextlib.suppress(Exception):
            self._reader.feed(data)
        if self._reader.kind != self._recorded_agent:
            self._recorded_agent = self._reader.kind
            with _if_the_disk_allows():
                if self._recorder:
                    self._recorder.record_agent(self._reader.kind)
            self._observer.recognised_agent()
        # The session is recorded at once, so that even a turn that is lost can be replied to.
        if self._recorder and self._reader.session_id != self._recorded_session:
            self._recorded_session = self._reader.session_id
            with _if_the_disk_allows():
                self._recorder.record_session(Session(self._recorded_session, {}))

    def _record_end(self, recorder: TurnRecorder, exit: Exit, verdict: Verdict, stored: TurnEnd) -> None:
        self._logs[Log.STDERR].restore_tail()
        with _if_the_disk_allows():
            replace_file(f"{recorder.folder}/{TAIL_LOG}", self._logs[Log.STDOUT].tail, durable=False)
        if verdict.agent in AGENTS:
            session = Session(verdict.session_id, verdict.totals) if verdict.session_id else None
            with _if_the_disk_allows():
                recorder.record_session(session, own_words(verdict.questions), tuple(verdict.allow_flags))
        try:
            recorder.record_end(stored, exit.status)
        finally:
            recorder.release()


def _if_the_disk_allows() -> contextlib.suppress:
    """For a write whose loss costs a convenience. Only the loss of the outcome is worth a message."""
    return contextlib.suppress(OSError, RecordError)
