"""`mw-cli merge`."""

import os
from typing import NamedTuple

from mw_follow_turn.transcript import clean
from mw_herdr_client.program import ExitError, Options, UsageError, complain
from mw_records import Standing, TaskPlace
from mw_worktrees import project_root

from ..command_line.removal_notes import KEPT_SHELL, removal_notes
from ..command_line.selecting import DRY_RUN_HELP, SELECTION_HELP, Refusals, selection_of
from ..command_line.telling import say, warn
from ..environment import working_folder
from ..landing.merging import Effect, Merged, MergeOptions, is_left_to_merge, merge, merging_order
from ..locating.naming import handle_of

USAGE = f"""Put each task's work on the branch from which it was started, as one commit, oldest first.

Usage:
  mw-cli merge [<task>...] [options]

A task's check has to pass on the very tree that will land. Your own uncommitted files are never touched,
and nothing is pushed.

Options:
{SELECTION_HELP}
  --fix               Have the task's agent mend a conflict or a failed check, and then try once more.
  --message=TEXT      The commit's message, if not the task's --title or files, and its summary.
  --no-check          Do not run the check.
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli merge dates
  mw-cli merge --done --fix

Exits 1 if a task could not be merged, or 75 if it was only in use. The others are merged even so.
"""

OUTPUT_LINES = 15


def act(options: Options) -> int:
    chosen, refusals = _merge_options_of(options), Refusals()
    selection = selection_of(options, by_default=lambda stage: stage.standing is Standing.DONE)
    tasks = sorted(refusals.own_tasks(selection, "merge", is_left_to_merge), key=merging_order)
    lines, codes, previewed, are_several = [], {refusals.exit_code}, set[TaskPlace](), len(tasks) > 1
    try:
        for number, task in enumerate(tasks, 1):
            handle = handle_of(task)
            subject = f"[{number}/{len(tasks)}] {handle}" if are_several else handle
            # A single merge shows its steps only to a person, so a script or a pane gets just its refusal.
            steps = _Steps(subject, is_shown=not chosen.is_dry and (are_several or os.isatty(2)))
            try:
                if are_several:
                    steps.tell("merging")
                merged = merge(task, chosen, steps, previewed)
            except ExitError as refusal:
                if not are_several:
                    raise ExitError(f"{handle} was not merged: {refusal}", refusal.code) from None
                steps.tell("not merged")
                lines.append(f"{handle}: not merged: {refusal}")
                codes.add(refusal.code)
                continue
            lines.append(f"{handle}: {_in_words(merged)}")
            previewed.update([task.place] if chosen.is_dry else [])
            if merged.has_kept_a_shell:
                warn(KEPT_SHELL)
    except KeyboardInterrupt:
        raise ExitError(
            "interrupted; nothing is half merged, and the same command finishes the job", 130
        ) from None
    finally:
        for line in lines:
            say(line)
    if len(previewed) > 1:
        warn("no check was run, and a conflict among these shows only when they are merged")
    return min(codes - {0}, default=0)


def _merge_options_of(options: Options) -> MergeOptions:
    if options["--message"] is not None and not options["--message"].strip():
        raise UsageError("--message must not be empty")
    return MergeOptions(
        message=options["--message"] or "",
        fix=options["--fix"],
        check=not options["--no-check"],
        is_dry=options["--dry-run"],
    )


def _in_words(merged: Merged) -> str:
    work, target = merged.work, merged.worktree.target
    # A selection takes the tasks of every project, so one other than the operator's is named.
    if merged.worktree.project != project_root(working_folder()):
        target += f" of {os.path.basename(merged.worktree.project)}"
    landed = f"merged into {target} as {work.commit[:12]}, {work.size}"
    match merged.effect:
        case Effect.NOTHING_TO_MERGE:
            return "nothing to merge"
        case Effect.WOULD_MERGE:
            return f"would merge {work.size} into {target}"
        case Effect.MERGED_EARLIER:
            return f"nothing to merge; it was {landed}" if work.commit else "nothing to merge"
        case Effect.MERGED:
            notes = [str(merged.removal_refusal)] if merged.removal_refusal else removal_notes(merged.removed)
            return "; ".join([landed if work.commit else f"{target} has its work", *notes])


class _Steps(NamedTuple):
    subject: str
    is_shown: bool

    def tell(self, step: str) -> None:
        if self.is_shown:
            complain(f"{self.subject}: {step}")

    def waiting(self) -> None:
        self.tell("waiting for another merge")

    def waiting_for_a_check(self) -> None:
        self.tell("waiting for another task's check")

    def checking(self) -> None:
        self.tell("checking")

    def refused_with(self, output: str) -> None:
        for line in clean(output).splitlines()[-OUTPUT_LINES:]:
            self.tell(f"│ {line}")

    def mending(self, fault: str, notice: str) -> None:
        self.tell(f"{fault}; its agent is mending that")
        if notice:
            complain(notice)
