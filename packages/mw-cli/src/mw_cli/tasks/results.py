"""What a turn's agent said in the end. It is read again from the log, so every turn keeps its own."""

import os
from collections.abc import Iterator

from mw_follow_turn.agents import StreamReader
from mw_follow_turn.logs import Log, LogReader, UnreadableLogError
from mw_follow_turn.turn import Task, Turn, carried_into, job_folder
from mw_herdr_client.program import ExitError

from ..supervisor.exit import Exit
from ..supervisor.verdict import Verdict, judge
from .refusals import called


def reread(task: Task, turn: Turn) -> Verdict:
    """Its message, questions, session and usage hold. For the outcome, go by the record."""
    reader = StreamReader(turn.agent, carried=carried_into(task, turn))
    for data in stdout_of(task, turn):
        reader.feed(data)
    reader.close()
    return judge(Exit(0), reader, b"")


def stdout_of(task: Task, turn: Turn) -> Iterator[bytes]:
    """The log, and then what was kept of the rest if the log was cut."""
    logs = LogReader(job_folder(task.place.root, task.ids(turn)))
    if logs.are_missing():
        raise ExitError(f"the logs of {called(task)}, turn {turn.number}, are missing", os.EX_DATAERR)
    try:
        yield from (data for log, data in logs.new_output() if log is Log.STDOUT)
        if turn.log_truncated and (beyond := logs.past_the_cap()):
            rest, without_a_gap = beyond
            yield rest if without_a_gap else b"\n" + rest
    except UnreadableLogError as error:
        raise ExitError(f"{called(task)}: {error}", os.EX_DATAERR) from None
