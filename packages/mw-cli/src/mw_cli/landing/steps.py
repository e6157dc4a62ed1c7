"""The three steps of a merge, each on commits: combine the work with its target, check that, and advance."""

import contextlib

import mw_worktrees
from mw_records.logs import Log
from mw_worktrees import Candidate, Combination, CommitRefusedError, Worktree, WorktreeError

from ..checking.checker import WAITING, Checker, CheckLine, Trial
from ..checking.verifying import Verification
from ..environment import callers_environment
from ..running.between_turns import between_turns, unless_interrupted
from ..running.planning import PhasePlan
from ..supervisor.ending import Ending
from ..supervisor.running_turn import Observer
from ..worktrees.pointing import pointed_at
from .message import commit_message
from .progress import Progress

ATTEMPTS = 3


class CheckFailedError(Exception):
    """The setup or the check failed on what would have landed. With a `fault`, the work is to blame."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending.verdict.reason)
        self.fault = ending.to_repair


class _Waits(Observer):
    def __init__(self, progress: Progress) -> None:
        self._progress, self._activity = progress, ""

    def entered(self, activity: str) -> None:
        if activity == WAITING != self._activity:
            self._progress.waiting_for_a_check()
        self._activity = activity


def land(
    plan: PhasePlan, worktree: Worktree, message: str, progress: Progress, *, checks: bool
) -> mw_worktrees.SavedWork:
    """The work has a `commit` if it has landed, now or before a kill."""
    with mw_worktrees.landing(worktree, progress.waiting) as landing:
        for _ in range(ATTEMPTS):
            if not isinstance(combination := landing.combine(), Combination):
                return combination
            words = message or commit_message(plan.task, worktree, combination.work)
            with between_turns(plan.task, _Waits(progress)) as turn:
                shell = plan.shell()
                checker = Checker(worktree, shell, CheckLine.of(plan.private.rules, shell), turn)
                commit = _commit(checker, worktree, combination, words)
                if checks and checker.check.line:
                    progress.checking()
                    turn.say(Log.AFTER, f"\nmerge: the work is combined with {worktree.target}")
                    candidate = Candidate(commit, combination.target, combination.work.branch)
                    _require_done(Verification(checker, turn.beginning, is_for_a_merge=True).of(candidate))
            if landed := landing.advance(combination, commit):
                return landed
    raise WorktreeError(f"{worktree.target} moved during each of {ATTEMPTS} tries to merge")


def _commit(checker: Checker, worktree: Worktree, combination: Combination, message: str) -> str:
    draft, environment = combination.draft, callers_environment()
    with checker.folder(goes_first=True) as folder, contextlib.ExitStack() as for_hooks:
        if checker.folders.has_commit_hooks():
            _require_done(
                checker.prepare(folder, Trial(draft, combination.work.branch), checker.turn.beginning)
            )
            environment = for_hooks.enter_context(pointed_at(folder.path, environment, worktree))
        try:
            return folder.commit(draft, combination.target, worktree.target, message, environment)
        except CommitRefusedError as error:
            checker.turn.say(Log.AFTER, f"\nmerge: {error}\n{error.output.rstrip()}")
            raise


def _require_done(ending: Ending) -> None:
    if not unless_interrupted(ending).is_done:
        raise CheckFailedError(ending)
