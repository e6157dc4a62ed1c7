"""Put one task's work on its target. A refusal is an `ExitError` that says what to type next."""

import contextlib
import dataclasses
import os
import shlex
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import mw_worktrees
from mw_agents.verdict import most_telling_line
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError
from mw_herdr_client.text import printable, redact_secrets
from mw_records import Attachment, Origin, OutcomeKind, Task, TaskPlace, Work, WorkState, read_private
from mw_records.store import attached, record_work
from mw_worktrees import CheckFailedError, CommitRefusedError, ConflictError, HalfWrittenError, WorktreeError

from ..environment import working_folder
from ..queue.dispatching import Queue
from ..reporting import remove_rows
from ..supervisor.check import RunCheck
from ..supervisor.worktree_phases import described
from ..tasks.closing import has_unmerged_work, remove_worktree
from ..tasks.describing import state_line
from ..tasks.hints import obstacle_to_resuming
from ..tasks.lookup import read_or_refuse
from ..tasks.projects import checkout_of
from ..tasks.refusals import BeingMergedError, cause_of, handle_of, refuse_if_busy
from ..tasks.results import reread
from ..tasks.waiting import Awaited, await_ends
from ..tasks.worktrees import stacked_under, worktree_or_refuse
from . import our_words
from .between_turns import plan_of, run_now, set_up_now
from .resuming import resumption_of, stored_resumption

OUTPUT_LINES = 15


class MergeOptions(NamedTuple):
    message: str
    fix: bool
    check: bool
    is_dry: bool


class _ToFixError(ExitError):
    """The agent could mend this. The target has been merged into its worktree, and `message` asks it to."""

    def __init__(self, cause: str, message: bytes) -> None:
        super().__init__(cause)
        self.message = message


