"""Find tasks in every root: one by its name or the start of its id, or all of them."""

import os
from bisect import bisect_left
from collections.abc import Callable
from functools import cached_property

from mw_herdr_client.program import ExitError, UsageError, did_you_mean
from mw_records import (
    RecordError,
    Task,
    TaskPlace,
    Turn,
    find_named,
    find_tasks,
    read_task,
    task_name,
    task_names,
)

from .refusals import unreadable, was_closed

DIGITS_TO_CHANGE = 4
_HIDDEN_FOLDER = "a folder of records cannot be read, so tasks may be missing; check the root's permissions"


class Lookup:
    """The roots are listed once, and not at all for a name. `warn` is told of what cannot be read."""

    def __init__(self, warn: Callable[[str], object] = lambda _: None, *, to_change: bool = False) -> None:
        self._warn, self._to_change = warn, to_change

    def place(self, word: str) -> TaskPlace:
        if place := find_named(word) or self._places.get(word):
            return place
        matches = [self._places[task_id] for task_id in _starting_with(word.lower(), self._ids)]
        if len(matches) > 1:
            raise UsageError(f"the ids of {len(matches)} tasks start with '{word}'; give more of one")
        if not matches and not self.is_complete:
            raise ExitError(f"'{word}' was not found, but {_HIDDEN_FOLDER}", os.EX_DATAERR)
        if not matches:
            way_out = did_you_mean(word, self._names) or "see mw-cli list"
            raise ExitError(f"no task is named '{word}' or has an id that starts so; {way_out}", os.EX_USAGE)
        if named := [name for name in _starting_with(word, self._names) if find_named(name) != matches[0]]:
            raise UsageError(
                f"'{word}' starts both the name {named[0]} and another task's id; give more of one"
            )
        if self._to_change and len(word) < DIGITS_TO_CHANGE:
            raise UsageError(
                f"to change a task, give its name or at least {DIGITS_TO_CHANGE} digits of its id"
            )
        return matches[0]

    def task(self, word: str) -> Task:
        return read_or_refuse(self.place(word))

    def all_tasks(self) -> list[Task]:
        """Newest first. What cannot be read is left out."""
        tasks = []
        for place in self._places.values():
            try:
                tasks.append(read_task(place))
            except RecordError as error:
                if os.path.lexists(place.folder):  # Otherwise it has been closed since the listing.
                    self._warn(f"skipping {task_name(place.task_id)}: {unreadable(place, error).cause}")
        if not self.is_complete:
            self._warn(_HIDDEN_FOLDER)
        return sorted(tasks, key=lambda task: task.updated_at_millis, reverse=True)

    @property
    def is_complete(self) -> bool:
        return self._listing[1]

    @property
    def is_empty(self) -> bool:
        return self.is_complete and not self._places

    @cached_property
    def _listing(self) -> tuple[list[TaskPlace], bool]:
        return find_tasks()

    @cached_property
    def _places(self) -> dict[str, TaskPlace]:
        return {place.task_id: place for place in reversed(self._listing[0])}  # The first root wins.

    @cached_property
    def _ids(self) -> list[str]:
        return sorted(self._places)

    @cached_property
    def _names(self) -> list[str]:
        return task_names()


def _starting_with(word: str, ordered: list[str]) -> list[str]:
    return ordered[bisect_left(ordered, word) : bisect_left(ordered, f"{word}~")] if word else []


def read_or_refuse(place: TaskPlace) -> Task:
    try:
        return read_task(place)
    except RecordError as error:
        raise (unreadable(place, error) if os.path.lexists(place.folder) else was_closed(place)) from None


def chosen_turn(task: Task, number: str | None) -> Turn:
    """The turn that `--turn` names, or else the newest."""
    if not task.turns:
        raise ExitError(f"{task_name(task.place.task_id)} has had no turn yet")
    turns = {str(turn.number): turn for turn in task.turns}
    if number is not None and number not in turns:
        raise UsageError(f"--turn must be from {task.turns[0].number} to {task.turns[-1].number}")
    return task.turns[-1] if number is None else turns[number]
