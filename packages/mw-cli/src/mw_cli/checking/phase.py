"""The phase that puts a turn's `done` to the test."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Check, OutcomeKind, Rules, WorkState
from mw_worktrees import Candidate, Change, WorktreeError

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
            if self.save:
                return self._on_the_commit(self.save, Checker(self.save.worktree, shell, check, turn), ending)
            ending = shell.check(check.line, shell.project, check.subfolder, turn, ending)
        except StoppedError:
            return ending.overruled(OutcomeKind.CANCELLED)
        except (WorktreeError, OSError, ExitError) as error:
            ending = ending.overruled(OutcomeKind.FAILED, f"the check could not be run: {error}")
        has_failed = ending.verdict.kind == OutcomeKind.FAILED
        return ending._replace(check=Check.FAILED if has_failed else Check.PASSED if ending.is_done else "")

    def _on_the_commit(self, save: SaveWork, checker: Checker, ending: Ending) -> Ending:
        saves = [ending]

        def take_edits(candidate: Candidate, edits: Mapping[str, Change]) -> Candidate:
            mw_worktrees.add_to_work(save.worktree, candidate.commit, edits)
            saves.append(save.run(checker.turn, ending))
            return mw_worktrees.candidate(save.worktree)

        verification = Verification(checker, ending, take_edits, self.repeats_a_pass)
        checked = verification.of(mw_worktrees.candidate(save.worktree))
        return checked._replace(work=saves[-1].work) if saves[-1].is_done else saves[-1]
