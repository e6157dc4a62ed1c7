"""The phase that every turn has: run its agent or command, log what that prints, and judge it."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from mw_agents import AGENTS, StreamReader, StreamSummary, agent_named
from mw_agents.verdict import Exit, Verdict, judge
from mw_records import WAITING_KINDS, Carried, OutcomeKind, Session, now_millis
from mw_records.files import replace_file
from mw_records.logs import TAIL_LOG, Log
from mw_records.store import TurnRecorder

from .child import LINGER_SECONDS
from .command import Command
from .ending import Ending, own_words
from .phases import Phase
from .running_turn import RunningTurn


@dataclass(frozen=True)
class RunCommand(Phase):
    command: Command
    agent: str
    agent_is_guess: bool
    carried: Carried
    notice: str
    is_in_worktree: bool = False
    activity = ""

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        output = _Output(turn, StreamReader(self.agent, detect=self.agent_is_guess, carried=self.carried))
        if self.notice:
            turn.say(Log.BEFORE, self.notice)
        exit = turn.execute(self.command, output.take, lambda: self._would_linger(output.reader))
        output.close()
        if exit.lingered:
            turn.say(
                Log.AFTER,
                f"The agent had given its result, and was ended after {LINGER_SECONDS:.0f} s of silence.",
            )
        stream = output.reader.summary(output.stderr.tail)
        if fault := stream.reader_fault:
            turn.note(f"an event of {stream.agent} could not be read: {fault}")
        verdict = self._judge(exit, stream, has_printed=bool(output.stdout.tail))
        if verdict.agent in AGENTS:
            turn.record(lambda recorder: _record_session(recorder, verdict))
        if verdict.has_answered and verdict.kind in (OutcomeKind.DONE, *WAITING_KINDS):
            ending = ending._replace(answered_at_millis=now_millis())
        return ending._replace(
            has_run_command=True, exit=exit, verdict=verdict, log_truncated=output.stdout.is_cut_short
        )

    def _would_linger(self, reader: StreamReader) -> bool:
        """A script may have more to do after its agent, and an agent that reads events may get another."""
        program, *arguments = self.command.argv
        reads_events = any(word.startswith("--input-format") for word in arguments)
        return reader.is_finished and agent_named(program, loosely=True) is not None and not reads_events

    def _judge(self, exit: Exit, stream: StreamSummary, *, has_printed: bool) -> Verdict:
        verdict = judge(
            exit, stream, self.command.argv, self.command.stdin or b"", we_commit=self.is_in_worktree
        )
        if exit.code and not has_printed:
            # An agent that failed before it printed anything was not merely run without its events.
            verdict = verdict._replace(agent=stream.agent)
        agent = AGENTS.get(verdict.agent)
        if verdict.kind == OutcomeKind.FAILED and agent and agent.session_is_gone(verdict.reason):
            reason = f"{agent.kind} no longer has this session, so start a new task ({verdict.reason})"
            return verdict._replace(reason=reason, session_id="")
        return verdict


def _record_session(recorder: TurnRecorder, verdict: Verdict) -> None:
    recorder.record_session(
        Session(verdict.session_id, verdict.totals) if verdict.session_id else None,
        questions=own_words(verdict.questions),
        allow_flags=verdict.allow_flags or verdict.way_out_flags,
        grant_flags=verdict.grant_flags,
        denials=verdict.denials,
        **({"account": verdict.account} if verdict.account else {}),
    )


class _Output:
    """Logs the command's two streams, and records what stdout reveals of its agent and its session."""

    def __init__(self, turn: RunningTurn, reader: StreamReader) -> None:
        self._turn, self.reader = turn, reader
        self.stdout, self.stderr = turn.open_log(Log.STDOUT), turn.open_log(Log.STDERR)

    def take(self, log: Log, data: bytes) -> None:
        self._turn.write(self.stdout if log is Log.STDOUT else self.stderr, data)
        if log is Log.STDOUT and not self.reader.is_plain_text:
            self._read(data)

    def close(self) -> None:
        with self._surviving_the_reader():
            self.reader.close()
        self.stderr.restore_tail()
        self.stdout.close()
        self.stderr.close()
        tail = self.stdout.tail
        self._turn.record(lambda recorder: replace_file(f"{recorder.folder}/{TAIL_LOG}", tail, durable=False))

    @contextlib.contextmanager
    def _surviving_the_reader(self) -> Iterator[None]:
        """Even if memory runs out for a line, or the reader has a bug, the command goes on and so must we."""
        try:
            yield
        except MemoryError:
            return
        except Exception as error:
            self._turn.note(f"the output could not be read: {type(error).__name__}")

    def _read(self, data: bytes) -> None:
        turn, reader = self._turn, self.reader
        kind, session_id = reader.kind, reader.session_id
        with self._surviving_the_reader():
            reader.feed(data)
        if reader.kind != kind:
            turn.record(lambda recorder: recorder.record_agent(reader.kind))
            turn.observer.recognised_agent()
        # The session is recorded at once, so that even a turn that is lost can be replied to.
        if reader.session_id != session_id:
            turn.record(lambda recorder: recorder.record_session(Session(reader.session_id, {})))
