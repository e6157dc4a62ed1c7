"""Run a project's setup and check on a commit, in its check folder."""

import contextlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mw_records import OutcomeKind, Rules
from mw_records.logs import Log
from mw_worktrees import Change, CheckFolder, CheckFolders, Worktree, first_base

from ..supervisor.ending import Ending
from ..supervisor.running_turn import RunningTurn
from ..worktrees.shell import ProjectShell
from .results import Result, Results

PAUSE_SECONDS = 0.1
CHECKING, WAITING = "checking", "waiting to be checked"
IF_CONFINED = "if its confinement is the cause, see the settings writable, readable and confine"


class StoppedError(Exception):
    """The operator stopped us while we waited for a check folder."""


class CheckLine(NamedTuple):
    line: str
    subfolder: str
    is_own: bool
    """It is the task's `--check`, and not the settings'."""

    @classmethod
    def of(cls, rules: Rules, shell: ProjectShell) -> "CheckLine":
        """`line` is empty if the task has no check."""
        if rules.check:
            return cls(rules.check, shell.subfolder, is_own=True)
        return cls("" if rules.no_check or not shell.worktree else shell.settings.check, ".", is_own=False)


class Trial(NamedTuple):
    commit: str
    branch: str
    occasion: str = ""
    """Words for the transcript."""
    is_second: bool = False
    """The first has failed, so even the dependencies are installed afresh."""


class Run(NamedTuple):
    ending: Ending
    edits: Mapping[str, Change] = {}
    """What the check, and not the setup, changed in the tracked files."""


class Checker:
    def __init__(self, worktree: Worktree, shell: ProjectShell, check: CheckLine, turn: RunningTurn) -> None:
        self.check, self.folders, self.turn, self._shell = check, CheckFolders.of(worktree), turn, shell
        self._worktree = worktree
        self.recipe = (shell.settings.setup, check.line, check.subfolder)
        self._results = Results(f"{self.folders.path}/results", self.recipe)

    def reason_without_blame(self, failed: Ending) -> str:
        advice = f"; {IF_CONFINED}" if self._shell.settings.confine else ""
        return f"{failed.verdict.reason} (it fails without this work too{advice})"

    def result_for(self, commit: str) -> Result | None:
        return self._results.of(self.folders.tree_of(commit))

    def has_passed(self, commit: str) -> bool:
        return self.result_for(commit) in (Result.PASSED, Result.FLAKY)

    def note(self, commit: str, result: Result | None) -> None:
        self._results.note(self.folders.tree_of(commit), result)

    @contextlib.contextmanager
    def folder(self, *, goes_first: bool) -> Iterator[CheckFolder]:
        def pause() -> None:
            self.turn.enter(WAITING)
            self.turn.signals.wait(PAUSE_SECONDS)
            if self.turn.signals.asks_to_stop():
                raise StoppedError

        with self.folders.one(self._shell.settings.parallel_checks, pause, goes_first=goes_first) as folder:
            self.turn.enter(CHECKING)
            yield folder

    def prepare(self, folder: CheckFolder, trial: Trial, ending: Ending) -> Ending:
        """Makes the folder hold the commit, and runs the setup there."""
        from ..supervisor.processes import end_processes_in  # noqa: PLC0415 (psutil is slow to import)

        end_processes_in(folder.path)  # A check whose supervisor was killed could still be writing there.
        shell = self._shell._replace(occasion=trial.occasion)
        folder.reset(trial.commit, trial.branch, shell.settings.setup, keeps_dependencies=not trial.is_second)
        if shell.settings.setup:
            ending = shell.set_up(folder.path, Log.AFTER, self.turn, ending)
        if ending.is_done:
            folder.mark_set_up()
        return ending

    def run(self, folder: CheckFolder, trial: Trial, ending: Ending) -> Run:
        """It notes the result. `ending` is overruled unless both the setup and the check succeed."""
        edits, commit, shell = {}, trial.commit, self._shell._replace(occasion=trial.occasion)
        if (subfolder := self._subfolder_in(commit)) is None:
            cause = f"the check is to run in {self.check.subfolder}, whose files have all been deleted"
            return Run(ending.overruled(OutcomeKind.FAILED, cause))
        if (ending := self.prepare(folder, trial, ending)).is_done:
            by_setup = folder.edits(commit) if shell.settings.setup else {}
            ending = shell.check(self.check.line, folder.path, subfolder, self.turn, ending)
            edits = dict(folder.edits(commit).items() - by_setup.items())
        if ending.is_done:
            self.note(commit, Result.PASSED)
        elif ending.verdict.kind == OutcomeKind.FAILED:
            self.note(commit, Result.FAILED if ending.to_repair else None)
        return Run(ending, edits if ending.is_done or ending.to_repair else {})

    def _subfolder_in(self, commit: str) -> str | None:
        """The check follows its folder if that is renamed. In an empty one it could pass on anything."""
        if self.check.subfolder == ".":
            return "."
        return self.folders.whereabouts(self.check.subfolder, first_base(self._worktree), commit)