class Merge:
    """`tell` is given each slow step. `merged` has the tasks that a dry run would have merged by now."""

    def __init__(
        self, task: Task, options: MergeOptions, tell: Callable[[str], object], merged: set[TaskPlace]
    ) -> None:
        self._task, self._options, self._tell, self._merged = task, options, tell, merged
        self._worktree, self._handle = worktree_or_refuse(task), handle_of(task)
        self._check_output: bytes | None = None

    def run(self) -> str:
        """Returns the words for what was done."""
        try:
            try:
                return self._attempt(may_fix=self._options.fix)
            except _ToFixError as fault:
                self._have_it_fixed(fault)
            return self._attempt(may_fix=False)
        except OSError as error:
            way_out = f"to finish the job, mend that, then run: mw-cli merge {self._handle}"
            raise ExitError(f"its records cannot be written ({cause_of(error)}); {way_out}") from None

    def _attempt(self, *, may_fix: bool) -> str:
        with self._held():
            try:
                return self._preview() if self._options.is_dry else self._land()
            except (ConflictError, CheckFailedError) as error:
                raise self._fixable(error, may_fix=may_fix) from None
            except HalfWrittenError as error:
                warning = "copy any that you have edited since, and then finish it with"
                raise ExitError(f"{error}; {warning}: {error.way_out}") from None
            except WorktreeError as error:
                cause = str(error)
                if isinstance(error, CommitRefusedError):
                    self._tell_the_end_of(error.output)
                    cause += f": {printable(most_telling_line(error.output))}"
                raise ExitError(f"{cause}; {error.way_out}, then run: mw-cli merge {self._handle}") from None

    def _tell_the_end_of(self, output: str) -> None:
        from mw_follow_turn.transcript import clean  # It is slow to import, and most merges need not.

        for line in clean(output).splitlines()[-OUTPUT_LINES:]:
            self._tell(f"│ {line}")

    @contextlib.contextmanager
    def _held(self) -> Iterator[None]:
        """No turn begins in the worktree meanwhile, and another `merge` of the same task waits."""
        with contextlib.ExitStack() as stack:
            for _ in polls(0.1):
                with contextlib.suppress(BeingMergedError):
                    if self._options.is_dry:
                        refuse_if_busy(read_or_refuse(self._task.place))
                    else:
                        stack.enter_context(attached(self._task.place, Attachment.MERGING, refuse_if_busy))
                    break
            self._task = read_or_refuse(self._task.place)
            self._refuse_if_ahead_of_its_base()
            yield

    def _refuse_if_ahead_of_its_base(self) -> None:
        for place in set(stacked_under(self._task)) - self._merged:
            under = read_or_refuse(place)
            if (under.details.work or Work()).state != WorkState.MERGED and has_unmerged_work(under):
                first = handle_of(under)
                raise ExitError(
                    f"it starts from the work of {first}; run: mw-cli merge {first} {self._handle}"
                )

    @property
    def _work(self) -> Work:
        return self._task.details.work or Work()

    @property
    def _target(self) -> str:
        """A selection takes the tasks of every project, so one other than the operator's is named."""
        target, project = self._worktree.target, self._worktree.project
        return (
            target if project == checkout_of(working_folder()) else f"{target} of {os.path.basename(project)}"
        )

    @property
    def _has_nothing_new(self) -> bool:
        return self._work.state != WorkState.UNMERGED and mw_worktrees.is_merged(self._worktree)

    def _preview(self) -> str:
        if self._has_nothing_new or not (found := mw_worktrees.would_land(self._worktree)):
            return "nothing to merge"
        return f"would merge {described(found, self._work).size} into {self._target}"

    def _land(self) -> str:
        if self._has_nothing_new:
            return self._tidy(self._work) if self._work.state == WorkState.MERGED else "nothing to merge"
        plan = plan_of(self._task)
        check = plan.check if self._options.check else None
        if check or not os.path.isdir(self._worktree.path):
            set_up_now(plan)
        commit, found = mw_worktrees.land(
            self._worktree,
            self._message(),
            partial(self._check, check) if check else None,
            on_wait=lambda: self._tell("waiting for another merge"),
        )
        work = described(found, self._work)
        if commit or found.files:  # Without a commit, someone else has put the same work on the target.
            work = work._replace(state=WorkState.MERGED, commit=commit)
        record_work(self._task.place, work)
        if work.state == WorkState.MERGED:
            return self._tidy(work)
        return f"nothing to merge, but {work.left_out}" if work.left_out else "nothing to merge"

    def _check(self, check: RunCheck) -> str:
        self._tell("checking")
        # The library itself keeps what the check changes out of the work.
        ending = run_now(dataclasses.replace(check, worktree=None, needs_work=False))
        self._check_output = ending.to_repair
        if ending.to_repair:
            self._tell_the_end_of(ending.to_repair.decode(errors="replace"))
        return "" if ending.is_done else ending.verdict.reason

    def _tidy(self, work: Work) -> str:
        """The record says `is_tidied` last, so that a merge that was killed is taken up again."""
        place, target = self._task.place, self._target
        landed = (
            f"merged into {target} as {work.commit[:12]}, {work.size}"
            if work.commit
            else f"{target} has its work"
        )
        if work.is_tidied and not os.path.lexists(self._worktree.path):
            return f"nothing to merge; it was {landed}" if work.commit else "nothing to merge"
        try:
            notes = remove_worktree(place, self._handle)
        except ExitError as refusal:
            notes = [str(refusal)]
        remove_rows({read_private(place).socket: [place.task_id]})
        record_work(place, work._replace(is_tidied=not os.path.lexists(self._worktree.path)))
        Queue(place.root).dispatch()  # A task that had failed counts as done now, for those that follow it.
        return "; ".join([landed, *notes])

    def _message(self) -> str:
        if self._options.message:
            return self._options.message
        task, summary = self._task, ""
        asked_for = [turn for turn in task.turns if not task.notes(turn).has_our_words]
        with contextlib.suppress(ExitError):  # Its log has gone.
            summary = redact_secrets(reread(task, asked_for[-1]).summary) if asked_for else ""
        subject = read_private(task.place).subject or task.title or self._handle
        return "\n\n".join(filter(None, [subject, "\n".join(map(printable, summary.splitlines()))]))

    def _fixable(self, error: ConflictError | CheckFailedError, *, may_fix: bool) -> ExitError:
        is_conflict, target = isinstance(error, ConflictError), self._worktree.target
        if not (is_conflict or self._check_output is not None):
            return ExitError(f"{error}; to merge without the check, add --no-check")
        if obstacle_to_resuming(self._task, read_private(self._task.place)):
            by_hand = f'cd "$(mw-cli path {self._handle})" && git merge {shlex.quote(target)}'
            return ExitError(f"{error}; it has no agent to ask, so mend that after: {by_hand}")
        if not may_fix or self._options.is_dry:
            fix = f"mw-cli merge {self._handle} --fix"
            return ExitError(f"{error}; to have its agent mend that, run: {fix}")
        stored_resumption(self._task)  # If that refuses, the worktree is left without markers.
        try:
            conflicts = mw_worktrees.merge_target_in(self._worktree)
        except WorktreeError as failure:
            return ExitError(f"{error}; {failure}")
        if conflicts:
            return _ToFixError(str(error), our_words.to_fix_conflict(target, conflicts))
        check = read_private(self._task.place).rules.check
        return _ToFixError(str(error), our_words.to_fix_check(target, check, self._check_output or b""))

    def _have_it_fixed(self, fault: _ToFixError) -> None:
        from .following_up import follow_up, send  # It is slow to import, and most merges need no turn.

        self._tell(f"{fault}; its agent is mending that")
        task = read_or_refuse(self._task.place)
        send(follow_up(task, resumption_of(task), fault.message, origin=Origin.FIX))
        await_ends([awaited := Awaited(read_or_refuse(task.place))])
        if awaited.task.state != OutcomeKind.DONE:
            raise ExitError(
                f"{fault}; the fix ended {state_line(awaited.task)}; see: mw-cli logs {self._handle}"
            )
        with contextlib.suppress(WorktreeError):  # The next attempt then says what is wrong.
            mw_worktrees.mark_resolved(self._worktree)
