"""The fake's workspaces, tabs and panes, and where the focus is."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field

from ..protocol import Json
from .panes import FakePane, RefusalError


@dataclass(eq=False)
class FakeWorkspace:
    workspace_id: str
    label: str
    tab_numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))
    pane_numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1))

    def new_pane_id(self) -> str:
        return f"{self.workspace_id}:p{next(self.pane_numbers)}"


@dataclass(eq=False)
class FakeTab:
    tab_id: str
    workspace: FakeWorkspace
    label: str | None
    panes: list[FakePane]
    zoomed: bool = False


class Layout:
    """Only tabs are kept: a workspace exists for as long as it has one."""

    def __init__(self) -> None:
        self.tabs: list[FakeTab] = []
        self.focused: FakeTab | None = None
        self._workspace_numbers = itertools.count(1)

    @property
    def workspaces(self) -> list[FakeWorkspace]:
        return sorted({tab.workspace for tab in self.tabs}, key=lambda space: int(space.workspace_id[1:]))

    @property
    def panes(self) -> list[FakePane]:
        return [pane for space in self.workspaces for tab in self.tabs_of(space) for pane in tab.panes]

    def tabs_of(self, workspace: FakeWorkspace) -> list[FakeTab]:
        return [tab for tab in self.tabs if tab.workspace is workspace]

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
            if pane.pane_id == pane_id:
                return pane
        raise RefusalError("pane_not_found", f"pane {pane_id} not found")

    def new_workspace(self, label: str) -> FakeWorkspace:
        return FakeWorkspace(f"w{next(self._workspace_numbers)}", label)

    def add_tab(self, workspace: FakeWorkspace, label: str | None, pane: FakePane, *, focus: bool) -> FakeTab:
        tab = FakeTab(f"{workspace.workspace_id}:t{next(workspace.tab_numbers)}", workspace, label, [pane])
        self.tabs.append(tab)
        if focus or self.focused is None:
            self.focus(tab)
        return tab

    def focus(self, tab: FakeTab) -> None:
        self.focused = tab
        for pane in tab.panes:
            pane.seen = True

    def take_out(self, pane: FakePane) -> None:
        tab = self.tab_of(pane)
        tab.panes.remove(pane)
        if not tab.panes:
            self.tabs.remove(tab)
            if self.focused is tab:
                self.focused = next(iter(self.tabs_of(tab.workspace) + self.tabs), None)

    def describe_workspace(self, workspace: FakeWorkspace) -> Json:
        tabs = self.tabs_of(workspace)
        return {
            "workspace_id": workspace.workspace_id,
            "number": self.workspaces.index(workspace) + 1,
            "label": workspace.label,
            "focused": self.focused in tabs,
            "tab_count": len(tabs),
            "active_tab_id": next((tab for tab in tabs if tab is self.focused), tabs[0]).tab_id,
            **_summary([pane for tab in tabs for pane in tab.panes]),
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

    def describe_pane(self, pane: FakePane) -> Json:
        tab = self.tab_of(pane)
        focused = tab is self.focused and pane is tab.panes[0]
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
