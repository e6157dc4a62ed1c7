"""Compare each wanted row with the view, and gather the changes that can be made together."""

from collections.abc import Collection
from typing import NamedTuple

from mw_herdr_client import Pane
from mw_records import Stage

from ..rows import ATTACHED_TOKEN, ELAPSED_TOKEN, shows
from ..view import View
from ..wanted import WantedRow
from .placement import Placement, open_pane, replace_pane, settle_pane
from .removal import remove_panes
from .steps import NEW_PANE, ClearMetadata, Release, Report, SetTokens, Step


class Change(NamedTuple):
    """Steps that stand or fall together. After them, `pane` is the pane of `task`, if there is one."""

    steps: list[Step]
    task: WantedRow | None = None
    pane: Pane | None = None


class Plan(NamedTuple):
    """The changes to make now, and the `postponed` tasks, whose places those changes will disturb.

    Those tasks need a new view and another plan.
    """

    changes: list[Change]
    postponed: list[WantedRow]


def plan(view: View, wanted: Collection[WantedRow], unwanted: Collection[str] = ()) -> Plan:
    """The steps that give each wanted task its row, and take the rows of the `unwanted` id12s away."""
    wanted = [task for task in wanted if task.id12 not in view.unclear]
    kept = {task.id12: _pane_to_keep(view, task) for task in wanted if not task.is_handed_over}
    leaving = [
        pane
        for id12 in [*unwanted, *kept]
        for pane in view.ours.get(id12, ())
        if pane is not kept.get(id12) and id12 not in view.unclear
    ]
    removals = remove_panes(view, leaving)
    result = Plan([Change(removal.steps) for removal in removals], [])
    stale = {place for removal in removals for place in removal.disturbs}
    for task in wanted:
        if task.is_handed_over:
            result.changes.extend(_hand_over(task, pane) for pane in view.ours.get(task.id12, ()))
        elif kept[task.id12] or task.may_open:
            pane, placement = _place(view, task, kept[task.id12])
            if stale & placement.relies_on:
                result.postponed.append(task)
            else:
                stale |= placement.disturbs
                result.changes.append(Change([*placement.steps, *_reports(task, pane)], task, pane))
    return result


def _pane_to_keep(view: View, task: WantedRow) -> Pane | None:
    """The pane that follows the newest turn, or else one whose place a new pane can take."""
    usable = [
        pane
        for pane in view.ours.get(task.id12, ())
        if _follows(view, pane, task) or view.content_of(pane) != "program"
    ]
    return max(usable, key=lambda pane: _follows(view, pane, task), default=None)


def _follows(view: View, pane: Pane, task: WantedRow) -> bool:
    if pane.label != task.row.label or task.needs_new_pane:
        return False
    if ATTACHED_TOKEN in pane.tokens and pane.agent:
        # The agent's own screen ran in this pane. When herdr notices that the agent has left, it will drop
        # our report, so the row needs a new pane.
        return False
    if task.row.tokens["mw_outcome"] == Stage.QUEUED != pane.tokens.get("mw_outcome"):
        # The follower of a turn that has ended sleeps, so it would go on offering the keys of a task at rest.
        return False
    return view.content_of(pane) in ("follower", "stand-in")


def _place(view: View, task: WantedRow, kept: Pane | None) -> tuple[Pane, Placement]:
    if kept is None:
        return NEW_PANE, open_pane(view, task)
    if _follows(view, kept, task):
        return kept, settle_pane(view, task, kept)
    return NEW_PANE, replace_pane(view, task, kept)


def _reports(task: WantedRow, pane: Pane) -> list[Step]:
    steps: list[Step] = [] if shows(pane, task.row) else [Report(pane, task.row)]
    if task.elapsed and pane.tokens.get(ELAPSED_TOKEN) != task.elapsed:
        steps.append(SetTokens(pane, {ELAPSED_TOKEN: task.elapsed}))
    return steps


def _hand_over(task: WantedRow, pane: Pane) -> Change:
    """The pane stays as it is, because the agent's own screen may be running in it."""
    steps: list[Step] = []
    if "mw_outcome" in pane.tokens:
        steps += [Release(pane)] if pane.agent else []
        steps.append(ClearMetadata(pane, {"mw_outcome": "", "mw_detail": "", ATTACHED_TOKEN: "1"}))
    return Change(steps, task, pane)
