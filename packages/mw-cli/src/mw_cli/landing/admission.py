"""Hold a batch's tasks still, ask git how each stands, and let in those whose work may land."""

import contextlib
import resource
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import mw_worktrees
from mw_herdr_client.polling import polls
from mw_herdr_client.program import ExitError
from mw_records import (
    Action,
    Attachment,
    Check,
    Private,
    Stage,
    TakenBack,
    Task,
    TaskPlace,
    Work,
    WorkState,
    stage_of,
)
from mw_records.store import attached, change_private, record_work
from mw_worktrees import ConflictError, Worktree, WorktreeError

from ..checking.checker import CheckLine
from ..holding.rules import with_holds, with_untried_tests
from ..locating.lookup import read_or_refuse
from ..locating.naming import handle_of
from ..locating.refusals import BeingMergedError, refuse_if_busy
from ..running.between_turns import plan_of
from ..worktrees.saving import described, record_what_git_says
from ..worktrees.stored import stacked_under, worktree_or_refuse
from .batch import Batch, Effect, Entrant, Landed, LandingOptions, side_by_side
from .faults import HeldUpError
from .refusing import refuse

_SPARE_DESCRIPTORS = 256


@contextlib.contextmanager
def held_still(tasks: Sequence[Task], batch: Batch) -> Iterator[list[Task]]:
    """No turn begins in their worktrees meanwhile, and another batch that has one of them waits.

    Every batch takes its tasks in the same order, so two never wait for each other.
    """
    _allow_open_files(len(tasks) + _SPARE_DESCRIPTORS)
    with contextlib.ExitStack() as holding:
        held = []
        for task in tasks:
            try:
                held.append(_hold(task.place, holding, batch))
            except (ExitError, OSError) as error:
                refuse(task, error, batch)
        yield held


def _allow_open_files(count: int) -> None:
    """Each task that is held takes one, and macOS allows only 256 unless it is asked."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (count, hard))


def _hold(place: TaskPlace, holding: contextlib.ExitStack, batch: Batch) -> Task:
    guard = partial(refuse_if_busy, action=Action.FORCE)
    for _ in polls(0.1):
        try:
            if batch.options.is_dry:
                guard(read_or_refuse(place))
            else:
                holding.enter_context(attached(place, Attachment.MERGING, guard))
            break
        except BeingMergedError:
            batch.progress.step("waiting for another merge")
    return read_or_refuse(place)


def admit(tasks: Sequence[Task], batch: Batch) -> list[Entrant]:
    """Each of the others gets its result. The tasks must be held still, and be oldest first."""

    def examined(task: Task) -> Entrant | None:
        try:
            return examine(task, batch.options)
        except (ExitError, WorktreeError, OSError) as error:
            refuse(task, error, batch)
            return None

    entrants: dict[TaskPlace, Entrant] = {}
    for entrant in filter(None, side_by_side(examined, tasks)):
        task, work = entrant.task, entrant.task.work or Work()
        # Work that has been taken back altogether is still on the remote branch.
        is_withdrawn = batch.options.pushes and stage_of(task) is Stage.UNCHANGED
        if work.state != WorkState.UNMERGED and not (is_withdrawn and entrant.offer.has_more_than_was_pushed):
            effect = Effect.MERGED_EARLIER if stage_of(task) is Stage.MERGED else Effect.NOTHING
            batch.results[task.place] = Landed(
                effect, entrant.offer.worktree, work, remote_branch=entrant.offer.only_on
            )
            continue
        try:
            _refuse_unless_ready(entrant, batch.options)
            if entrant.offer.fault:
                raise entrant.offer.fault
            joining = {} if batch.options.pushes else entrants
            entrants[task.place] = entrant._replace(
                after=list(_followed(task, entrant.offer.worktree, joining, is_dry=batch.options.is_dry))
            )
        except (ExitError, WorktreeError, HeldUpError) as error:
            refuse(task, error, batch)
    return list(entrants.values())


def examine(task: Task, options: LandingOptions) -> Entrant:
    """It saves the work, so that a person's edits count, and records what git says of it."""

    def looked_at(task: Task, worktree: Worktree) -> Entrant:
        offer = mw_worktrees.offer_of(worktree, is_dry=options.is_dry)
        work, plan = described(offer.work, task, worktree), plan_of(task)
        if is_forced and options.shown.get(task.place) == work.tree:
            work = work.as_accepted()  # A pane has shown the holds on record, and no others.
        work = with_holds(work, worktree, plan.private)
        if options.check:
            work = with_untried_tests(work, worktree, CheckLine.of(plan.private.rules, plan.shell()))
        if is_forced and task.place not in options.shown:
            work = work.as_accepted()
        if work != task.work and not options.is_dry:
            record_work(task.place, work)
        return Entrant(replace(task, work=work), offer)

    stored, is_forced = worktree_or_refuse(task), options.force and task.place in options.named
    if (wanted := aimed(stored, options)) == stored:
        return looked_at(task, stored)
    # Work that is merged would seem to have been reset away from any other target.
    if task.work and not task.has_unmerged_work:
        if not (entrant := looked_at(task, stored)).task.has_unmerged_work:
            return entrant
        task = entrant.task
    if not options.is_dry:
        _store(task.place, wanted)
    return looked_at(task, wanted)


