"""What a turn's agent said in the end. It is read again from the log, so every turn keeps its own."""

import os
from collections.abc import Iterator

from mw_agents import AGENTS, StreamReader
from mw_agents.verdict import Exit, Verdict, judge
from mw_herdr_client.program import ExitError
from mw_records import WAITING_KINDS, OutcomeKind, Task, Turn, carried_into, job_folder
from mw_records.logs import Log, LogReader, UnreadableLogError

from .locating.lookup import read_or_refuse
from .locating.naming import called


def reread(task: Task, turn: Turn) -> Verdict:
    """Judge the turn's log again, for its message, questions, session and usage.

    The log does not say how the command exited, so take the outcome from the record and not from here.
    """
    reader = StreamReader(turn.agent, carried=carried_into(task, turn))
    for data in () if reader.is_plain_text else stdout_of(task, turn):
        reader.feed(data)
    reader.close()
    return judge(Exit(0), reader.summary(), we_commit=task.work is not None)


def is_partial(turn: Turn, verdict: Verdict) -> bool:
    """A log that stops in mid-stream, though the turn had an ending, has been cut since it was judged."""
    had_an_ending = turn.state in (OutcomeKind.DONE, *WAITING_KINDS) and turn.agent in AGENTS
    return turn.log_truncated or (
        had_an_ending and (verdict.kind == OutcomeKind.UNKNOWN or verdict.agent != turn.agent)
    )


def stdout_of(task: Task, turn: Turn) -> Iterator[bytes]:
    """The log, and then what was kept of the rest if the log was cut."""
    logs = LogReader(job_folder(task.place.root, task.ids(turn)))
    has_spoken = task.ours and turn.state in (OutcomeKind.DONE, *WAITING_KINDS) and not turn.log_truncated
    if logs.are_missing() or (has_spoken and not logs.has_stdout()):
        read_or_refuse(task.place)  # A `close` may have taken them along with the task.
        raise ExitError(f"the logs of {called(task)}, turn {turn.number}, are missing", os.EX_DATAERR)
    try:
        yield from (data for log, data in logs.new_output() if log is Log.STDOUT)
        if turn.log_truncated and (beyond := logs.past_the_cap()):
            rest, without_a_gap = beyond
            yield rest if without_a_gap else b"\n" + rest
    except UnreadableLogError as error:
        raise ExitError(f"{called(task)}: {error}", os.EX_DATAERR) from None
