"""Put each task's work on a branch of the remote, for a target that only takes pull requests."""

from collections.abc import Sequence

import mw_worktrees
from mw_herdr_client.program import ExitError
from mw_records import Work
from mw_records.store import record_work
from mw_worktrees import Destination, Way, WorktreeError

from .. import durations
from ..locating.naming import handle_of
from ..running.between_turns import plan_of
from ..worktrees.saving import described
from .batch import Batch, Effect, Entrant, Landed
from .message import commit_message
from .pull_requests import pull_request_for
from .refusing import refuse
from .workbench import Ground, build


def push(entrants: Sequence[Entrant], batch: Batch) -> None:
    for entrant in entrants:
        try:
            destination = mw_worktrees.destination_of(entrant.offer)
            # Hooks see the branch that is pushed, since many a project's refuse a commit on its target.
            ground = Ground(Way(destination.base), destination.upstream.name, destination.branch)
            offer = entrant.offer._replace(pushed=destination.pushed)
            built = build([entrant._replace(offer=offer)], ground, batch)
            for _, fault in built.faults:
                refuse(entrant.task, fault, batch)
            for _, commit in built.commits:
                batch.results[entrant.task.place] = _send(entrant, destination, commit, batch)
        except WorktreeError as error:
            refuse(entrant.task, error, batch)


def _send(entrant: Entrant, destination: Destination, commit: str, batch: Batch) -> Landed:
    task, offer, options = entrant.task, entrant.offer, batch.options
    landed = Landed(Effect.NOTHING, offer.worktree, task.work or Work(), remote_branch=destination.name)
    if commit == destination.base:
        return landed
    is_new = commit != destination.pushed
    if options.is_dry:
        return landed._replace(effect=Effect.WOULD_LAND if is_new else Effect.PUSHED_EARLIER)
    batch.progress.step(f"pushing {handle_of(task)}")
    hook_seconds = durations.seconds_in(plan_of(task).shell().settings.check_timeout) or 0
    found = mw_worktrees.send(offer, destination, commit, hook_seconds)
    # Its worktree now has the upstream's files too, but the work is what was accepted.
    accepted = landed.work.accepted
    work = described(found, task, offer.worktree)._replace(refusal="", taken_back=None, accepted=accepted)
    record_work(task.place, work, is_checked=options.check and is_new)
    landed = landed._replace(effect=Effect.PUSHED if is_new else Effect.PUSHED_EARLIER, work=work)
    if not options.opens_pull_request:
        return landed
    try:
        message = options.message or commit_message(task, offer, found)
        return landed._replace(pull_request=pull_request_for(offer.worktree, destination, message))
    except ExitError as error:
        return landed._replace(trouble=error)
