"""Open, replace and close our panes, and leave everything else of the operator's as it is."""

from mw_herdr_client import Client, HerdrError, Pane, Snapshot, Tab

from .follower import Launch
from .occupants import Occupants, has_follower
from .rows import NO_FOLLOWER_TOKEN, WORKSPACE_LABEL, label_for, labelled_task


class Tabs:
    """One command's view of herdr. Its ids mean nothing to a later command."""

    def __init__(self, client: Client, occupants: Occupants) -> None:
        self._client, self._occupants = client, occupants
        self._snapshot: Snapshot | None = None
        self._workspace_id: str | None = None

    @property
    def snapshot(self) -> Snapshot:
        """Read again after a pane has gone. A tab that was only added disturbs nothing in it."""
        if self._snapshot is None:
            found = self._client.snapshot()
            self._snapshot = found._replace(panes=[_despite_renaming(pane) for pane in found.panes])
            self._workspace_id = None
        return self._snapshot

    def ours(self) -> dict[str, list[Pane]]:
        """Our panes, by their task's id12. The pane's label is the only mark that survives a restart."""
        panes: dict[str, list[Pane]] = {}
        for pane in self.snapshot.panes:
            if id12 := labelled_task(pane.label):
                panes.setdefault(id12, []).append(pane)
        return panes

    def tab_of(self, pane: Pane) -> Tab:
        for tab in self.snapshot.tabs:
            if tab.tab_id == pane.tab_id:
                return tab
        raise HerdrError("herdr:tab_not_found")

    def open(self, label: str, launch: Launch) -> Pane:
        """Start the follower in a new tab of our workspace."""
        if workspace_id := self._find_workspace():
            return self._start(label, launch, workspace_id)
        shell = self._client.create_workspace(WORKSPACE_LABEL)
        self._workspace_id = shell.workspace_id
        return self._start(label, launch, shell.workspace_id, instead_of=shell)

    def replace(self, old: Pane, label: str, launch: Launch) -> Pane:
        """Start the follower where `old` is. The tab keeps its place, the focus and any name of its own.

        Applying a layout to the tab would be shorter, but would end a pane that was just split off.
        """
        new = self._start(label, launch, old.workspace_id)
        moved = self._client.move_pane(new.pane_id, beside=old)._replace(tokens=new.tokens)
        self.close(old, successor=moved)
        return moved

    def close(self, pane: Pane, *, successor: Pane | None = None) -> None:
        """Never `tab.close`, which would also end a pane that was split off since the snapshot."""
        if successor or self._is_shared(self.tab_of(pane)):
            self._relabel_tab(pane, successor)
        self._snapshot = None
        self._client.close_pane(pane.pane_id)

    def disown(self, pane: Pane, *, successor: Pane | None = None) -> None:
        """Leave a pane to the operator, who has started a program in it."""
        self._relabel_tab(pane, successor)
        self._snapshot = None
        self._client.rename_pane(pane.pane_id, None)

    def _relabel_tab(self, leaving: Pane, successor: Pane | None) -> None:
        """This comes before the pane goes: after that, nothing would lead a later command to the tab."""
        tab = self.tab_of(leaving)
        if labelled_task(tab.label) == labelled_task(leaving.label):
            plain_label = str(self._neighbours(tab).index(tab) + 1)  # As herdr would have called it.
            label = successor.label if successor and successor.tab_id == tab.tab_id else plain_label
            if label != tab.label:
                self._client.rename_tab(tab.tab_id, label)

    def _neighbours(self, tab: Tab) -> list[Tab]:
        return [other for other in self.snapshot.tabs if other.workspace_id == tab.workspace_id]

    def _is_shared(self, tab: Tab) -> bool:
        return sum(pane.tab_id == tab.tab_id for pane in self.snapshot.panes) > 1

    def _find_workspace(self) -> str | None:
        """One with our label, the more so if it has our panes; else ours under a new name."""
        snapshot = self.snapshot
        with_ours = {pane.workspace_id for pane in snapshot.panes if labelled_task(pane.label)}
        with_others = {pane.workspace_id for pane in snapshot.panes if not labelled_task(pane.label)}
        labelled = [space.workspace_id for space in snapshot.workspaces if space.label == WORKSPACE_LABEL]
        labelled.sort(key=lambda workspace_id: workspace_id not in with_ours)
        return self._workspace_id or next(iter(labelled + sorted(with_ours - with_others)), None)

    def _start(self, label: str, launch: Launch, workspace_id: str, instead_of: Pane | None = None) -> Pane:
        """In a new tab. `instead_of` is the shell that a workspace has just been made with."""
        try:
            return self._client.apply_layout(
                launch.command,
                pane_label=label,
                tab_label=label,
                workspace_id=None if instead_of else workspace_id,
                tab_id=instead_of.tab_id if instead_of else None,
                env=launch.env,
            )
        except HerdrError as error:
            if not error.answered or error.kind.endswith("_not_found"):
                raise
        shell = self._client.create_tab(workspace_id, label, env=launch.typed_env)._replace(label=label)
        self._client.rename_pane(shell.pane_id, label)
        if instead_of:
            self._client.close_pane(instead_of.pane_id)
        if not self._occupants.shell_settles(shell):
            return shell._replace(tokens={NO_FOLLOWER_TOKEN: "1"})
        self._client.send_input(shell.pane_id, launch.typed_command, ["Enter"])
        return shell


def _despite_renaming(pane: Pane) -> Pane:
    """A pane that the operator has renamed is still ours, for as long as it shows our report."""
    if labelled_task(pane.label) or not has_follower(pane):
        return pane
    return pane._replace(label=label_for(pane.tokens.get("task", ""), pane.tokens.get("turn", "")))
