"""Put the work of tasks on their target, with one fast-forward."""

import contextlib
from collections.abc import Sequence

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Work
from mw_records.store import record_work
from mw_worktrees import SavedWork, Worktree, WorktreeError

from ..locating.lookup import Lookup
from ..worktrees.saving import described, save_and_record
from .batch import Batch, Effect, Entrant, Landed
from .refusing import refuse
from .workbench import Built, Ground, build

ATTEMPTS = 3


def merge(entrants: Sequence[Entrant], batch: Batch) -> None:
    """They must share their project and their target."""
    worktree = entrants[0].offer.worktree
    if batch.options.is_dry:
        built = build(entrants, _ground(worktree), batch)
        for entrant, _ in built.commits:
            batch.results[entrant.task.place] = Landed(
                Effect.WOULD_LAND, worktree, entrant.task.work or Work()
            )
    else:
        built, landed = advance_target(entrants, batch)
        for (entrant, _), found in zip(built.commits, landed, strict=True):
            task, its_worktree = entrant.task, entrant.offer.worktree
            record_work(task.place, work := described(found, task, its_worktree))
            batch.results[task.place] = Landed(Effect.MERGED, its_worktree, work)
        record_parents_work(worktree)
    for entrant, fault in built.faults:
        refuse(entrant.task, fault, batch)


def advance_target(entrants: Sequence[Entrant], batch: Batch) -> tuple[Built, list[SavedWork]]:
    """If the operator commits while the batch is being checked, it is built again on top of that."""
    worktree = entrants[0].offer.worktree
    with mw_worktrees.landing(worktree, lambda: batch.progress.step("waiting for another merge")) as landing:
        for _ in range(ATTEMPTS):
            built = build(entrants, ground := _ground(worktree), batch)
            offers = [(entrant.offer, commit) for entrant, commit in built.commits]
            if (landed := landing.advance(ground.way.tip, offers)) is not None:
                return built, landed
            batch.progress.step(f"{worktree.target} has moved, so the batch is built again")
    raise WorktreeError(f"{worktree.target} moved during each of {ATTEMPTS} tries", way_out="let it rest")


def _ground(worktree: Worktree) -> Ground:
    return Ground(mw_worktrees.way_to_target(worktree), worktree.target, worktree.target)


def record_parents_work(worktree: Worktree) -> None:
    """The work has landed in another task's worktree, whose last check says nothing of it."""
    if worktree.parent and (parent := mw_worktrees.worktree_in(worktree.parent)):
        with contextlib.suppress(ExitError):  # It has been closed.
            save_and_record(Lookup().task(parent.key), parent)
