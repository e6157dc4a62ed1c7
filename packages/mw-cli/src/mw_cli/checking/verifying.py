"""Decide whether a commit is checked, and if it is not, whose fault that is."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import mw_worktrees
from mw_records import OutcomeKind
from mw_records.logs import Log
from mw_worktrees import Candidate, Change, CheckFolder

from ..supervisor.ending import Ending
from ..worktrees.phases import SaveWork
from .checker import Checker, Run, Trial
from .results import Result


@dataclass(frozen=True)
class Verification:
    checker: Checker
    ending: Ending
    """The turn's so far, which is done."""
    save: SaveWork | None = None
    """With this, what a check changes is added to the work. Otherwise it is dropped."""
    repeats_a_pass: bool = False

    def of(self, candidate: Candidate) -> Ending:
        if known := self._known_pass(candidate):
            return known
        with self.checker.folder(goes_first=False) as folder:
            return self._known_pass(candidate) or self._in_folder(folder, candidate)

    def _known_pass(self, candidate: Candidate) -> Ending | None:
        result = None if self.repeats_a_pass else self.checker.result_for(candidate.commit)
        if result not in (Result.PASSED, Result.FLAKY):
            return None
        self._say("check: these very files have passed already")
        return self.ending._replace(is_flaky=result is Result.FLAKY)

    def _in_folder(self, folder: CheckFolder, candidate: Candidate) -> Ending:
        run = self._run(folder, candidate)
        if self.save and run.edits:
            edits, interruption = self._edits_of_the_work(folder, candidate, run.edits)
            if interruption:
                return interruption
            if edits:
                self._say(f"check: its changes to {', '.join(sorted(edits)[:5])} are added to the work")
                return self._with_edits(folder, self.save, candidate, edits)
        if not run.ending.to_repair:
            return run.ending
        self._say("check: trying once more, from the clean commit")
        ending = self._run(folder, candidate, is_second=True).ending
        if ending.is_done:
            self.checker.note(candidate.commit, Result.FLAKY)
            return ending._replace(is_flaky=True)
        return self._blame(folder, candidate, ending) if ending.to_repair else ending

    def _with_edits(
        self, folder: CheckFolder, save: SaveWork, candidate: Candidate, edits: Mapping[str, Change]
    ) -> Ending:
        mw_worktrees.add_to_work(save.worktree, candidate.commit, edits)
        if not (saved := save.run(self.checker.turn, self.ending)).is_done:
            return saved
        return replace(self, ending=saved, save=None)._in_folder(
            folder, mw_worktrees.candidate(save.worktree)
        )

    def _edits_of_the_work(
        self, folder: CheckFolder, candidate: Candidate, edits: Mapping[str, Change]
    ) -> tuple[dict[str, Change], Ending | None]:
        """An edit of a file that the work does not touch is none of its business if the base gets it too."""
        if not (
            untouched := edits.keys() - self.checker.folders.paths_changed(candidate.base, candidate.commit)
        ):
            return dict(edits), None
        self._say("check: it changed files that the work does not touch, so the base is tried")
        on_base = self._run_on_base(folder, candidate)
        kept = {path: edits[path] for path in edits.keys() - (untouched & on_base.edits.keys())}
        return kept, _interruption(on_base.ending)

    def _blame(self, folder: CheckFolder, candidate: Candidate, failed: Ending) -> Ending:
        """A task's own check may fail on the base, since making it pass may be the very job."""
        assert failed.to_repair
        fault, is_own = failed.to_repair._replace(was_on_a_commit=True), self.checker.check.is_own
        is_known = self.checker.result_for(candidate.base)
        if not is_known and (interruption := _interruption(self._run_on_base(folder, candidate).ending)):
            return interruption
        if self.checker.result_for(candidate.base) is not Result.FAILED:
            return failed._replace(to_repair=fault)
        reason = self.checker.reason_without_blame(failed)
        to_repair = fault._replace(fails_on_base=True) if is_own else None
        return failed.overruled(OutcomeKind.FAILED, reason)._replace(to_repair=to_repair)

    def _run(self, folder: CheckFolder, candidate: Candidate, *, is_second: bool = False) -> Run:
        return self.checker.run(
            folder, Trial(candidate.commit, candidate.branch, is_second=is_second), self.ending
        )

    def _run_on_base(self, folder: CheckFolder, candidate: Candidate) -> Run:
        return self.checker.run(
            folder, Trial(candidate.base, candidate.branch, "without the work"), self.ending
        )

    def _say(self, line: str) -> None:
        self.checker.turn.say(Log.AFTER, line)


def _interruption(ending: Ending) -> Ending | None:
    return ending if ending.verdict.kind in (OutcomeKind.CANCELLED, OutcomeKind.TIMED_OUT) else None
