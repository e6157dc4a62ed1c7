"""The phases around the command of a task that has a worktree: set that up, and commit the work."""

import os
from dataclasses import dataclass

import mw_worktrees
from mw_records import OutcomeKind, Work, WorkState
from mw_records.files import make_folder
from mw_records.logs import Log
from mw_records.store import record_work
from mw_records.stored_text import DETAIL_BYTES, TITLE_BYTES, storable
from mw_worktrees import ConflictError, Worktree, WorktreeError

from ..supervisor.command import Command
from ..supervisor.ending import Ending
from ..supervisor.phases import Phase
from ..supervisor.running_turn import RunningTurn
from ..supervisor.shell_line import run_shell_line

LISTED_FILES = 12


@dataclass(frozen=True)
class SetUp(Phase):
    worktree: Worktree
    base: str
    stacked_on: tuple[Worktree, ...]
    folder: str
    setup: Command | None
    activity = "setting up"

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        try:
            make_folder(os.path.dirname(self.worktree.path))  # It is private, as secrets are copied into it.
            mw_worktrees.ensure(self.worktree, self.base, self.stacked_on)
            os.makedirs(self.folder, exist_ok=True)  # The operator's subfolder may hold no tracked file.
            if self.setup and not mw_worktrees.is_set_up(self.worktree):
                with mw_worktrees.not_work(self.worktree):
                    ending = run_shell_line("setup", self.setup, Log.BEFORE, turn, ending).ending
                if ending.is_done:
                    mw_worktrees.mark_set_up(self.worktree)
        except ConflictError as error:
            return ending.overruled(OutcomeKind.BLOCKED, str(error))
        except (WorktreeError, OSError) as error:
            return ending.overruled(OutcomeKind.FAILED, f"the worktree could not be made: {error}")
        return ending


@dataclass(frozen=True)
class SaveWork(Phase):
    worktree: Worktree
    message: str
    before: Work
    activity = "saving the work"

    def is_due(self, ending: Ending) -> bool:
        """Whatever the outcome, once the turn has got as far as its command."""
        return ending.has_run_command

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        work, failure = self.commit()
        turn.record(lambda recorder: record_work(recorder.place, work))
        ending = ending._replace(work=work)
        return ending.overruled(OutcomeKind.FAILED, failure) if failure and ending.is_done else ending

    def commit(self) -> tuple[Work, str]:
        """The work, and any reason why it is not committed. A merged task stays so until it has more."""
        try:
            found = mw_worktrees.save(self.worktree, self.message)
        except WorktreeError as error:
            work = self.before._replace(state=WorkState.UNMERGED, left_out=storable(str(error), DETAIL_BYTES))
            return work._replace(is_tidied=False), f"the work could not be committed: {error}"
        if self.before.state == WorkState.MERGED and not (found.files or found.left_out):
            return self.before._replace(is_tidied=False), ""
        return described(found, self.before), ""


def described(found: mw_worktrees.Work, before: Work) -> Work:
    lines = (f"{file.path} +{file.insertions} −{file.deletions}" for file in found.files[:LISTED_FILES])
    return Work(
        branch=storable(found.branch, DETAIL_BYTES) or before.branch,
        target=before.target,
        state=WorkState.UNMERGED if found.files or found.left_out else WorkState.EMPTY,
        files=len(found.files),
        insertions=found.insertions,
        deletions=found.deletions,
        first_files=tuple(storable(line, 2 * TITLE_BYTES) for line in lines),
        left_out=storable(found.left_out, DETAIL_BYTES),
        stacked_on=before.stacked_on,
    )
