"""Put a task's pane where it belongs: in its folder's workspace, in a grid, or where its last pane was."""

from itertools import count
from typing import NamedTuple

from mw_herdr_client import Direction, Pane
from mw_records.row import POOL_NAME

from ..rows import labelled_task
from ..view import View
from ..wanted import WORKSPACE_MARK, Home, WantedRow
from . import grid
from .steps import NEW_PANE, ClosePane, MovePane, OpenPane, RenameTab, Step
from .zoom import despite_zoom, zoomed_pane


class Placement(NamedTuple):
    """The steps for one pane, with the tabs, workspaces and grids that they rely on and disturb.

    If earlier steps of the plan disturb something that these rely on, these wait for a new view.
    """

    steps: list[Step]
    relies_on: set[str]
    disturbs: set[str]


def open_pane(view: View, task: WantedRow) -> Placement:
    home = task.home
    grids = {home.grid} if home.grid else set()
    if spot := _spot_in_grid(view, home):
        target, direction = spot
        # The pane opens in a tab of its own and then moves. That tab has the pane's label, by which
        # `settle_pane` can finish the move if we are interrupted.
        opening = OpenPane(task.row.label, task.launch, task.row.label, target.workspace_id)
        steps = [opening, *despite_zoom(view, target.tab_id, [MovePane(NEW_PANE, target, direction)])]
        return Placement(steps, grids | _tabs_involved(view, target), grids | {target.tab_id})
    workspace_id = _find_workspace(view, home)
    opening = OpenPane(
        task.row.label, task.launch, _new_tab_label(view, home), workspace_id, home.workspace_label
    )
    if workspace_id:
        return Placement([opening], grids | {workspace_id}, grids)
    return Placement([opening], grids | {home.workspace_label}, grids | {home.workspace_label})


def replace_pane(view: View, task: WantedRow, old: Pane) -> Placement:
    """The new pane takes half of the old one's place, and then all of it.

    Applying a layout to the tab would be shorter, but it would end a pane that was just split off.
    """
    tab_label = task.row.label if task.home.grid else task.home.tab_label
    takes_focus = old is view.focused_pane and len(view.panes_in[old.tab_id]) > 1
    swap = [MovePane(NEW_PANE, old, "right", takes_focus), *_relabel_tab(view, task, old), ClosePane(old)]
    successor = NEW_PANE if old is zoomed_pane(view, old.tab_id) else None
    opening = OpenPane(task.row.label, task.launch, tab_label, old.workspace_id)
    steps = [opening, *despite_zoom(view, old.tab_id, swap, successor)]
    return Placement(steps, _tabs_involved(view, old), {old.tab_id})


def settle_pane(view: View, task: WantedRow, pane: Pane) -> Placement:
    """Finish placing a pane that was left outside its grid, or in a tab with the wrong label."""
    is_alone = len(view.panes_in[pane.tab_id]) == 1
    if not (task.home.grid and is_alone and labelled_task(view.tabs[pane.tab_id].label)):
        return Placement(_relabel_tab(view, task, pane), {pane.tab_id}, set())
    places = {task.home.grid, pane.tab_id, pane.workspace_id}
    if not (spot := _spot_in_grid(view, task.home)):
        return Placement(_relabel_tab(view, task, pane), places, places)
    target, direction = spot
    steps = despite_zoom(view, target.tab_id, [MovePane(pane, target, direction, pane is view.focused_pane)])
    return Placement(steps, places | _tabs_involved(view, target), places | {target.tab_id})


def _relabel_tab(view: View, task: WantedRow, pane: Pane) -> list[Step]:
    """Give the tab the task's label, unless the operator has named it."""
    label, home = view.tabs[pane.tab_id].label, task.home
    has_old_title = bool(home.folder_id) and not home.grid and label == pane.tokens.get("mw_title")
    is_ours = has_old_title or labelled_task(label) == task.id12
    if not is_ours or label == home.tab_label:
        return []
    return [RenameTab(pane.tab_id, _new_tab_label(view, home))]


def _new_tab_label(view: View, home: Home) -> str:
    taken = {view.tabs[pane.tab_id].label for panes in view.ours.values() for pane in panes}
    if not home.grid or home.tab_label not in taken:
        return home.tab_label
    return next(label for number in count(2) if (label := f"{home.tab_label} {number}") not in taken)


def _tabs_involved(view: View, pane: Pane) -> set[str]:
    if zoomed_pane(view, pane.tab_id) and view.focused_pane:
        return {pane.tab_id, view.focused_pane.tab_id}
    return {pane.tab_id}


def _spot_in_grid(view: View, home: Home) -> tuple[Pane, Direction] | None:
    """The pane to split for a new member. There is none if the grid has no tab yet, or no room."""
    if not home.grid:
        return None
    caller = view.panes.get(home.caller_pane_id)
    if caller and not view.members_in(caller.tab_id, home.grid):
        for cell in grid.cells_of(view.layouts[caller.tab_id].root):
            if cell.pane_id == caller.pane_id and has_room(home, grid.Spot(cell, "right")):
                return caller, "right"
    for tab_id in grid_tabs(view, home):
        members = view.members_in(tab_id, home.grid)
        cells = [cell for cell in grid.cells_of(view.layouts[tab_id].root) if cell.pane_id in members]
        if cells and has_room(home, spot := grid.next_spot(cells)):
            return view.panes[spot.cell.pane_id], spot.direction
    return None


def has_room(home: Home, spot: grid.Spot) -> bool:
    """A group's first four panes share a tab of any size, but `--beside` never makes a narrow pane."""
    return spot.fits and (not home.caller_pane_id or spot.columns >= grid.MIN_COLUMNS)


def grid_tabs(view: View, home: Home) -> list[str]:
    """The tabs of a grid, with the caller's first. A tab that the operator moved a member into is not one."""
    caller = view.panes.get(home.caller_pane_id)
    found: list[str] = []
    for tab in view.tabs.values():
        members = view.members_in(tab.tab_id, home.grid)
        is_renamed = len(members) == len(view.panes_in[tab.tab_id]) and not labelled_task(tab.label)
        if members and caller and caller.tab_id == tab.tab_id:
            found.insert(0, tab.tab_id)
        elif members and (home.names_tab(tab.label) or is_renamed):
            found.append(tab.tab_id)
    return found


def _find_workspace(view: View, home: Home) -> str | None:
    """Find the workspace for this folder.

    Best is one with our label that holds no tasks of another folder of the same name. Failing that, we take
    one that the operator has renamed, if it holds only our panes and some are this folder's.
    """
    panes_in: dict[str, list[Pane]] = {workspace.workspace_id: [] for workspace in view.workspaces}
    for pane in view.panes.values():
        panes_in.setdefault(pane.workspace_id, []).append(pane)
    ranks = {}
    for workspace_id, label in view.workspaces:
        ours = [pane for pane in panes_in[workspace_id] if labelled_task(pane.label)]
        homes = [found for pane in ours if (found := view.home_of(pane)) and not found.caller_pane_id]
        folders = {found.folder_id for found in homes if found.workspace_label == home.workspace_label}
        is_renamed = label != POOL_NAME and not label.startswith(WORKSPACE_MARK)
        if label == home.workspace_label and (home.folder_id in folders or not folders):
            ranks[workspace_id] = 0 if folders else 1 if ours else 2
        elif is_renamed and home.folder_id in folders and len(ours) == len(panes_in[workspace_id]):
            ranks[workspace_id] = 3
    return min(ranks, key=ranks.__getitem__, default=None)
