"""The last phase of a turn in a worktree: look for reasons to hold its work."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Check, Hold, OutcomeKind, Private, RecordError, TaskPlace, Work, WorkState, read_task
from mw_worktrees import Patch, Worktree, WorktreeError

from ..checking.checker import CHECKING, Checker, CheckLine, StoppedError, Trial
from ..supervisor.ending import Ending
from ..supervisor.phases import Phase
from ..supervisor.running_turn import RunningTurn
from ..worktrees.shell import ProjectShell
from .own_tests import ChangedTests
from .rules import reason, with_holds, with_own_tests
from .stray_writes import stray_writes


@dataclass(frozen=True)
class FindHolds(Phase):
    place: TaskPlace
    private: Private
    worktree: Worktree
    shell: Callable[[], ProjectShell]
    activity = CHECKING

    def is_due(self, ending: Ending) -> bool:
        """Whatever the outcome, since a later turn's stream would not show this one's stray writes."""
        return ending.work is not None

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        assert ending.work
        work = self._with_stray_writes(ending.work, ending)
        try:
            work = with_holds(work, self.worktree, self.private)
            return self._with_own_tests_tried(turn, ending._replace(work=work), work)
        except StoppedError:
            ending = ending.overruled(OutcomeKind.CANCELLED)
        except (WorktreeError, OSError, ExitError) as error:
            if ending.is_done:
                ending = ending.overruled(OutcomeKind.FAILED, f"the work could not be examined: {error}")
        return ending._replace(work=work)

    def _with_stray_writes(self, work: Work, ending: Ending) -> Work:
        with suppress(RecordError):  # The turn's end cannot be recorded either.
            paths = stray_writes(read_task(self.place), self.worktree, self.private.folder)
            words = ending.has_run_command and reason("its agent wrote in your own checkout: {}", paths)
            if words and words not in (earlier := work.reasons.get(Hold.STRAY_WRITE, "")):
                return work.with_reasons({Hold.STRAY_WRITE: "; ".join(filter(None, [earlier, words]))})
        return work

    def _with_own_tests_tried(self, turn: RunningTurn, ending: Ending, work: Work) -> Ending:
        if not (ending.is_done and work.state == WorkState.UNMERGED):
            return ending
        if ending.check != Check.PASSED:  # It has no check.
            return ending._replace(work=with_own_tests(work))
        shell = self.shell()
        checker = Checker(self.worktree, shell, CheckLine.of(self.private.rules, shell), turn)
        changed = ChangedTests(Patch(self.worktree, *work.sides), checker.check)
        tried = self._try_bases_tests(checker, ending) if changed.files else ending
        if tried.verdict.kind in (OutcomeKind.CANCELLED, OutcomeKind.TIMED_OUT):
            return tried
        failing = [] if tried.is_done else changed.files
        words = reason("it passes the check only with its own changes to {}", failing)
        return ending._replace(work=with_own_tests(work, words, changed.digest))

    def _try_bases_tests(self, checker: Checker, ending: Ending) -> Ending:
        candidate = mw_worktrees.candidate(self.worktree)
        commit = ChangedTests(
            Patch(self.worktree, candidate.base, candidate.commit), checker.check
        ).put_back()
        if checker.has_passed(commit):
            return ending
        with checker.folder(goes_first=False) as folder:
            return checker.run(
                folder, Trial(commit, candidate.branch, "with the base's tests"), ending
            ).ending
