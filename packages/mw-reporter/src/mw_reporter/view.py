"""What herdr showed at one moment. A view only answers questions, and its ids mean nothing later."""

from mw_herdr_client import Pane, Snapshot, TabLayout
from mw_records.row import label_for

from .pane_contents import Content
from .rows import has_follower, labelled_task
from .wanted import Home

_NO_LAYOUT = TabLayout(zoomed=False, focused_pane_id="", root=None)


class View:
    def __init__(self, snapshot: Snapshot, layouts: dict[str, TabLayout]) -> None:
        self.workspaces = snapshot.workspaces
        self.tabs = {tab.tab_id: tab for tab in snapshot.tabs}
        self.layouts = {tab_id: layouts.get(tab_id, _NO_LAYOUT) for tab_id in self.tabs}
        self.panes = {pane.pane_id: _despite_renaming(pane) for pane in snapshot.panes}
        self.panes_in: dict[str, list[Pane]] = {tab_id: [] for tab_id in self.tabs}
        # Our panes are known by their labels, which are the only mark that survives a restart.
        self.ours: dict[str, list[Pane]] = {}
        for pane in self.panes.values():
            self.panes_in[pane.tab_id].append(pane)
            if id12 := labelled_task(pane.label):
                self.ours.setdefault(id12, []).append(pane)
        in_view = (self.layouts[tab.tab_id].focused_pane_id for tab in snapshot.tabs if tab.focused)
        self.focused_pane = self.panes.get(next(in_view, ""))

        # The rest is filled in by `observe`, and only as far as a plan will need it.
        self.contents: dict[str, Content] = {}
        self.homes: dict[str, Home] = {}
        self.worktree_parents: set[str] = set()
        # herdr refused to say what these tasks' panes hold, so a plan leaves them alone.
        self.unclear: set[str] = set()

    def content_of(self, pane: Pane) -> Content:
        return self.contents.get(pane.pane_id) or ("follower" if has_follower(pane) else "program")

    def home_of(self, pane: Pane) -> Home | None:
        return self.homes.get(labelled_task(pane.label) or "")

    def members_in(self, tab_id: str, grid: str) -> set[str]:
        """The ids of the tab's panes whose tasks belong to this grid."""
        homes = ((pane, self.home_of(pane)) for pane in self.panes_in[tab_id])
        return {pane.pane_id for pane, home in homes if home and home.grid == grid}

    def workspaces_emptied_by(self, pane_ids: set[str]) -> set[str]:
        staying = {pane.workspace_id for pane in self.panes.values() if pane.pane_id not in pane_ids}
        return {self.panes[pane_id].workspace_id for pane_id in pane_ids} - staying

    def default_label(self, tab_id: str) -> str:
        """The label that herdr gives a tab that nobody has named, which is its place in the workspace."""
        workspace_id = self.tabs[tab_id].workspace_id
        neighbours = [tab.tab_id for tab in self.tabs.values() if tab.workspace_id == workspace_id]
        return str(neighbours.index(tab_id) + 1)


def _despite_renaming(pane: Pane) -> Pane:
    """A pane that the operator has renamed is still ours, for as long as it has our tokens."""
    if labelled_task(pane.label) or not has_follower(pane):
        return pane
    return pane._replace(label=label_for(pane.tokens.get("task", ""), pane.tokens.get("turn", "")))
