"""Decide what to send, given the rows that are wanted and a view of herdr. Nothing here does any I/O."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from mw_herdr_client import Pane

from .rows import ELAPSED_TOKEN, NO_FOLLOWER_TOKEN, WORKSPACE_LABEL, labelled_task
from .steps import (
    NEW_PANE,
    ClosePane,
    DisownPane,
    MovePane,
    OpenPane,
    Release,
    RenameTab,
    Report,
    SetTokens,
    Step,
)
from .view import View
from .wanted import WantedRow


class Change(NamedTuple):
    """Steps that stand or fall together. After them, `pane` carries the row of `task`, if there is one."""

    steps: list[Step]
    task: WantedRow | None = None
    pane: Pane | None = None


class Plan(NamedTuple):
    """The changes make the view stale for the `postponed` tasks, which need a new view and another plan."""

    changes: list[Change]
    postponed: list[WantedRow]


def plan(view: View, wanted: Collection[WantedRow], unwanted: Collection[str] = ()) -> Plan:
    """The steps that give each wanted task its row, and take the rows of the `unwanted` id12s away."""
    wanted = [task for task in wanted if task.id12 not in view.unclear]
    kept = {task.id12: _pane_to_keep(view, task) for task in wanted}
    leaving = [
        pane
        for id12 in [*unwanted, *kept]
        for pane in view.ours.get(id12, ())
        if pane is not kept.get(id12) and id12 not in view.unclear
    ]
    result = Plan([Change(steps) for steps in _removals(view, leaving)], [])
    changed = {place for pane in leaving for place in (pane.tab_id, pane.workspace_id)}
    for task in wanted:
        pane = kept[task.id12]
        if not pane and not task.may_open:
            continue
        workspace_id = None if pane else _find_workspace(view)
        place = pane.tab_id if pane else workspace_id or WORKSPACE_LABEL
        if place in changed:
            result.postponed.append(task)
            continue
        if pane and _follows(view, pane, task):
            steps = _rename_tab(view, pane, task.row.label)
            steps += [] if task.row.is_shown_by(pane) else [Report(pane, task.row)]
        else:
            steps = _replace(view, pane, task) if pane else [_open(task, workspace_id)]
            steps.append(Report(pane := NEW_PANE, task.row))
            changed |= {place} - {workspace_id}
        if task.elapsed and pane.tokens.get(ELAPSED_TOKEN) != task.elapsed:
            steps.append(SetTokens(pane, {ELAPSED_TOKEN: task.elapsed}))
        result.changes.append(Change(steps, task, pane))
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
    if NO_FOLLOWER_TOKEN in pane.tokens:  # While that shell is busy, a new one would do no better.
        return view.content_of(pane) != "shell"
    return view.content_of(pane) in ("follower", "stand-in")


def _open(task: WantedRow, workspace_id: str | None) -> OpenPane:
    return OpenPane(task.row.label, task.launch, task.row.label, workspace_id, WORKSPACE_LABEL)


def _replace(view: View, old: Pane, task: WantedRow) -> list[Step]:
    """Applying a layout to the tab would be shorter, but it would end a pane that was just split off."""
    steps: list[Step] = [_open(task, old.workspace_id), MovePane(NEW_PANE, old)]
    # herdr lets no pane into a zoomed tab, so there the new one stays in a tab of its own.
    label = view.default_label(view.tabs[old.tab_id]) if view.is_zoomed(old.tab_id) else task.row.label
    return [*steps, *_rename_tab(view, old, label), ClosePane(old)]


def _rename_tab(view: View, pane: Pane, label: str) -> list[Step]:
    tab = view.tabs[pane.tab_id]
    is_ours = labelled_task(tab.label) == labelled_task(pane.label)
    return [RenameTab(tab.tab_id, label)] if is_ours and tab.label != label else []


def _removals(view: View, leaving: list[Pane]) -> Iterator[list[Step]]:
    for pane in leaving:
        steps: list[Step] = [Release(pane)] if pane.agent and "mw_outcome" in pane.tokens else []
        in_use = view.content_of(pane) == "program"
        others = [other for other in view.panes_in[pane.tab_id] if other is not pane]
        heirs = [other for other in others if labelled_task(other.label) == labelled_task(pane.label)]
        if (in_use or others) and all(heir in leaving for heir in heirs):
            steps += _rename_tab(view, pane, view.default_label(view.tabs[pane.tab_id]))
        yield [*steps, DisownPane(pane) if in_use else ClosePane(pane)]


def _find_workspace(view: View) -> str | None:
    """One with our label, the more so if it has our panes; else ours under a new name."""
    with_ours = {pane.workspace_id for pane in view.panes.values() if labelled_task(pane.label)}
    with_others = {pane.workspace_id for pane in view.panes.values() if not labelled_task(pane.label)}
    labelled = [space.workspace_id for space in view.workspaces if space.label == WORKSPACE_LABEL]
    labelled.sort(key=lambda workspace_id: workspace_id not in with_ours)
    return next(iter(labelled + sorted(with_ours - with_others)), None)
