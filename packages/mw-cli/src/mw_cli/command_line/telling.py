"""Tell the operator what several commands have in common: a warning, a task's start, and how turns ended."""

import functools
import sys

from mw_agents.verdict import TIMED_OUT_CODE
from mw_herdr_client.program import complain, print_json
from mw_herdr_client.text import printable
from mw_records import Standing, TaskPlace, read_task

from ..locating.naming import called, handle_of
from ..locating.refusals import survivor_note
from ..settings import Settings
from ..viewing.describing import as_json, state_line
from ..viewing.hints import hints, options_to_choose_from
from ..waiting import Waited

_EXIT_CODES = {Standing.DONE: 0, Standing.FAILED: 1, Standing.WAITING: 2}


def say(line: str) -> None:
    """Print a line about work that has to go on, though its reader has had enough, as `head` has."""
    try:
        print(printable(line))
    except BrokenPipeError:
        sys.stdout = None


def warn(text: str) -> None:
    complain(f"mw-cli: {text}")


@functools.cache  # A retry of twenty tasks says it once.
def _warn_of_key(line: str) -> None:
    warn(f"warning: {line}")


def warn_of_unknown_keys(settings: Settings | None) -> None:
    for line in settings.unknown_keys if settings else ():
        _warn_of_key(line)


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
    for note in filter(None, map(survivor_note, waited.ended)):
        warn(note)
    for task in waited.vanished:
        warn(f"the records of {called(task)} were removed or damaged during the wait")
    if waited.overdue:
        warn(f"still running: {' '.join(map(handle_of, waited.overdue))}")
        return TIMED_OUT_CODE
    return _EXIT_CODES[waited.standing]
