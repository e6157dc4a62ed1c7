"""Wait for turns to end, and say how they did."""

import sys

from mw_agents.verdict import TIMED_OUT_CODE
from mw_herdr_client.polling import polls
from mw_herdr_client.program import complain, print_json
from mw_herdr_client.text import printable
from mw_records import OutcomeKind, Question, RecordError, Task, TaskWatch

from .describing import as_json, state_line
from .hints import hints, options_to_choose_from
from .refusals import called, handle_of, survivor_note

POLL_SECONDS = 0.15
WAITS_FOR_OPERATOR_CODE = 2


class Awaited:
    """The series of turns that was a task's newest when the waiting began. A reply does not prolong the wait.

    A queued task that only the operator can free counts as ended, unless we wait `until_at_rest`.
    """

    def __init__(self, task: Task, *, until_at_rest: bool = False) -> None:
        self.task, self.has_vanished, self._until_at_rest = task, False, until_at_rest
        self._number = task.all_turns[-1].number if task.all_turns else 1  # A pool's task may have none yet.
        self._watch = TaskWatch(task.place)

    @property
    def has_ended(self) -> bool:
        return self._is_over or (is_stuck(self.task) and not self._until_at_rest)

    def has_ended_by_now(self) -> bool:
        try:
            if not self._is_over and (task := self._watch.read_if_due()):
                self.task = _without_later_series(task, self._number)
        except RecordError:
            self.has_vanished = True
        return self.has_ended

    @property
    def _is_over(self) -> bool:
        return self.has_vanished or self.task.closed or (bool(self.task.turns) and not self.task.is_active)


def is_stuck(task: Task) -> bool:
    return bool(task.waiting_for and task.details.queue and task.details.queue.needs_operator)


def _without_later_series(task: Task, number: int) -> Task:
    """The task as it stood when the series of that turn ended, though a reply may have begun another since.

    A record lists only the newest turn's questions, so an earlier question is taken from its turn's outcome.
    """
    later = (
        turn for turn in task.all_turns if turn.number > number and not task.notes(turn).continues_series
    )
    if not (first := next(later, None)) or not (
        turns := [each for each in task.turns if each.number < first.number]
    ):
        return task
    outcome = turns[-1].outcome
    asked = [Question(outcome.detail, [])] if outcome and outcome.kind == OutcomeKind.NEEDS_INPUT else []
    return task._replace(turns=turns, questions=asked, details=task.details._replace(queued_turn=None))


def await_ends(awaited: list[Awaited], *, first_only: bool = False, timeout: float | None = None) -> bool:
    """Returns false at the time-out."""
    for _ in polls(POLL_SECONDS, within=timeout):
        have_ended = [each.has_ended_by_now() for each in awaited]
        if all(have_ended) or (first_only and any(have_ended)):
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
    if vanished or not all(task.waits_for_operator or is_stuck(task) for task in not_done):
        return 1
    return WAITS_FOR_OPERATOR_CODE if not_done else 0


def _print_lines(tasks: list[Task]) -> None:
    for task in tasks:
        print(printable(f"{handle_of(task)}: {state_line(task)}"))
        for line in [*options_to_choose_from(task), *hints(task)]:
            complain(line)
