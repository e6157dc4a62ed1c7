"""The fake's workspaces, tabs and panes, and where the focus is."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..protocol import Json
from . import tiling
from .panes import FakePane, RefusalError
from .tiling import FakeSplit, Node

# This is what a real herdr with no client attached leaves for its panes.
DEFAULT_AREA = {"x": 26, "y": 1, "width": 94, "height": 39}


@dataclass(eq=False)
class FakeWorkspace:
    workspace_id: str
    label: str
    # The workspace of a git worktree has that of its repository as its parent.
    parent: "FakeWorkspace | None" = None
    tab_numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    pane_numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def new_pane_id(self) -> str:
        return f"{self.workspace_id}:p{next(self.pane_numbers)}"


@dataclass(eq=False)
class FakeTab:
    tab_id: str
    workspace: FakeWorkspace
    label: str | None
    root: Node
    focused_pane: FakePane
    zoomed: bool = False

    @property
    def panes(self) -> list[FakePane]:
        return tiling.panes_of(self.root)

    def split(self, target: FakePane, pane: FakePane, direction: str, ratio: float | None) -> None:
        self.root = tiling.replaced(self.root, target, FakeSplit(direction, ratio or 0.5, target, pane))
        self.zoomed = False

    def restart(self) -> None:
        """Each pane keeps its id, label and place, and is an idle shell again."""
        for old in self.panes:
            new = FakePane(old.pane_id, old.label)
            self.root = tiling.replaced(self.root, old, new)
            if self.focused_pane is old:
                self.focused_pane = new
            old.end()


class Layout:
    """Only tabs are stored, because a workspace exists for as long as it has one."""

    def __init__(self) -> None:
        self.tabs: list[FakeTab] = []
        self.focused: FakeTab | None = None
        self.area = DEFAULT_AREA
        self._workspace_numbers = itertools.count(1)

    @property
    def workspaces(self) -> list[FakeWorkspace]:
        return sorted({tab.workspace for tab in self.tabs}, key=lambda space: int(space.workspace_id[1:]))

    @property
    def panes(self) -> list[FakePane]:
        return [pane for space in self.workspaces for tab in self.tabs_of(space) for pane in tab.panes]

    def tabs_of(self, workspace: FakeWorkspace) -> list[FakeTab]:
        return [tab for tab in self.tabs if tab.workspace is workspace]

    def worktrees_of(self, parent: FakeWorkspace) -> list[FakeWorkspace]:
        return [workspace for workspace in self.workspaces if workspace.parent is parent]

    def tab_of(self, pane: FakePane) -> FakeTab:
        return next(tab for tab in self.tabs if pane in tab.panes)

    def workspace(self, workspace_id: str) -> FakeWorkspace:
        for workspace in self.workspaces:
            if workspace.workspace_id == workspace_id:
                return workspace
        raise RefusalError("workspace_not_found", f"workspace {workspace_id} not found")

    def tab(self, tab_id: str) -> FakeTab:
        for tab in self.tabs:
            if tab.tab_id == tab_id:
                return tab
        raise RefusalError("tab_not_found", f"tab {tab_id} not found")

    def pane(self, pane_id: str) -> FakePane:
        for pane in self.panes:
            if pane_id in (pane.pane_id, *pane.former_ids):
                return pane
        raise RefusalError("pane_not_found", f"pane {pane_id} not found")

    def new_workspace(self, label: str) -> FakeWorkspace:
        return FakeWorkspace(f"w{next(self._workspace_numbers)}", label)

    def add_tab(self, workspace: FakeWorkspace, label: str | None, pane: FakePane, *, focus: bool) -> FakeTab:
        tab = FakeTab(
            f"{workspace.workspace_id}:t{next(workspace.tab_numbers)}", workspace, label, pane, pane
        )
        self.tabs.append(tab)
        if focus or self.focused is None:
            self.focus(tab)
        return tab

    def focus(self, tab: FakeTab) -> None:
        self.focused = tab
        for pane in tab.panes:
            pane.seen = True

    def focus_pane(self, pane: FakePane) -> None:
        self.tab_of(pane).focused_pane = pane
        self.focus(self.tab_of(pane))

    def take_out(self, pane: FakePane) -> None:
        tab = self.tab_of(pane)
        if tab.root is not pane:
            index = tab.panes.index(pane)
            tab.root, tab.zoomed = tiling.without(tab.root, pane), False
            if tab.focused_pane is pane:
                tab.focused_pane = tab.panes[min(index, len(tab.panes) - 1)]
        else:
            self.tabs.remove(tab)
            if self.focused is tab:
                self.focused = next(iter(self.tabs_of(tab.workspace) + self.tabs), None)

    def describe_workspace(self, workspace: FakeWorkspace) -> Json:
        tabs = self.tabs_of(workspace)
        worktree = {
            "repo_key": (workspace.parent or workspace).workspace_id,
            "is_linked_worktree": workspace.parent is not None,
        }
        return {
            "workspace_id": workspace.workspace_id,
            "number": self.workspaces.index(workspace) + 1,
            "label": workspace.label,
            "focused": self.focused in tabs,
            "tab_count": len(tabs),
            "active_tab_id": next((tab for tab in tabs if tab is self.focused), tabs[0]).tab_id,
            **_summary([pane for tab in tabs for pane in tab.panes]),
            **({"worktree": worktree} if workspace.parent or self.worktrees_of(workspace) else {}),
        }

    def describe_tab(self, tab: FakeTab) -> Json:
        return {
            "tab_id": tab.tab_id,
            "workspace_id": tab.workspace.workspace_id,
            "number": int(tab.tab_id.partition(":t")[2]),
            "label": tab.label or str(self.tabs_of(tab.workspace).index(tab) + 1),
            "focused": tab is self.focused,
            **_summary(tab.panes),
        }

    def describe_layout(self, tab: FakeTab) -> Json:
        panes: list[Json] = []
        splits: list[Json] = []
        for node, rect, path in tiling.rectangles(tab.root, self.area):
            if isinstance(node, FakePane):
                panes.append({"pane_id": node.pane_id, "focused": node is tab.focused_pane, "rect": rect})
            else:
                name = f"split_{len(splits)}_{path or 'root'}"
                splits.append({"id": name, "direction": node.direction, "ratio": node.ratio, "rect": rect})
        return {
            "workspace_id": tab.workspace.workspace_id,
            "tab_id": tab.tab_id,
            "zoomed": tab.zoomed,
            "area": self.area,
            "focused_pane_id": tab.focused_pane.pane_id,
            "panes": panes,
            "splits": splits,
        }

    def describe_pane(self, pane: FakePane) -> Json:
        tab = self.tab_of(pane)
        focused = tab is self.focused and pane is tab.focused_pane
        return pane.describe() | {
            "workspace_id": tab.workspace.workspace_id,
            "tab_id": tab.tab_id,
            "focused": focused,
        }


def _summary(panes: list[FakePane]) -> Json:
    by_urgency = ("blocked", "done", "working", "idle", "unknown")
    return {
        "pane_count": len(panes),
        "agent_status": min((pane.status for pane in panes), key=by_urgency.index),
    }
