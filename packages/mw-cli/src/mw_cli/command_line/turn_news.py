"""Tell the operator that a turn has begun, and how turns ended."""

import contextlib
import sys

from mw_agents.verdict import TIMED_OUT_CODE
from mw_herdr_client.program import complain, print_json
from mw_herdr_client.text import printable
from mw_records import Standing, TaskPlace, read_task
from mw_records.store import record_reported

from ..locating.naming import called, handle_of
from ..locating.refusals import survivor_note
from ..viewing.describing import as_json, state_line
from ..viewing.hints import hints, options_to_choose_from
from ..waiting import Waited, is_unreported
from .telling import warn

_EXIT_CODES = {Standing.DONE: 0, Standing.FAILED: 1, Standing.WAITING: 2}


def tell_started(place: TaskPlace, *, in_json: bool = False) -> None:
    if in_json:
        print_json(as_json(read_task(place)))
    else:
        print(place.task_id[:12])


def tell_waited(waited: Waited, *, in_json: bool = False) -> int:
    """Returns the exit code of `mw-cli wait`."""
    try:
        if in_json:
            print_json({"tasks": list(map(as_json, waited.ended))})
        for task in () if in_json else waited.ended:
            print(printable(f"{handle_of(task)}: {state_line(task)}"))
            for line in [*options_to_choose_from(task), *hints(task)]:
                complain(line)
    except BrokenPipeError:  # The exit code still has to say how the turns ended.
        sys.stdout = None
    if any(task.is_held_in_queue for task in waited.ended):
        complain("Once the account is mended: mw-cli retry --failed --queued")
    for task in filter(is_unreported, waited.ended):
        with contextlib.suppress(OSError):  # It is then reported once more.
            record_reported(task)
    for note in filter(None, map(survivor_note, waited.ended)):
        warn(note)
    for task in waited.vanished:
        warn(f"the records of {called(task)} were removed or damaged during the wait")
    if waited.overdue:
        warn(f"still running: {' '.join(map(handle_of, waited.overdue))}")
        return TIMED_OUT_CODE
    return _EXIT_CODES[waited.standing]
