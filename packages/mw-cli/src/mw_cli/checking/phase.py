"""The phase that puts a turn's `done` to the test."""

from collections.abc import Callable
from dataclasses import dataclass

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import OutcomeKind, Rules, WorkState
from mw_worktrees import ConflictError, WorktreeError

from ..supervisor.ending import Ending
from ..supervisor.phases import Phase
from ..supervisor.running_turn import RunningTurn
from ..worktrees.phases import SaveWork
from ..worktrees.shell import ProjectShell
from .checker import CHECKING, Checker, CheckLine, StoppedError
from .verifying import Verification


@dataclass(frozen=True)
class RunCheck(Phase):
    rules: Rules
    shell: Callable[[], ProjectShell]
    save: SaveWork | None
    """A task without a worktree has no commit, and is checked in its own folder."""
    repeats_a_pass: bool = False
    activity = CHECKING

    def is_due(self, ending: Ending) -> bool:
        has_work = ending.work is not None and ending.work.state == WorkState.UNMERGED
        return ending.is_done and (bool(self.rules.check) or (has_work and not self.rules.no_check))

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        try:
            if not (check := CheckLine.of(self.rules, shell := self.shell())).line:
                return ending
            if not self.save:
                return shell.check(check.line, shell.project, check.subfolder, turn, ending).as_checked
            checker = Checker(self.save.worktree, shell, check, turn)
            verification = Verification(checker, ending, self.save, self.repeats_a_pass)
            return verification.of(mw_worktrees.candidate(self.save.worktree)).as_checked
        except StoppedError:
            return ending.overruled(OutcomeKind.CANCELLED)
        except ConflictError as error:
            way_out = "merge that first, and then this with --fix"
            return ending.overruled(OutcomeKind.FAILED, f"{error}; {way_out}").as_checked
        except (WorktreeError, OSError, ExitError) as error:
            return ending.overruled(OutcomeKind.FAILED, f"the check could not be run: {error}").as_checked
