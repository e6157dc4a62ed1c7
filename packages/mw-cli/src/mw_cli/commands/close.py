"""`mw-cli close`."""

from mw_herdr_client.program import Options
from mw_records import Stage, Standing, find_named, stage_of, task_name, task_names

from ..closing.closing import Closed, Closing, Extent, Skipped
from ..command_line.option_values import refuse_both
from ..command_line.removal_notes import KEPT_SHELL, removal_notes
from ..command_line.selecting import (
    DRY_RUN_HELP,
    Refusals,
    refuse_if_empty,
    selection_help,
    selection_of,
    warn_that_none_fits,
)
from ..command_line.telling import say, warn
from ..locating.lookup import Lookup
from ..locating.naming import called, handle_of
from ..locating.refusals import survivor_note

USAGE = f"""Remove the rows and worktrees of tasks that are not running, and delete their records.

Usage:
  mw-cli close [<task>...] [options]

A branch with work that its target lacks is kept. A task that has one, or that is queued, is closed only
if you name it.

Options:
{selection_help(Standing.WAITING, Standing.FAILED, Standing.DONE)}
  --finished          Those that have ended in any way, even if they wait for an answer.
  --keep              Remove only the rows.
  --discard           Throw unmerged work away too, and print the commit that still has it.
{DRY_RUN_HELP}
  -h --help           Show this text.

Examples:
  mw-cli close --done --dry-run
  mw-cli close dates csv
"""


def act(options: Options) -> int:
    refuse_both(options, "--keep", "--discard")
    refuse_if_empty(selection := selection_of(options))
    extent, is_dry = _extent_of(options), options["--dry-run"]
    lookup, refusals, named = Lookup(warn, to_change=True), Refusals(), []
    for word in selection.words:
        with refusals.noted():
            named.append(lookup.place(word))
    closing = Closing(named, selection, lookup, extent, is_dry=is_dry)
    if not (closing.places or selection.words):
        warn_that_none_fits(selection, lookup, "close")
    names = {find_named(name): f" ({name})" for name in task_names()}
    try:
        for place in closing.places:
            with refusals.noted():
                match closing.close(place):
                    case Closed() as closed:
                        _tell(task_name(place.task_id) + names.get(place, ""), closed, extent, is_dry=is_dry)
                    case Skipped() as skipped:
                        warn(_why_skipped(skipped))
    finally:
        has_kept_a_shell = closing.finish()
        if has_kept_a_shell:
            warn(KEPT_SHELL)
    return refusals.exit_code


def _extent_of(options: Options) -> Extent:
    if options["--keep"]:
        return Extent.ROW
    return Extent.ALL if options["--discard"] else Extent.ALL_BUT_UNMERGED_WORK


def _why_skipped(skipped: Skipped) -> str:
    if skipped.has_living_agent:
        return f"not closed: {survivor_note(skipped.task)}"
    handle = handle_of(skipped.task)
    land = {
        Stage.PUSHED: "git fetch once it is merged",
        Stage.READY: f"mw-cli merge {handle}",
        Stage.CONFLICT: f"mw-cli merge {handle} --fix",
    }.get(stage_of(skipped.task), f"mw-cli merge {handle} --force")
    ways_out = f"{land}, or keep its branch with: mw-cli close {handle}"
    return f"skipped {called(skipped.task)}, which has unmerged work; run: {ways_out}"


def _tell(task: str, closed: Closed, extent: Extent, *, is_dry: bool) -> None:
    if extent is Extent.ROW:
        verb = "would remove the row of" if is_dry else "removed the row of"
    else:
        verb = "would close" if is_dry else "closed"
    notes = removal_notes(closed.removed)
    if closed.would_part_with_work:
        notes.append("discarding its work" if extent is Extent.ALL else "keeping its branch")
    say("; ".join([f"{verb} {task}", *notes]))
