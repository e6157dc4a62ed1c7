"""Wait for turns to end."""

from dataclasses import replace
from typing import NamedTuple

from mw_herdr_client.polling import polls
from mw_records import (
    OutcomeKind,
    Question,
    RecordError,
    Stage,
    Standing,
    Task,
    TaskWatch,
    stage_of,
    was_reported,
)

POLL_SECONDS = 0.15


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
        return self._is_over or (self.task.is_stuck_in_queue and not self._until_at_rest)

    def has_ended_by_now(self) -> bool:
        try:
            if not self._is_over and (task := self._watch.read_if_due()):
                self.task = _without_later_series(task, self._number)
        except RecordError:
            self.has_vanished = True
        return self.has_ended

    @property
    def _is_over(self) -> bool:
        return self.has_vanished or stage_of(self.task).is_at_rest


class Waited(NamedTuple):
    ended: list[Task]
    vanished: list[Task]
    """Their records were removed or damaged during the wait."""
    overdue: list[Task]
    """They had not ended at the time-out."""

    @property
    def standing(self) -> Standing:
        """That of the task which did worst. One that only the operator can free counts as waiting."""
        standings = {
            Standing.WAITING if each.is_stuck_in_queue else stage_of(each).standing for each in self.ended
        }
        if self.vanished or Standing.FAILED in standings:
            return Standing.FAILED
        return Standing.WAITING if Standing.WAITING in standings else Standing.DONE


def wait_for(tasks: list[Task], *, first_only: bool = False, timeout: float | None = None) -> Waited:
    awaited = list(map(Awaited, tasks))
    in_time = await_ends(awaited, first_only=first_only, timeout=timeout)
    return Waited(
        ended=[each.task for each in awaited if each.has_ended and not each.has_vanished],
        vanished=[each.task for each in awaited if each.has_vanished],
        overdue=[each.task for each in awaited if not (each.has_ended or in_time)],
    )


def await_ends(awaited: list[Awaited], *, first_only: bool = False, timeout: float | None = None) -> bool:
    """Returns false at the time-out."""
    for _ in polls(POLL_SECONDS, within=timeout):
        have_ended = [each.has_ended_by_now() for each in awaited]
        if all(have_ended) or (first_only and any(have_ended)):
            return True
    return False


def is_unreported(task: Task) -> bool:
    """Whether it has failed or waits for the operator, and no `wait` has said so."""
    return task.ours and stage_of(task) in (Stage.FAILED, Stage.WAITING) and not was_reported(task)


def _without_later_series(task: Task, number: int) -> Task:
    """The task as it stood when the series of that turn ended, though a reply may have begun another since.

    A record lists only the newest turn's questions, so an earlier question is taken from its turn's outcome.
    """
    later = [turn for turn in task.all_turns if turn.number > number and not turn.notes.continues_series]
    turns = [turn for turn in task.turns if later and turn.number < later[0].number]
    if not turns:
        return task
    outcome = turns[-1].outcome
    asked = [Question(outcome.detail, [])] if outcome and outcome.kind == OutcomeKind.NEEDS_INPUT else []
    return replace(task, turns=turns, questions=asked, queued_turn=None)
