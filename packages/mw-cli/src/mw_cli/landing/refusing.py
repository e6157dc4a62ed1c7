"""Say why a task has not landed and what to type next, and remember that if its work is the cause."""

import contextlib
import shlex

from mw_agents.verdict import most_telling_line
from mw_herdr_client.program import ExitError
from mw_herdr_client.text import redact_secrets
from mw_records import Action, RecordError, Task, WorkState, read_private, read_task, stage_of
from mw_records.store import record_work
from mw_records.stored_text import DETAIL_BYTES, storable
from mw_worktrees import (
    CommitRefusedError,
    ConflictError,
    HalfWrittenError,
    RemoteError,
    WorktreeError,
    target_name,
)

from ..environment import without_credentials
from ..locating.naming import handle_of
from ..locating.refusals import cause_of
from ..resuming.obstacles import obstacle_to_resuming
from ..worktrees.stored import worktree_or_refuse
from .batch import Batch, LandingOptions, Verb
from .faults import BrokenTargetError, CheckFailedError, HeldUpError, can_be_mended


def refuse(task: Task, error: Exception, batch: Batch) -> None:
    batch.faults[task.place] = error
    if isinstance(error, ExitError):
        batch.results[task.place] = error
        return
    if output := _output_of(error):
        batch.progress.refused_with(task, output)
    cause = _cause(error, task)
    if isinstance(error, ConflictError | CheckFailedError | CommitRefusedError) and not batch.options.is_dry:
        _remember(task, cause)
    batch.results[task.place] = ExitError(redact_secrets(f"{cause}; {_way_out(error, task, batch)}"))


def _output_of(error: Exception) -> str:
    if isinstance(error, CheckFailedError) and error.fault:
        return error.fault.output.decode(errors="replace")
    return error.output if isinstance(error, CommitRefusedError | RemoteError) else ""


def _cause(error: Exception, task: Task) -> str:
    match error:
        case HeldUpError():
            return f"it starts from the work of {handle_of(error.earlier)}"
        case CommitRefusedError():
            return f"{error}: {most_telling_line(error.output)} (see: mw-cli logs {handle_of(task)})"
        case OSError():
            return f"its records cannot be written ({cause_of(error)})"
    return str(error)


def _way_out(error: Exception, task: Task, batch: Batch) -> str:
    verb, handle = batch.options.verb, handle_of(task)
    again = f"then run: mw-cli {verb} {handle}"
    unchecked = f"; to {verb} without the check, add --no-check" if batch.options.check else ""
    match error:
        case HeldUpError():
            return _way_past(error.earlier, task, batch)
        case _ if can_be_mended(error) and verb is not Verb.UNDO:
            return _way_to_mend(task, batch.options)
        case ConflictError():
            return "revert it by hand, with git revert"
        case CheckFailedError():
            return f"see: mw-cli logs {handle}{unchecked}"
        case BrokenTargetError():
            return f"see: mw-cli logs {handle_of(error.logged_in)}{unchecked}"
        case HalfWrittenError():
            return f"copy any that you have edited since, and then finish it with: {error.way_out}"
        case WorktreeError():
            return f"{error.way_out}, {again}"
    return f"to finish the job, mend that, {again}"


def _way_to_mend(task: Task, options: LandingOptions) -> str:
    handle = handle_of(task)
    if obstacle_to_resuming(task, read_private(task.place)):
        target = shlex.quote(target_name(worktree_or_refuse(task)))
        merging = f"git add -A && git commit -qm Work; git merge {target}"
        return f'it has no agent to ask, so mend that after: cd "$(mw-cli path {handle})" && {merging}'
    force = "" if stage_of(task).allows(Action.MERGE) else " --force"
    into = f" --into={shlex.quote(options.into)}" if options.into and options.is_dry else ""
    return f"to have its agent mend that, run: mw-cli {options.verb} {handle} --fix{force}{into}"


def _way_past(earlier: Task, task: Task, batch: Batch) -> str:
    verb, target = batch.options.verb, batch.options.into or worktree_or_refuse(task).target
    is_ready = stage_of(earlier).allows(Action.MERGE) and earlier.place not in batch.results
    if verb is Verb.MERGE and is_ready:
        into = "" if worktree_or_refuse(earlier).target == target else f" --into={shlex.quote(target)}"
        return f"run: mw-cli merge {handle_of(earlier)} {handle_of(task)}{into}"
    where = f"the upstream of {target}" if verb is Verb.PUSH else target
    return f"once {where} has that, run: mw-cli {verb} {handle_of(task)}"


def _remember(task: Task, cause: str) -> None:
    with contextlib.suppress(OSError, RecordError):  # The operator is told all the same.
        if (work := read_task(task.place).work) and work.state == WorkState.UNMERGED:
            record_work(task.place, work._replace(refusal=storable(without_credentials(cause), DETAIL_BYTES)))
