"""Wait for turns to end, and say how they did."""

import sys

from mw_agents.verdict import TIMED_OUT_CODE
from mw_herdr_client.polling import polls
from mw_herdr_client.program import complain, print_json
from mw_herdr_client.text import printable
from mw_records import OutcomeKind, Question, RecordError, Task, TaskWatch

from .describing import as_json, in_words
from .hints import how_to_answer, options_to_choose_from
from .refusals import called, handle_of, survivor_note

POLL_SECONDS = 0.15
WAITS_FOR_OPERATOR_CODE = 2


class Awaited:
    """The turn that was a task's newest when the waiting began. A reply to it does not prolong the wait."""

    def __init__(self, task: Task) -> None:
        self.task = task
        self.has_vanished = False
        self._turn_count = max(len(task.turns), 1)  # A pool's task may still be queued.
        self._watch = TaskWatch(task.place)

    @property
    def has_ended(self) -> bool:
        return self.has_vanished or self.task.closed or (bool(self.task.turns) and not self.task.running)

    def has_ended_by_now(self) -> bool:
        try:
            if not self.has_ended and (task := self._watch.read_if_due()):
                self.task = _as_after_turn(task, self._turn_count)
        except RecordError:
            self.has_vanished = True
        return self.has_ended


def _as_after_turn(task: Task, count: int) -> Task:
    """The task as it stood after `count` turns, though a reply may have begun another since.

    A record lists only the newest turn's questions, so an earlier question is taken from its turn's outcome.
    """
    if len(task.turns) <= count:
        return task
    outcome = task.turns[count - 1].outcome
    asked = [Question(outcome.detail, [])] if outcome and outcome.kind == OutcomeKind.NEEDS_INPUT else []
    return task._replace(turns=task.turns[:count], questions=asked)


def await_ends(awaited: list[Awaited], *, first_only: bool = False, timeout: float | None = None) -> bool:
    """Returns false at the time-out."""
    pending = awaited
    for _ in polls(POLL_SECONDS, within=timeout):
        pending = [each for each in pending if not each.has_ended_by_now()]
        if not pending or (first_only and len(pending) < len(awaited)):
            return True
    return False


def wait_and_tell(
    tasks: list[Task], *, first_only: bool = False, timeout: float | None = None, in_json: bool = False
) -> int:
    """Returns the exit code of `mw-cli wait`."""
    awaited = list(map(Awaited, tasks))
    in_time = await_ends(awaited, first_only=first_only, timeout=timeout)
    ended = [each.task for each in awaited if each.has_ended and not each.has_vanished]
    vanished = [each.task for each in awaited if each.has_vanished]
    try:
        if in_json:
            print_json({"tasks": list(map(as_json, ended))})
        else:
            _print_lines(ended)
    except BrokenPipeError:  # The exit code still has to say how the turns ended.
        sys.stdout = None
    for note in filter(None, map(survivor_note, ended)):
        complain(f"mw-cli: {note}")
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
        for line in filter(None, [*options_to_choose_from(task), how_to_answer(task)]):
            complain(line)
