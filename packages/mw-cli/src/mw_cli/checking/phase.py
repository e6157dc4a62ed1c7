"""The phase that runs a task's check."""

import contextlib
from dataclasses import dataclass

from mw_records import Check, OutcomeKind, WorkState
from mw_records.logs import Log
from mw_worktrees import Worktree, WorktreeError, mark_checked, not_work

from ..supervisor.command import Command
from ..supervisor.ending import Ending
from ..supervisor.phases import Phase
from ..supervisor.running_turn import RunningTurn
from ..supervisor.shell_line import run_shell_line

REPAIR_OUTPUT_BYTES = 8 * 1024
# A shell exits so if it cannot start a program, which no change to the work would mend.
_CANNOT_START = (126, 127)


@dataclass(frozen=True)
class RunCheck(Phase):
    command: Command
    worktree: Worktree | None = None
    needs_work: bool = False
    activity = "checking"

    def is_due(self, ending: Ending) -> bool:
        has_work = ending.work is not None and ending.work.state == WorkState.UNMERGED
        return ending.is_done and (has_work or not self.needs_work)

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        if not self.worktree:
            return self._check(turn, ending)
        try:
            with not_work(self.worktree):
                ending = self._check(turn, ending)
        except WorktreeError as error:
            return ending.overruled(OutcomeKind.FAILED, str(error))
        if ending.check == Check.PASSED:
            with contextlib.suppress(WorktreeError):  # `merge` then merely runs the check again.
                mark_checked(self.worktree)
        return ending

    def _check(self, turn: RunningTurn, ending: Ending) -> Ending:
        command = self.command._replace(leaves_nothing=True)
        exit, tail, ending = run_shell_line("check", command, Log.AFTER, turn, ending)
        if ending.verdict.kind != OutcomeKind.FAILED:
            return ending._replace(check=Check.PASSED if ending.is_done else "")
        can_be_repaired = not exit.timed_out and exit.code not in _CANNOT_START
        return ending._replace(
            check=Check.FAILED, to_repair=tail[-REPAIR_OUTPUT_BYTES:] if can_be_repaired else None
        )
