"""herdr's API over the fake's layout: `tab.close` is `tab_close`. A method that returns nothing is `ok`."""

import shlex
import shutil
import time
from collections.abc import Callable

from ..protocol import Json
from . import tiling
from .layout import FakeTab, FakeWorkspace, Layout
from .panes import FakePane, RefusalError

_VERSION = {"version": "0.9.0", "protocol": 22}


class Methods:
    def __init__(self, layout: Layout, launch: Callable[[FakePane, list[str]], None]) -> None:
        self._layout, self._launch = layout, launch
        self.notifications: list[Json] = []
        self.toast_seconds: float | None = None
        self._toast_until = 0.0
        self.confirm_close = True

    def ping(self, params: Json) -> Json:
        return {"type": "pong", **_VERSION}

    def server_reload_config(self, params: Json) -> Json:
        return {"type": "config_reload", "status": "applied", "diagnostics": []}

    def session_snapshot(self, params: Json) -> Json:
        lists = self.workspace_list({}) | self.tab_list({}) | self.pane_list({}) | self.agent_list({})
        del lists["type"]
        lists["layouts"] = [self._layout.describe_layout(tab) for tab in self._tabs_in({})]
        if tab := self._layout.focused:
            lists["focused_workspace_id"], lists["focused_tab_id"] = tab.workspace.workspace_id, tab.tab_id
            lists["focused_pane_id"] = tab.focused_pane.pane_id
        return {"type": "session_snapshot", "snapshot": _VERSION | lists}

    def notification_show(self, params: Json) -> Json:
        if self.toast_seconds is None:
            reason = "disabled"
        elif time.monotonic() < self._toast_until:
            reason = "busy"
        else:
            reason, self._toast_until = "shown", time.monotonic() + self.toast_seconds
            self.notifications.append(params)
        return {"type": "notification_show", "shown": reason == "shown", "reason": reason}

    def workspace_list(self, params: Json) -> Json:
        described = [self._layout.describe_workspace(space) for space in self._layout.workspaces]
        return {"type": "workspace_list", "workspaces": described}

    def workspace_create(self, params: Json) -> Json:
        workspace = self._layout.new_workspace(params.get("label") or "~")
        created = self._shell_tab(workspace, params | {"label": None})
        return created | {
            "type": "workspace_created",
            "workspace": self._layout.describe_workspace(workspace),
        }

    def worktree_create(self, params: Json) -> Json:
        workspace = self._layout.new_workspace(params["branch"])
        workspace.parent = self._layout.workspace(params["workspace_id"])
        return self._shell_tab(workspace, {}) | {"type": "worktree_created"}

    def workspace_rename(self, params: Json) -> None:
        self._layout.workspace(params["workspace_id"]).label = params["label"]

    def tab_list(self, params: Json) -> Json:
        return {"type": "tab_list", "tabs": [self._layout.describe_tab(tab) for tab in self._tabs_in(params)]}

    def tab_create(self, params: Json) -> Json:
        return self._shell_tab(self._layout.workspace(params["workspace_id"]), params)

    def tab_rename(self, params: Json) -> None:
        self._layout.tab(params["tab_id"]).label = params["label"]

    def tab_focus(self, params: Json) -> None:
        self._layout.focus(self._layout.tab(params["tab_id"]))

    def tab_close(self, params: Json) -> None:
        for pane in list(self._layout.tab(params["tab_id"]).panes):
            self.pane_close({"pane_id": pane.pane_id})

    def layout_apply(self, params: Json) -> Json:
        if params.get("tab_id") and params.get("workspace_id"):
            raise RefusalError("invalid_target", "use either tab_id or workspace_id, not both")
        old = self._layout.tab(params["tab_id"]) if params.get("tab_id") else None
        workspace = old.workspace if old else self._layout.workspace(params["workspace_id"])
        root = params["root"]
        if not shutil.which(root["command"][0]):
            raise RefusalError("layout_apply_failed", f"Unable to spawn {root['command'][0]}")
        pane = FakePane(workspace.new_pane_id(), root.get("label"), root["command"], root.get("env", {}))
        focus = params.get("focus") or old is self._layout.focused
        tab = self._layout.add_tab(workspace, params.get("tab_label", old and old.label), pane, focus=focus)
        self._launch(pane, pane.argv)
        if old:
            self.tab_close({"tab_id": old.tab_id})
        place = {
            "workspace_id": workspace.workspace_id,
            "tab_id": tab.tab_id,
            "focused_pane_id": pane.pane_id,
        }
        return {
            "type": "layout_apply",
            "layout": place | {"zoomed": False, "root": root | {"pane_id": pane.pane_id}},
        }

    def layout_set_split_ratio(self, params: Json) -> None:
        tab = self._layout.tab(params["tab_id"])
        tab.root = tiling.with_ratio(tab.root, params["path"], params["ratio"])

    def pane_list(self, params: Json) -> Json:
        panes = [pane for tab in self._tabs_in(params) for pane in tab.panes]
        return {"type": "pane_list", "panes": [self._layout.describe_pane(pane) for pane in panes]}

    def pane_get(self, params: Json) -> Json:
        return {"type": "pane_info", "pane": self._layout.describe_pane(self._pane(params))}

    def pane_read(self, params: Json) -> Json:
        terminal = self._pane(params).terminal
        return {"type": "pane_read", "read": {"text": terminal.text if terminal else ""}}

    def pane_process_info(self, params: Json) -> Json:
        return {"type": "pane_process_info", "process_info": self._pane(params).describe_processes()}

    def pane_rename(self, params: Json) -> None:
        self._pane(params).label = params.get("label")

    def pane_focus(self, params: Json) -> Json:
        self._layout.focus_pane(self._pane(params))
        return self.pane_get(params)

    def pane_split(self, params: Json) -> Json:
        target = self._layout.pane(params["target_pane_id"])
        tab = self._layout.tab_of(target)
        pane = FakePane(tab.workspace.new_pane_id())
        tab.split(target, pane, params.get("direction", "right"), params.get("ratio"))
        if params.get("focus"):
            self._layout.focus_pane(pane)
        return self.pane_get({"pane_id": pane.pane_id})

    def pane_zoom(self, params: Json) -> Json:
        """As in herdr, this also takes the operator to the pane, and a lone pane cannot be zoomed."""
        pane = self._pane(params)
        tab = self._layout.tab_of(pane)
        self._layout.focus_pane(pane)
        was_zoomed = tab.zoomed
        wanted = {"on": True, "off": False}.get(params.get("mode", ""), not was_zoomed)
        tab.zoomed = wanted and tab.root is not pane
        return {"type": "pane_zoom", "zoom": {"zoomed": tab.zoomed, "zoom_changed": tab.zoomed != was_zoomed}}

    def pane_move(self, params: Json) -> Json:
        pane, destination = self._pane(params), params["destination"]
        source = self._layout.tab_of(pane)
        target = None if destination["type"] == "new_tab" else self._layout.tab(destination["tab_id"])
        changed = not (source is target or source.zoomed or (target and target.zoomed))
        if changed and target:
            beside = self._layout.pane(destination.get("target_pane_id") or target.focused_pane.pane_id)
            if beside not in target.panes:
                raise RefusalError("target_pane_not_found", f"target pane is not in tab {target.tab_id}")
            self._layout.take_out(pane)
            target.split(beside, pane, destination["split"], destination.get("ratio"))
            if target.workspace is not source.workspace:
                pane.former_ids.append(pane.pane_id)
                pane.pane_id = target.workspace.new_pane_id()
        elif changed:
            self._layout.take_out(pane)
            self._layout.add_tab(source.workspace, destination.get("label"), pane, focus=False)
        if changed and params.get("focus"):
            self._layout.focus_pane(pane)
        return {
            "type": "pane_move",
            "move_result": {"changed": changed, "pane": self._layout.describe_pane(pane)},
        }

    def pane_close(self, params: Json) -> None:
        """As in herdr, a workspace's last pane takes the workspaces of its worktrees with it."""
        layout, pane = self._layout, self._pane(params)
        workspace = layout.tab_of(pane).workspace
        is_last = [tab.root for tab in layout.tabs_of(workspace)] == [pane]
        worktrees = layout.worktrees_of(workspace) if is_last else []
        if worktrees and self.confirm_close:
            raise RefusalError("confirmation_required", "closing this pane would close a worktree group")
        for each in [
            pane,
            *(other for tab in layout.tabs if tab.workspace in worktrees for other in tab.panes),
        ]:
            layout.take_out(each)
            each.end()

    def pane_send_input(self, params: Json) -> None:
        """A line that starts with `exec` replaces the shell. Any other stays in its foreground."""
        pane, words = self._pane(params), shlex.split(params["text"])
        if "Enter" not in params.get("keys", ()):
            return
        if words[:1] == ["exec"]:
            pane.argv = words[1:]
            self._launch(pane, ["sh", "-c", params["text"]])
        else:
            pane.job = words

    def pane_report_agent(self, params: Json) -> None:
        pane = self._pane(params)
        pane.report_agent(params, in_view=self._layout.tab_of(pane) is self._layout.focused)

    def pane_report_metadata(self, params: Json) -> None:
        self._pane(params).report_metadata(params)

    def pane_release_agent(self, params: Json) -> None:
        self._pane(params).release_agent(params)

    def agent_list(self, params: Json) -> Json:
        agents = [self._layout.describe_pane(pane) for pane in self._layout.panes if pane.agent]
        return {
            "type": "agent_list",
            "agents": [{k: v for k, v in a.items() if k != "label"} for a in agents],
        }

    def _pane(self, params: Json) -> FakePane:
        return self._layout.pane(params["pane_id"])

    def _tabs_in(self, params: Json) -> list[FakeTab]:
        named = params.get("workspace_id")
        workspaces = [self._layout.workspace(named)] if named else self._layout.workspaces
        return [tab for workspace in workspaces for tab in self._layout.tabs_of(workspace)]

    def _shell_tab(self, workspace: FakeWorkspace, params: Json) -> Json:
        pane = FakePane(workspace.new_pane_id(), env=params.get("env", {}))
        tab = self._layout.add_tab(workspace, params.get("label"), pane, focus=bool(params.get("focus")))
        described = {"tab": self._layout.describe_tab(tab), "root_pane": self._layout.describe_pane(pane)}
        return {"type": "tab_created", **described}
