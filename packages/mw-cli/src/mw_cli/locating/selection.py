"""Which tasks a command is meant for. `list`, `wait`, `cancel`, `close`, `merge` and `retry` share this."""

import os
from collections.abc import Collection
from typing import NamedTuple

from mw_herdr_client.program import ExitError
from mw_records import Stage, Task, read_private, stage_of
from mw_worktrees import project_root

from .lookup import Lookup


class Selection(NamedTuple):
    """The tasks that `words` name, and those in one of `stages` that fit `group` and `project`."""

    words: list[str]
    stages: Collection[Stage] = ()
    group: str = ""
    project: str = ""

    @property
    def is_empty(self) -> bool:
        return not (self.words or self.stages)

    def takes(self, task: Task) -> bool:
        return stage_of(task) in self.stages and self.group in ("", task.group)

    def selected(self, lookup: Lookup) -> list[Task]:
        """Those that it takes by their stage, oldest first."""
        tasks = lookup.all_tasks()[::-1] if self.stages else []
        if self.group and all(task.group != self.group for task in tasks):
            raise ExitError(f"no task is in a group named '{self.group}'; see mw-cli list", os.EX_USAGE)
        return [task for task in tasks if self.takes(task) and is_of_project(task, self.project)]

    def tasks(self, lookup: Lookup) -> list[Task]:
        return list(
            {task.place: task for task in [*map(lookup.task, self.words), *self.selected(lookup)]}.values()
        )


def is_of_project(task: Task, project: str) -> bool:
    """Every task is of the project ""."""
    if not project:
        return True
    private = read_private(task.place)
    folder = private.worktree.project if private.worktree else private.project
    return bool(folder) and project_of(folder) == project


def project_of(folder: str) -> str:
    return project_root(folder) or folder
