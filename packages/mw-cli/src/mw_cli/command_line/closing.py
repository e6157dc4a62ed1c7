"""Close tasks, and say what became of each."""

from mw_records import Stage, find_named, stage_of, task_name, task_names

from ..closing.closing import Closed, Closing, Extent, Skipped
from ..locating.naming import called, handle_of
from ..locating.refusals import survivor_note
from .removal_notes import KEPT_SHELL, removal_notes
from .selecting import Refusals
from .telling import say, warn


def close_and_tell(closing: Closing, refusals: Refusals) -> None:
    names = {find_named(name): f" ({name})" for name in task_names()}
    try:
        for place in closing.places:
            with refusals.noted():
                match closing.close(place):
                    case Closed() as closed:
                        _tell(task_name(place.task_id) + names.get(place, ""), closed, closing)
                    case Skipped() as skipped:
                        warn(_why_skipped(skipped))
    finally:
        has_kept_a_shell = closing.finish()
        if has_kept_a_shell:
            warn(KEPT_SHELL)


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


def _tell(task: str, closed: Closed, closing: Closing) -> None:
    extent, is_dry = closing.extent, closing.is_dry
    if extent is Extent.ROW:
        verb = "would remove the row of" if is_dry else "removed the row of"
    else:
        verb = "would close" if is_dry else "closed"
    notes = removal_notes(closed.removed)
    if closed.would_part_with_work:
        notes.append("discarding its work" if extent is Extent.ALL else "keeping its branch")
    say("; ".join([f"{verb} {task}", *notes]))
