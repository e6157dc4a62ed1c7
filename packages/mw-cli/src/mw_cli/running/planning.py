"""Which phases a task's turns have around their command."""

import os

from mw_agents import AGENTS
from mw_records import Private, Task

from ..checking.phase import RunCheck
from ..holding.phase import FindHolds
from ..supervisor.command import Command
from ..supervisor.phases import Phase
from ..supervisor.run_command import RunCommand
from ..worktrees.phases import RunInWorktree, SaveWork, SetUp
from ..worktrees.shell import ProjectShell
from ..worktrees.stored import stacked_under, worktree_at


class PhasePlan:
    """`command` is the turn's own, whose environment the setup and the check get too."""

    def __init__(self, task: Task, private: Private, command: Command) -> None:
        self.task, self.private = task, private
        self.worktree = worktree_at(task.place) if task.work else None
        if self.worktree:
            command = command._replace(
                environment=command.environment | {"PWD": private.folder}, folder=private.folder
            )
        self.command = command

    def around(self, run_command: RunCommand) -> list[Phase]:
        run = RunInWorktree(self.worktree, run_command) if self.worktree else run_command
        return [phase for phase in (self.set_up, run, self.save_work, self.check, self.find_holds) if phase]

    def shell(self) -> ProjectShell:
        """It is made at need, so that it has the settings of that moment."""
        return ProjectShell.of(self.private, self.worktree, self.command)

    @property
    def credentials(self) -> dict[str, str]:
        had = self.private.fingerprints or {}
        return {name: value for name, value in self.command.environment.items() if name in had}

    @property
    def set_up(self) -> SetUp | None:
        if not (self.worktree and (stored := self.private.worktree)):
            return None
        under, folder = tuple(place.task_id for place in stacked_under(self.task)), self.private.folder
        return SetUp(self.worktree, stored.base, under, self._local_files(stored.path), folder, self.shell)

    @property
    def save_work(self) -> SaveWork | None:
        return SaveWork(self.task, self.worktree) if self.worktree else None

    @property
    def check(self) -> RunCheck:
        return RunCheck(self.private.rules, self.shell, self.save_work)

    @property
    def find_holds(self) -> FindHolds | None:
        return self.worktree and FindHolds(self.task.place, self.private, self.worktree, self.shell)

    def _local_files(self, root: str) -> tuple[str, ...]:
        """The agent looks for them in the folder where it runs, and in each above it."""
        agent, launch = self.task.agent, self.private.launch
        names = (
            AGENTS[kind].local_files.split() if (kind := (launch and launch.agent) or agent) in AGENTS else []
        )
        parts = os.path.relpath(self.private.folder, root).split("/")
        folders = {os.path.join("", *parts[:depth]) for depth in range(len(parts) + 1)} - {"."}
        return tuple(os.path.join(folder, name) for folder in sorted(folders) for name in names)
