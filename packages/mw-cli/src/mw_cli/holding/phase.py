"""The last phase of a turn in a worktree: look for reasons to hold its work."""

from collections.abc import Callable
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
from .own_tests import with_bases_tests
from .rules import reason, with_holds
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
        try:
            ending = ending._replace(work=(work := self._with_stray_writes(ending.work, ending)))
            ending = ending._replace(work=(work := with_holds(work, self.worktree, self.private)))
            return self._with_own_tests_tried(turn, ending, work) if ending.is_done else ending
        except StoppedError:
            return ending.overruled(OutcomeKind.CANCELLED)
        except (WorktreeError, OSError, RecordError, ExitError) as error:
            cause = f"the work could not be examined: {error}"
            return ending.overruled(OutcomeKind.FAILED, cause) if ending.is_done else ending

    def _with_stray_writes(self, work: Work, ending: Ending) -> Work:
        if not ending.has_run_command:
            return work
        paths = stray_writes(read_task(self.place), self.worktree, self.private.folder)
        words = reason("its agent wrote in your own checkout: {}", paths)
        return work.with_reasons({Hold.STRAY_WRITE: words} if words else {})

    def _with_own_tests_tried(self, turn: RunningTurn, ending: Ending, work: Work) -> Ending:
        is_checked = ending.check == Check.PASSED and work.state == WorkState.UNMERGED
        tried, files = self._try_bases_tests(turn, ending) if is_checked else (ending, [])
        if tried.verdict.kind in (OutcomeKind.CANCELLED, OutcomeKind.TIMED_OUT):
            return tried
        words = reason("it passes the check only with its own changes to {}", [] if tried.is_done else files)
        return ending._replace(work=work.with_reasons({Hold.OWN_TESTS: words}))

    def _try_bases_tests(self, turn: RunningTurn, ending: Ending) -> tuple[Ending, list[str]]:
        """It also returns the files that were put back."""
        shell, candidate = self.shell(), mw_worktrees.candidate(self.worktree)
        checker = Checker(self.worktree, shell, CheckLine.of(self.private.rules, shell), turn)
        restored = with_bases_tests(Patch(self.worktree, candidate.base, candidate.commit), checker.check)
        if not restored or checker.has_passed(restored.commit):
            return ending, []
        with checker.folder(goes_first=False) as folder:
            trial = Trial(restored.commit, candidate.branch, "with the base's tests")
            return checker.run(folder, trial, ending).ending, restored.files
