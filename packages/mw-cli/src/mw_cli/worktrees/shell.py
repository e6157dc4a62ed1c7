"""Run a project's setup or check, confined, and with an environment that points at its own folder."""

import contextlib
import os
import shlex
import sys
from typing import NamedTuple

from mw_records import OutcomeKind, Private
from mw_records.logs import Log
from mw_worktrees import Worktree, checkout_root

from .. import durations
from ..confinement.confining import CANNOT_CONFINE, can_confine, confined
from ..confinement.policy import Surroundings, confined_environment, policy_for
from ..environment import store_folder
from ..settings import ProjectSettings, load_settings
from ..supervisor.command import Command
from ..supervisor.ending import Ending
from ..supervisor.running_turn import RunningTurn
from ..supervisor.shell_line import run_shell_line, shell_command
from .pointing import pointed_at


class ProjectShell(NamedTuple):
    like: Command
    """The turn's own command, whose environment it has."""
    settings: ProjectSettings
    project: str
    subfolder: str
    """Where in the project the task was started."""
    worktree: Worktree | None
    occasion: str = ""
    """The transcript says this after "setup" or "check", as in "check without the work"."""

    @classmethod
    def of(cls, private: Private, worktree: Worktree | None, like: Command) -> "ProjectShell":
        """It reads the settings as they are now, and raises `ExitError` if they are faulty."""
        project = worktree.project if worktree else checkout_root(private.folder) or private.folder
        subfolder = os.path.relpath(private.folder, worktree.path if worktree else project)
        settings = load_settings(private.rules.settings_path).of_project(f"{project}/{subfolder}")
        return cls(like, settings, project, subfolder, worktree)

    def set_up(self, root: str, log: Log, turn: RunningTurn, ending: Ending) -> Ending:
        return self._run("setup", self.settings.setup, root, root, log, turn, ending)

    def check(self, line: str, root: str, subfolder: str, turn: RunningTurn, ending: Ending) -> Ending:
        os.makedirs(folder := os.path.normpath(f"{root}/{subfolder}"), exist_ok=True)
        return self._run("check", line, root, folder, Log.AFTER, turn, ending)

    def _run(
        self, what: str, line: str, root: str, folder: str, log: Log, turn: RunningTurn, ending: Ending
    ) -> Ending:
        if self.settings.confine and not can_confine():
            return ending.overruled(OutcomeKind.FAILED, CANNOT_CONFINE)
        given = self.like.environment | {"MW_PROJECT": self.project}
        pointing = pointed_at(root, given, self.worktree) if self.worktree else contextlib.nullcontext(given)
        with pointing as environment:
            like = self.like._replace(environment=environment)
            timeout = durations.seconds_in(self.settings.check_timeout)
            command = shell_command(_with_loader_paths(line, environment), like, folder, timeout)
            command = command._replace(leaves_nothing=what == "check")
            return run_shell_line(
                f"{what} {self.occasion}".strip(), line, self._confined(command, root), log, turn, ending
            )

    def _confined(self, command: Command, root: str) -> Command:
        if not self.settings.confine:
            return command
        store = self.worktree.store if self.worktree else store_folder()
        place = Surroundings(root, self.project, self.subfolder, store)
        policy = policy_for(place, self.settings, self.like.environment)
        return confined(
            command._replace(environment=confined_environment(command.environment, store)), policy
        )


def _with_loader_paths(line: str, environment: dict[str, str]) -> str:
    """macOS drops these variables when it starts one of its own programs, such as the shell."""
    names = [name for name in environment if name.startswith("DYLD_") and name.isidentifier()]
    exports = [
        f"export {name}={shlex.quote(environment[name])}; " for name in names if sys.platform == "darwin"
    ]
    return "".join(exports) + line
