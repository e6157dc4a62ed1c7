"""Which tasks a command is meant for. `list`, `wait`, `cancel`, `close`, `merge` and `retry` share this."""

import os
from collections.abc import Collection
from enum import IntEnum, StrEnum
from typing import NamedTuple

from mw_herdr_client.program import ExitError, Options, UsageError
from mw_records import OutcomeKind, Task, Work, WorkState, read_private

from ..environment import working_folder
from .lookup import Lookup
from .option_values import group_of
from .projects import checkout_of

SELECTION_HELP = """\
  --waiting           The tasks that wait for your answer.
  --failed            Those that have ended in any way but done or waiting.
  --done              Those that are done.
  --running           Those that are running.
  --queued            Those that are queued.
  --group=NAME        Only the tasks of this group.
  --here              Only the tasks of this project."""
DRY_RUN_HELP = "  --dry-run           Print what would be done, and change nothing."


class Standing(StrEnum):
    WAITING = "waiting"
    FAILED = "failed"
    DONE = "done"
    RUNNING = "running"
    QUEUED = "queued"


class Urgency(IntEnum):
    """This is the order in which tasks are listed. The first three need the operator."""

    WAITING, FAILED, TO_MERGE, RUNNING, QUEUED, DONE = range(6)


AT_REST = (Standing.WAITING, Standing.FAILED, Standing.DONE)


def standing(task: Task) -> Standing:
    if task.is_merged:
        return Standing.DONE
    if task.state in (OutcomeKind.DONE, "running", "queued"):
        return Standing(task.state)
    return Standing.WAITING if task.waits_for_operator else Standing.FAILED


def urgency(task: Task) -> Urgency:
    work = task.details.work or Work()
    if task.closed:
        return Urgency.DONE
    if standing(task) is Standing.DONE and work.state == WorkState.UNMERGED:
        return Urgency.TO_MERGE
    return Urgency[standing(task).name]


class Selection(NamedTuple):
    """`words` name tasks, which add to those that the options choose. `project` is empty without `--here`."""

    words: list[str]
    standings: Collection[Standing]
    group: str
    project: str

    @classmethod
    def parse(cls, options: Options, *, by_default: Collection[Standing] = tuple(Standing)) -> "Selection":
        """`by_default` are the states that `--group` or `--here` take when no state is given."""
        standings = {each for each in Standing if options[f"--{each}"]}
        standings.update(AT_REST if options.get("--finished") else ())
        group, project = group_of(options), _project_of(working_folder()) if options["--here"] else ""
        return cls(options["<task>"], standings or (by_default if group or project else ()), group, project)

    @property
    def is_empty(self) -> bool:
        return not (self.words or self.standings)

    def required(self) -> "Selection":
        if self.is_empty:
            raise UsageError("missing <task>, or an option that selects tasks")
        return self

    def takes(self, task: Task) -> bool:
        return standing(task) in self.standings and self.group in ("", task.details.group)

    def selected(self, lookup: Lookup) -> list[Task]:
        """Those that the options choose, oldest first."""
        tasks = lookup.all_tasks()[::-1] if self.standings else []
        if self.group and all(task.details.group != self.group for task in tasks):
            raise ExitError(f"no task is in a group named '{self.group}'; see mw-cli list", os.EX_USAGE)
        return [task for task in tasks if self.takes(task) and (not self.project or self._is_here(task))]

    def tasks(self, lookup: Lookup) -> list[Task]:
        return list(
            {task.place: task for task in [*map(lookup.task, self.words), *self.selected(lookup)]}.values()
        )

    def _is_here(self, task: Task) -> bool:
        private = read_private(task.place)
        return any(
            folder and _project_of(folder) == self.project for folder in {private.project, private.folder}
        )


def _project_of(folder: str) -> str:
    return checkout_of(folder) or folder
