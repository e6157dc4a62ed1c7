"""Say why a task has not landed and what to type next, and remember that if its work is the cause."""

import contextlib
import shlex

from mw_agents.verdict import most_telling_line
from mw_herdr_client.program import ExitError
from mw_herdr_client.text import redact_secrets
from mw_records import Action, RecordError, Task, WorkState, read_task, stage_of
from mw_records.store import record_work
from mw_records.stored_text import DETAIL_BYTES, storable
from mw_worktrees import CommitRefusedError, ConflictError, HalfWrittenError, RemoteError, WorktreeError

from ..locating.naming import handle_of
from ..locating.refusals import cause_of
from ..worktrees.stored import worktree_or_refuse
from .batch import Batch
from .faults import BrokenTargetError, CheckFailedError, HeldUpError
from .fixing import way_to_fix


def refuse(task: Task, error: Exception, batch: Batch) -> None:
    """Call this while the task is held still. With `--fix`, its worktree is made ready for its agent."""
    if isinstance(error, ExitError):
        batch.results[task.place] = error
        return
    if output := _output_of(error):
        batch.progress.refused_with(task, output)
    if isinstance(error, HeldUpError):
        batch.held_up.append(task)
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
    again, unchecked = f"then run: mw-cli {verb} {handle}", f"to {verb} without the check, add --no-check"
    match error:
        case HeldUpError():
            return _way_past(error.earlier, task, batch)
        case ConflictError() if verb == "undo":
            return "revert it by hand, with git revert"
        case ConflictError() | CheckFailedError(fault=(_, *_)) if verb != "undo":
            return way_to_fix(task, error, batch)
        case CheckFailedError():
            return f"see: mw-cli logs {handle}; {unchecked}"
        case BrokenTargetError():
            return f"see: mw-cli logs {handle_of(error.logged_in)}; {unchecked}"
        case HalfWrittenError():
            return f"copy any that you have edited since, and then finish it with: {error.way_out}"
        case WorktreeError():
            return f"{error.way_out}, {again}"
    return f"to finish the job, mend that, {again}"


def _way_past(earlier: Task, task: Task, batch: Batch) -> str:
    verb, target = batch.options.verb, batch.options.into or worktree_or_refuse(task).target
    is_ready = stage_of(earlier).allows(Action.MERGE) and earlier.place not in batch.results
    if verb == "merge" and is_ready:
        into = "" if worktree_or_refuse(earlier).target == target else f" --into={shlex.quote(target)}"
        return f"run: mw-cli merge {handle_of(earlier)} {handle_of(task)}{into}"
    where = f"the upstream of {target}" if verb == "push" else target
    return f"once {where} has that, run: mw-cli {verb} {handle_of(task)}"


def _remember(task: Task, cause: str) -> None:
    with contextlib.suppress(OSError, RecordError):  # The operator is told all the same.
        if (work := read_task(task.place).work) and work.state == WorkState.UNMERGED:
            record_work(task.place, work._replace(refusal=storable(cause, DETAIL_BYTES)))
