"""What herdr showed at one moment. A view only answers questions, and its ids mean nothing later."""

from mw_herdr_client import Pane, Snapshot, Tab, TabLayout

from .pane_contents import Content, has_follower
from .rows import label_for, labelled_task


class View:
    def __init__(self, snapshot: Snapshot, layouts: dict[str, TabLayout]) -> None:
        self.layouts = layouts
        self.workspaces = snapshot.workspaces
        self.tabs = {tab.tab_id: tab for tab in snapshot.tabs}
        self.panes = {pane.pane_id: _despite_renaming(pane) for pane in snapshot.panes}
        # Our panes are known by their labels, which are the only mark that survives a restart.
        self.ours: dict[str, list[Pane]] = {}
        self.panes_in: dict[str, list[Pane]] = {tab_id: [] for tab_id in self.tabs}
        for pane in self.panes.values():
            self.panes_in[pane.tab_id].append(pane)
            if id12 := labelled_task(pane.label):
                self.ours.setdefault(id12, []).append(pane)
        # `observe` fills this in for each pane that a plan might close.
        self.contents: dict[str, Content] = {}
        # herdr refused to say what these tasks' panes hold, so a plan leaves them alone.
        self.unclear: set[str] = set()

    def content_of(self, pane: Pane) -> Content:
        return self.contents.get(pane.pane_id) or ("follower" if has_follower(pane) else "program")

    def is_zoomed(self, tab_id: str) -> bool:
        return tab_id in self.layouts and self.layouts[tab_id].zoomed

    def default_label(self, tab: Tab) -> str:
        """The label that herdr gives a tab that nobody has named, which is its place in the workspace."""
        neighbours = [other for other in self.tabs.values() if other.workspace_id == tab.workspace_id]
        return str(neighbours.index(tab) + 1)


def _despite_renaming(pane: Pane) -> Pane:
    """A pane that the operator has renamed is still ours, for as long as it shows our report."""
    if labelled_task(pane.label) or not has_follower(pane):
        return pane
    return pane._replace(label=label_for(pane.tokens.get("task", ""), pane.tokens.get("turn", "")))
