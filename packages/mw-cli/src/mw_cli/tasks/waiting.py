"""Wait for turns to end, and say how they did."""

import os
import time

from mw_follow_turn.turn import OutcomeKind, RecordError, Task, read_task, status_path
from mw_herdr_client.program import complain, print_json
from mw_herdr_client.text import printable

from ..supervisor.exit import TIMED_OUT_CODE
from .describing import as_json, in_words
from .hints import how_to_answer
from .refusals import called, handle_of

POLL_SECONDS = 0.15
# A record is read when its file changes. A crash changes no file, so it is also read this often.
CRASH_CHECK_SECONDS = 1.5
WAITS_FOR_OPERATOR_CODE = 2


class Awaited:
    """The turn that was a task's newest when the waiting began. A reply to it does not prolong the wait."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.has_vanished = False
        self._turn_count = max(len(task.turns), 1)  # A pool's task may still be queued.
        self._version: object = None

    @property
    def has_ended(self) -> bool:
        return self.has_vanished or self.task.closed or (bool(self.task.turns) and not self.task.running)

    def look(self, *, for_a_crash: bool) -> None:
        try:
            status = os.stat(status_path(self.task.place))
            version, self._version = self._version, (status.st_ino, status.st_mtime_ns)
            if for_a_crash or version != self._version:
                self.task = read_task(self.task.place)
                del self.task.turns[self._turn_count :]
        except (OSError, RecordError):
            self.has_vanished = True


def await_ends(awaited: list[Awaited], *, first_only: bool = False, timeout: float | None = None) -> bool:
    """Returns false at the time-out."""
    began = crash_check_at = time.monotonic()
    pending = [each for each in awaited if not each.has_ended]
    while pending and not (first_only and len(pending) < len(awaited)):
        left = POLL_SECONDS if timeout is None else began + timeout - time.monotonic()
        if left <= 0:
            return False
        time.sleep(min(left, POLL_SECONDS))
        if for_a_crash := time.monotonic() >= crash_check_at:
            crash_check_at = time.monotonic() + CRASH_CHECK_SECONDS
        for each in pending:
            each.look(for_a_crash=for_a_crash)
        pending = [each for each in pending if not each.has_ended]
    return True


def wait_and_tell(
    tasks: list[Task], *, first_only: bool = False, timeout: float | None = None, in_json: bool = False
) -> int:
    """Returns the exit code of `mw-cli wait`."""
    awaited = list(map(Awaited, tasks))
    in_time = await_ends(awaited, first_only=first_only, timeout=timeout)
    ended = [each.task for each in awaited if each.has_ended and not each.has_vanished]
    vanished = [each.task for each in awaited if each.has_vanished]
    if in_json:
        print_json({"tasks": list(map(as_json, ended))})
    else:
        _print_lines(ended)
    for task in vanished:
        complain(f"mw-cli: the records of {called(task)} were removed or damaged during the wait")
    if not in_time:
        running = [handle_of(each.task) for each in awaited if not each.has_ended]
        complain(f"mw-cli: still running: {' '.join(running)}")
        return TIMED_OUT_CODE
    not_done = [task for task in ended if task.state != OutcomeKind.DONE]
    if vanished or not all(task.waits_for_operator for task in not_done):
        return 1
    return WAITS_FOR_OPERATOR_CODE if not_done else 0


def _print_lines(tasks: list[Task]) -> None:
    for task in tasks:
        outcome = task.turns[-1].outcome if task.turns else None
        detail = f" — {outcome.detail}" if outcome and outcome.detail else ""
        print(printable(f"{handle_of(task)}: {in_words(task.state)}{detail}"))
    for hint in filter(None, map(how_to_answer, tasks)):
        complain(hint)
