"""Take panes away, and leave their tabs and grids in order."""

from mw_herdr_client import Pane

from ..rows import has_our_report, labelled_task
from ..view import View
from ..wanted import Home
from . import grid
from .placement import Placement, grid_tabs, has_room
from .steps import ClosePane, DisownPane, MovePane, MovePaneToNewTab, OpenShell, Release, RenameTab, Step
from .zoom import set_zoom, zoomed_pane


def remove_panes(view: View, leaving: list[Pane]) -> list[Placement]:
    by_tab: dict[str, list[Pane]] = {}
    for pane in leaving:
        by_tab.setdefault(pane.tab_id, []).append(pane)
    closing = {pane.pane_id for pane in leaving if view.content_of(pane) != "program"}
    removals = [_leave_tab(view, tab_id, panes, closing) for tab_id, panes in by_tab.items()]
    # herdr would close the operator's worktrees along with their parent workspace, so a shell keeps it open.
    last_removals = {
        view.tabs[tab_id].workspace_id: each for tab_id, each in zip(by_tab, removals, strict=True)
    }
    for workspace_id in view.worktree_parents & view.workspaces_emptied_by(closing):
        last_removals[workspace_id].steps.insert(0, OpenShell(workspace_id))
    grids = {grid_key: home for tab_id in by_tab for grid_key, home in _grids_in(view, tab_id).items()}
    return removals + [found for home in grids.values() if (found := _gather(view, home, closing))]


def _leave_tab(view: View, tab_id: str, leaving: list[Pane], closing: set[str]) -> Placement:
    steps: list[Step] = [Release(pane) for pane in leaving if has_our_report(pane)]
    remaining = [pane for pane in view.panes_in[tab_id] if pane.pane_id not in closing]
    # The tab is renamed before our panes close. If we were interrupted after closing them, no later command
    # could tell that the label was ours.
    if remaining and _loses_label(view, tab_id, leaving):
        steps.append(RenameTab(tab_id, view.default_label(tab_id)))
    steps += [ClosePane(pane) if pane.pane_id in closing else DisownPane(pane) for pane in leaving]
    for home in _grids_in(view, tab_id).values():
        block, rest = _block_and_rest(view, tab_id, home, closing)
        if block and rest and not grid.is_regular(rest):
            steps += _rebuild(view, block, _panes_of(view, rest))
    zoomed = zoomed_pane(view, tab_id)
    focus_stays = not (view.focused_pane and view.focused_pane.pane_id in closing)
    if zoomed and zoomed in remaining and 1 < len(remaining) < len(view.panes_in[tab_id]) and focus_stays:
        steps += set_zoom(view, tab_id, zoomed, zoomed=True)
    return Placement(steps, set(), {tab_id, view.tabs[tab_id].workspace_id, *_grids_in(view, tab_id)})


def _loses_label(view: View, tab_id: str, leaving: list[Pane]) -> bool:
    """Whether the tab is named for a pane that leaves, and for none that stays."""
    label = view.tabs[tab_id].label

    def names_tab(pane: Pane) -> bool:
        id12, home = labelled_task(pane.label), view.home_of(pane)
        # The records of a task that is being closed are gone, so its tokens have to name the tab.
        group = pane.tokens.get("mw_group", "")
        homes = (home, Home("", group or pane.tokens.get("mw_title", ""), grid=group))
        is_named = any(each and each.names_tab(label) for each in homes)
        return id12 is not None and (labelled_task(label) == id12 or is_named)

    namesakes = [pane for pane in view.panes_in[tab_id] if names_tab(pane)]
    return bool(namesakes) and all(pane in leaving for pane in namesakes)


def _gather(view: View, home: Home, closing: set[str]) -> Placement | None:
    """Bring a grid that had gained a tab back into one, once few enough of its tasks are left."""
    parts: list[tuple[grid.Node, list[Pane]]] = []
    for tab_id in grid_tabs(view, home):
        block, rest = _block_and_rest(view, tab_id, home, closing)
        is_movable = not parts or home.names_tab(view.tabs[tab_id].label)
        if block and rest and is_movable and not zoomed_pane(view, tab_id):
            parts.append((block, _panes_of(view, rest)))
    panes = [pane for _, part in parts for pane in part]
    if len(parts) < 2 or len(panes) > grid.ALWAYS_FITTING:
        return None
    if not all(has_room(home, spot) for _, spot in grid.build(parts[0][0], [pane.pane_id for pane in panes])):
        return None
    places = {place for pane in panes for place in (pane.tab_id, pane.workspace_id)}
    return Placement(_rebuild(view, parts[0][0], panes), set(), places)


def _grids_in(view: View, tab_id: str) -> dict[str, Home]:
    return {home.grid: home for pane in view.panes_in[tab_id] if (home := view.home_of(pane)) and home.grid}


def _block_and_rest(
    view: View, tab_id: str, home: Home, closing: set[str]
) -> tuple[grid.Node | None, grid.Node | None]:
    """The grid in this tab, if the operator has left it alone, and what the closing will leave of it."""
    # A closing pane counts as a member even if its records are gone and cannot name its grid.
    nameless = {pane.pane_id for pane in view.panes_in[tab_id] if not view.home_of(pane)} & closing
    block = grid.untouched_block(view.layouts[tab_id].root, view.members_in(tab_id, home.grid) | nameless)
    return block, block and grid.without(block, closing)


def _panes_of(view: View, node: grid.Node) -> list[Pane]:
    return [view.panes[cell.pane_id] for cell in grid.cells_of(node)]


def _rebuild(view: View, block: grid.Node, panes: list[Pane]) -> list[Step]:
    """Make a regular grid of `panes`, around the focused one, which stays so that it keeps the focus."""
    tab_id = panes[0].tab_id
    panes = sorted(panes, key=lambda pane: pane.pane_id != view.layouts[tab_id].focused_pane_id)
    steps: list[Step] = []
    for pane_id, spot in grid.build(block, [pane.pane_id for pane in panes]):
        pane = view.panes[pane_id]
        if pane.tab_id == tab_id:
            steps.append(MovePaneToNewTab(pane))  # herdr moves no pane within a tab.
        steps.append(MovePane(pane, view.panes[spot.cell.pane_id], spot.direction, pane is view.focused_pane))
    return steps
