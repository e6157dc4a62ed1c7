"""Which phases a task's turns have around their command."""

from mw_records import Private, Task, Work
from mw_worktrees import without_git_variables

from ..checking.phase import RunCheck
from ..supervisor.command import Command
from ..supervisor.phases import Phase
from ..supervisor.shell_line import shell_command
from ..worktrees.phases import SaveWork, SetUp
from ..worktrees.stored import stacked_under, worktree_at


class PhasePlan:
    """`command` is the turn's own, whose environment the setup and the check get too."""

    def __init__(self, task: Task, private: Private, command: Command) -> None:
        self._task, self._private = task, private
        self.worktree = worktree_at(task.place) if task.work else None
        if self.worktree:
            environment = without_git_variables(command.environment) | {"PWD": private.folder}
            command = command._replace(environment=environment, folder=private.folder)
        self.command = command

    def around(self, run_command: Phase) -> list[Phase]:
        phases = [self.set_up, run_command, self.save_work, self.check]
        return [phase for phase in phases if phase]

    @property
    def set_up(self) -> SetUp | None:
        if not (self.worktree and (stored := self._private.worktree)):
            return None
        rules, under = self._private.rules, tuple(filter(None, map(worktree_at, stacked_under(self._task))))
        like = self.command._replace(environment=self.command.environment | {"MW_PROJECT": stored.project})
        setup = shell_command(rules.setup, like, stored.path, rules.check_timeout) if rules.setup else None
        return SetUp(self.worktree, stored.base, under, self._private.folder, setup)

    @property
    def save_work(self) -> SaveWork | None:
        if not self.worktree:
            return None
        return SaveWork(self.worktree, self._private.subject, self._task.work or Work())

    @property
    def check(self) -> RunCheck | None:
        rules = self._private.rules
        folder = self.worktree.path if self.worktree and rules.check_is_projects else self._private.folder
        command = shell_command(rules.check, self.command, folder, rules.check_timeout)
        return RunCheck(command, self.worktree, rules.check_is_projects) if rules.check else None