def aimed(worktree: Worktree, options: LandingOptions) -> Worktree:
    if options.into not in ("", worktree.target):
        worktree = worktree._replace(target=options.into, parent="")
    return worktree._replace(is_for_upstream=options.pushes)


def _store(place: TaskPlace, worktree: Worktree) -> None:
    mw_worktrees.aim(worktree)

    def changed(private: Private) -> Private:
        stored = private.worktree and private.worktree._replace(
            target=worktree.target, parent=worktree.parent, is_for_upstream=worktree.is_for_upstream
        )
        return private._replace(worktree=stored)

    change_private(place, changed)


def _refuse_unless_ready(entrant: Entrant, options: LandingOptions) -> None:
    task = entrant.task
    stage, handle, work = stage_of(task), handle_of(task), task.work or Work()
    if options.shown.get(task.place, work.tree) != work.tree:
        raise ExitError(f"its work has changed since it was shown; see it again with: mw-cli review {handle}")
    was_only_taken_off = work.taken_back in (TakenBack.RESET, TakenBack.DELETED) and len(work.holds) == 1
    only_needs_naming = stage is Stage.HELD and was_only_taken_off
    if stage.allows(Action.MERGE) or stage is Stage.UNCHANGED:
        return
    if task.place in options.named and ((options.force and not work.holds) or only_needs_naming):
        return
    command = f"mw-cli {options.verb} {handle}{'' if only_needs_naming else ' --force'}"
    if isinstance(entrant.offer.fault, ConflictError):
        raise ExitError(f"{entrant.offer.fault}; to have its agent mend that, run: {command} --fix")
    if stage is Stage.HELD:
        way_out = f"read it with: mw-cli review {handle}, or to land it even so, run: {command}"
        raise ExitError(f"it is held, because {'; '.join(work.holds)}; {way_out}")
    outcome, go_on = task.turns[-1].outcome, "retry" if stage.allows(Action.RETRY) else "reply"
    cause = f"it is unfinished ({outcome}); go on with: mw-cli {go_on} {handle}"
    unchecked = " --no-check" * (task.turns[-1].notes.check == Check.FAILED)
    raise ExitError(f"{cause}, or land it as it is with: {command}{unchecked}")


def _followed(
    task: Task, worktree: Worktree, joining: dict[TaskPlace, Entrant], *, is_dry: bool
) -> Iterator[Task]:
    """Those among `joining` from whose work it starts. It raises if it needs the work of any other task."""
    places = stacked_under(task)
    for place in places:  # The list grows as it is walked.
        if place in joining:
            yield joining[place].task
            continue
        if not is_dry:  # What others have pushed to its branch may be what was merged.
            record_what_git_says(place)
        theirs = worktree_or_refuse(earlier := read_or_refuse(place))
        theirs = theirs._replace(target=worktree.target, is_for_upstream=worktree.is_for_upstream)
        if not mw_worktrees.is_merged(theirs, counts_either=False):
            raise HeldUpError(earlier)
        if earlier.work and earlier.work.state == WorkState.EMPTY:  # It has only passed others' work on.
            places += [each for each in stacked_under(earlier) if each not in places]
