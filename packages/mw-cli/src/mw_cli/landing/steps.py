"""The three steps of a merge, each on commits: combine the work with its target, check that, and advance."""

import mw_worktrees
from mw_records.logs import Log
from mw_worktrees import Candidate, Combination, Worktree, WorktreeError

from ..checking.checker import Checker, CheckLine
from ..checking.verifying import Verification
from ..environment import callers_environment
from ..running.between_turns import between_turns, unless_interrupted
from ..running.planning import PhasePlan
from ..supervisor.ending import Ending
from ..worktrees.pointing import pointed_at
from .message import commit_message
from .progress import Progress

ATTEMPTS = 3


class CheckFailedError(Exception):
    """The setup or the check failed on what would have landed. With a `fault`, the work is to blame."""

    def __init__(self, ending: Ending) -> None:
        super().__init__(ending.verdict.reason)
        self.fault = ending.to_repair


def land(
    plan: PhasePlan, worktree: Worktree, message: str, progress: Progress, *, checks: bool
) -> mw_worktrees.Work:
    """The work has a `commit` if it has landed, now or before a kill."""
    with mw_worktrees.landing(worktree, progress.waiting) as landing:
        for _ in range(ATTEMPTS):
            if not isinstance(combination := landing.combine(), Combination):
                return combination
            with between_turns(plan.task) as turn:
                shell = plan.shell()
                checker = Checker(worktree, shell, CheckLine.of(plan.private.rules, shell), turn)
                words = message or commit_message(plan.task, worktree, combination.work)
                commit = _commit(checker, worktree, combination, words)
                if checks and checker.check.line:
                    progress.checking()
                    turn.say(Log.AFTER, f"\nmerge: the work is combined with {worktree.target}")
                    verification = Verification(checker, turn.beginning, is_for_a_merge=True)
                    _require_done(
                        verification.of(Candidate(commit, combination.target, combination.work.branch))
                    )
            if landed := landing.advance(combination, commit):
                return landed
    raise WorktreeError(f"{worktree.target} moved during each of {ATTEMPTS} tries to merge")


def _commit(checker: Checker, worktree: Worktree, combination: Combination, message: str) -> str:
    with checker.folder(goes_first=True) as folder:
        if checker.folders.has_commit_hooks():
            _require_done(
                checker.prepare(folder, combination.draft, combination.work.branch, checker.turn.beginning)
            )
        with pointed_at(folder.path, callers_environment(), worktree) as environment:
            return folder.commit(combination.draft, combination.target, worktree.target, message, environment)


def _require_done(ending: Ending) -> None:
    if not unless_interrupted(ending).is_done:
        raise CheckFailedError(ending)
