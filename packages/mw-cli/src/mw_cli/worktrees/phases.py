"""The phases of a task that has a worktree: set that up, run the command there, and save the work."""

import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import mw_worktrees
from mw_agents import AGENTS
from mw_herdr_client.program import ExitError
from mw_herdr_client.text import redact_secrets
from mw_records import OutcomeKind, Task
from mw_records.files import make_folder
from mw_records.logs import Log
from mw_records.store import record_work
from mw_worktrees import ConflictError, RemoteError, Worktree, WorktreeError

from ..supervisor.ending import Ending, Fault
from ..supervisor.phases import Phase
from ..supervisor.run_command import RunCommand
from ..supervisor.running_turn import RunningTurn
from .pointing import in_worktree
from .saving import saved_work
from .shell import ProjectShell


@dataclass(frozen=True)
class SetUp(Phase):
    worktree: Worktree
    base: str
    stacked_on: tuple[str, ...]
    local_files: tuple[str, ...]
    folder: str
    shell: Callable[[], ProjectShell]
    activity = "setting up"

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        try:
            make_folder(os.path.dirname(self.worktree.path))  # It is private, as secrets are copied into it.
            self._fetch_what_others_have_pushed(turn)
            found = mw_worktrees.ensure(self.worktree, self.base, self.stacked_on, self.local_files)
            os.makedirs(self.folder, exist_ok=True)  # The operator's subfolder may hold no tracked file.
            if not found.is_set_up and (shell := self.shell()).settings.setup:
                with mw_worktrees.setting_up(self.worktree):
                    ending = shell.set_up(self.worktree.path, Log.BEFORE, turn, ending)._replace(
                        to_repair=None
                    )
                if ending.is_done and (
                    paths := mw_worktrees.mark_set_up(self.worktree, is_untouched=found.is_new)
                ):
                    names = ", ".join(paths[:5]) + (f" and {len(paths) - 5} more" if paths[5:] else "")
                    turn.say(Log.BEFORE, f"setup changed {names}; that is no part of the work")
        except ConflictError as error:
            return ending.overruled(OutcomeKind.BLOCKED, str(error))
        except (WorktreeError, OSError, ExitError) as error:
            return ending.overruled(OutcomeKind.FAILED, f"the worktree could not be made: {error}")
        return ending

    def _fetch_what_others_have_pushed(self, turn: RunningTurn) -> None:
        try:
            mw_worktrees.fetch(self.worktree, only_if_pushed=True)
        except RemoteError as error:  # The next push takes it in instead.
            turn.say(Log.BEFORE, redact_secrets(f"what others have pushed is not taken in: {error}"))


@dataclass(frozen=True)
class RunInWorktree(Phase):
    """Where the environment should point depends on what setup has made, so that is decided only now."""

    worktree: Worktree
    phase: RunCommand
    activity = RunCommand.activity

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        with in_worktree(self.phase.command, self.worktree) as command, self._without_placeholders():
            return replace(self.phase, command=command, is_in_worktree=True).run(turn, ending)

    @contextlib.contextmanager
    def _without_placeholders(self) -> Iterator[None]:
        names = AGENTS[self.phase.agent].placeholders.split() if self.phase.agent in AGENTS else []
        paths = (f"{self.phase.command.folder}/{name}" for name in names)
        absent = [path for path in paths if not os.path.lexists(path)]
        yield
        for path in absent:
            with contextlib.suppress(OSError):
                if not os.path.getsize(path):
                    os.unlink(path)


@dataclass(frozen=True)
class SaveWork(Phase):
    task: Task
    """It was read when the turn was accepted, which may then have been queued."""
    worktree: Worktree
    activity = "saving the work"

    def is_due(self, ending: Ending) -> bool:
        """Whatever the outcome, once the turn has got as far as its command."""
        return ending.has_run_command

    def run(self, turn: RunningTurn, ending: Ending) -> Ending:
        work, failure = saved_work(self.task, self.worktree)
        if not ending.is_done and work.merged_after_turn == self.task.all_turns[-1].number:
            # Work that is found merged only now must not hide this turn's question or failure.
            work = work._replace(merged_after_turn=work.merged_after_turn - 1)
        turn.record(lambda recorder: record_work(recorder.place, work))
        ending = ending._replace(work=work)
        if not (ending.is_done and work.left_out):
            return ending
        cause = failure or f"the work is not saved whole: {work.left_out}"
        return ending.overruled(OutcomeKind.FAILED, cause)._replace(
            to_repair=None if failure else Fault(left_out=work.left_out)
        )
