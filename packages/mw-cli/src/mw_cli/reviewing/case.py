"""A task as it stands when it is put before the operator."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from mw_records import (
    Action,
    Attachment,
    Private,
    Sides,
    Stage,
    Standing,
    Task,
    Work,
    WorkState,
    read_private,
    stage_of,
)
from mw_records.store import attached, change_private, locked, record_work
from mw_worktrees import FileChange, Patch, WorktreeError

from ..checking.checker import CheckLine
from ..landing.admission import examine
from ..landing.batch import LandingOptions, Verb, side_by_side
from ..landing.message import commit_message
from ..locating.lookup import read_or_refuse
from ..locating.naming import handle_of
from ..locating.refusals import refuse_if_busy
from ..running.between_turns import plan_of
from ..worktrees.stored import stacked_under, worktree_at


class Case(NamedTuple):
    task: Task
    seen: Sides = Sides()
    verb: Verb = Verb.MERGE
    files: Sequence[FileChange] = ()
    message: str = ""
    check: str = ""
    follows: Sequence[str] = ()
    """The tasks from whose unmerged work it starts."""
    conflicts: Sequence[tuple[str, Sequence[str]]] = ()
    """The target or another task, and the files."""

    @property
    def work(self) -> Work:
        return self.task.work or Work()

    @property
    def can_be_accepted(self) -> bool:
        return stage_of(self.task).standing is Standing.DONE and bool(self.files or self.work.holds)


def needs_a_decision(task: Task) -> bool:
    """A plain command that has left no work can be neither answered nor landed."""
    stage, has_agent = stage_of(task), any(turn.agent != "command" for turn in task.all_turns)
    return (
        task.ours
        and (stage.allows(Action.VISIT) or stage is Stage.UNCHANGED)
        and bool(has_agent or task.work)
    )


def case_of(task: Task, others: Sequence[Task]) -> Case:
    """It saves the work first, so that what is shown is what would land."""
    with attached(task.place, Attachment.CHECKING, partial(refuse_if_busy, action=Action.CHECK)):
        task, private = read_or_refuse(task.place), read_private(task.place)
        if not (stored := private.worktree):
            return Case(task)
        verb = Verb.PUSH if stored.is_for_upstream else Verb.MERGE
        examined = examine(task, LandingOptions(verb))
    task, offer = read_or_refuse(task.place), examined.offer
    if not task.has_unmerged_work:
        return Case(task, verb=verb)
    under = [each for each in map(read_or_refuse, stacked_under(task)) if each.has_unmerged_work]
    patch = Patch(offer.worktree, offer.before, offer.after)
    with_target = [] if under else [(stored.target, patch.conflicts_with_target())]
    rivals = [other for other in others if _may_conflict(other, task, private)]
    with_others = zip(map(handle_of, rivals), side_by_side(partial(_conflicts, patch), rivals), strict=True)
    return Case(
        task,
        private.seen if task.work and private.seen_turn > task.work.began_after_turn else Sides(),
        verb,
        offer.work.files,
        commit_message(task, offer, offer.work),
        CheckLine.of(private.rules, plan_of(task).shell()).line,
        list(map(handle_of, under)),
        [(name, files) for name, files in (*with_target, *with_others) if files],
    )


def _may_conflict(other: Task, task: Task, private: Private) -> bool:
    theirs, ours = read_private(other.place).worktree, private.worktree
    if not (theirs and ours and other.work and task.work and other.has_unmerged_work and other.work.fork):
        return False
    are_stacked = task.place.key in other.work.stacked_on or other.place.key in task.work.stacked_on
    return (
        other.place != task.place
        and not are_stacked
        and (theirs.project, theirs.target) == (ours.project, ours.target)
    )


def _conflicts(patch: Patch, other: Task) -> list[str]:
    with suppress(WorktreeError):  # Its own screen will say what is wrong with it.
        if other.work and (worktree := worktree_at(other.place)):
            return patch.conflicts_with(Patch(worktree, *other.work.sides))
    return []


def accept(case: Case) -> None:
    """A hold that has come since the screen was shown is not accepted, nor any of other work."""
    with locked(case.task.place.folder):
        if read_or_refuse(case.task.place).work == case.work:
            record_work(case.task.place, case.work.as_accepted())


def note_as_seen(case: Case) -> None:
    turn = case.task.turns[-1].number
    change_private(case.task.place, lambda private: private._replace(seen=case.work.sides, seen_turn=turn))


def keep_message(case: Case, message: str) -> None:
    turn = case.task.turns[-1].number
    change_private(
        case.task.place, lambda private: private._replace(own_message=message, own_message_turn=turn)
    )


def followers_of(task: Task, tasks: Sequence[Task]) -> list[Task]:
    """Those that start from its work or wait for it, directly or through others."""
    found = [task]
    for earlier in found:  # The list grows as it is walked.
        found += [each for each in tasks if each not in found and _follows(each, earlier.place.key)]
    return found[1:]


def _follows(task: Task, key: str) -> bool:
    builds_on_it = task.work and task.work.state != WorkState.MERGED and key in task.work.stacked_on
    return bool(builds_on_it or (task.queued_turn and key in task.queue.after))
