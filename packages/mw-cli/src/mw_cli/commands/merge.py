"""`mw-cli merge`."""

import os
from functools import partial

from mw_herdr_client.program import ExitError, Options, UsageError, complain
from mw_records import Task, TaskPlace

from ..tasks.describing import say
from ..tasks.each_task import Refusals
from ..tasks.refusals import handle_of
from ..tasks.selection import DRY_RUN_HELP, SELECTION_HELP, Selection, Standing
from ..turns.merging import Merge, MergeOptions

USAGE = f"""Put each task's work on the branch from which it was started, as one commit, oldest first.

Usage:
  mw-cli merge [<task>...] [options]

A task's check has to pass on the very tree that will land. Your own uncommitted files are never touched,
and nothing is pushed.

Options:
{SELECTION_HELP}
  --fix               Have the task's agent mend a conflict or a failed check, and then try once more.
  --message=TEXT      The commit's message, if not the task's title and summary.
  --no-check          Do not run the check.
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli merge dates
  mw-cli merge --done --fix

Exits 1 if a task could not be merged, or 75 if it was only in use. The others are merged even so.
"""


def act(options: Options) -> int:
    if options["--message"] is not None and not options["--message"].strip():
        raise UsageError("--message must not be empty")
    chosen = MergeOptions(
        options["--message"] or "", options["--fix"], not options["--no-check"], options["--dry-run"]
    )
    refusals, selection = Refusals(), Selection.parse(options, by_default=[Standing.DONE])
    tasks = sorted(
        refusals.own_tasks(selection, "merge", _has_worktree), key=lambda task: task.details.created_at_millis
    )
    lines, codes, merged = [], {refusals.exit_code}, set[TaskPlace]()
    try:
        for number, task in enumerate(tasks, 1):
            handle = handle_of(task)
            tell = partial(_tell, f"[{number}/{len(tasks)}] {handle}" if tasks[1:] else handle)
            try:
                if tasks[1:] and not chosen.is_dry:
                    tell("merging")
                lines.append(f"{handle}: {Merge(task, chosen, tell, merged).run()}")
                merged.update([task.place] if chosen.is_dry else [])
            except ExitError as refusal:
                if not tasks[1:]:
                    raise ExitError(f"{handle} was not merged: {refusal}", refusal.code) from None
                lines.append(f"{handle}: not merged: {refusal}")
                codes.add(refusal.code)
                if not chosen.is_dry:
                    tell("not merged")
    except KeyboardInterrupt:
        raise ExitError(
            "interrupted; nothing is half merged, and the same command finishes the job", 130
        ) from None
    finally:
        for line in lines:
            say(line)
    if chosen.is_dry and len(merged) > 1:
        complain("mw-cli: no check was run, and a conflict among these shows only when they are merged")
    return min(codes - {0}, default=0)


def _tell(subject: str, step: str) -> None:
    """A single merge shows its steps only to a person, so that a script or a pane gets just its refusal."""
    if subject.startswith("[") or os.isatty(2):
        complain(f"{subject}: {step}")


def _has_worktree(task: Task) -> bool:
    return task.details.work is not None and not task.details.work.is_tidied
