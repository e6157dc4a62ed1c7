"""Typed calls to herdr."""

from . import replies
from .connection import CONNECT_SECONDS, REPLY_SECONDS, Deadline, exchange
from .layouts import Direction, TabLayout, tab_layouts
from .protocol import HerdrError, Json, decode_reply, encode_request, next_seq
from .replies import Foreground, Pane, Snapshot, field, items

SOURCE = "mac-worker"


class Client:
    """Calls to the herdr at `socket_path`, all within `deadline` if there is one.

    Any call may raise `HerdrError`. None sends a working directory, or takes the focus unasked.
    Text is sent as given: `scrub` what a user or an agent wrote.
    """

    def __init__(self, socket_path: str, deadline: Deadline | None = None) -> None:
        self._socket_path = socket_path
        self._deadline = deadline

    def call(self, method: str, params: Json | None = None) -> Json:
        """Call any method, and return its result as herdr sent it."""
        request_id, request = encode_request(method, params or {})
        deadline = self._deadline or Deadline(CONNECT_SECONDS + REPLY_SECONDS)
        return decode_reply(exchange(self._socket_path, request, deadline), request_id)

    def ping(self) -> str:
        """The server's version."""
        return field(self._ask("ping"), "version", str)

    def snapshot(self) -> Snapshot:
        return replies.snapshot(field(self._ask("session.snapshot"), "snapshot", dict))

    def snapshot_with_layouts(self) -> tuple[Snapshot, dict[str, TabLayout]]:
        """The same single request, and also how each tab is divided, by its id."""
        body = field(self._ask("session.snapshot"), "snapshot", dict)
        return replies.snapshot(body), tab_layouts(body)

    def worktree_parents(self) -> set[str]:
        """The ids of the workspaces whose closing would also close those of their repository's worktrees."""
        return replies.worktree_parents(items(self._ask("workspace.list"), "workspaces", dict))

    def create_workspace(self, label: str) -> Pane:
        """Make a workspace, and return the shell that it starts with."""
        return replies.pane(field(self._ask("workspace.create", label=label, focus=False), "root_pane", dict))

    def create_tab(self, workspace_id: str, label: str) -> Pane:
        """Make a tab, and return its shell."""
        result = self._ask("tab.create", workspace_id=workspace_id, label=label, focus=False)
        return replies.pane(field(result, "root_pane", dict))

    def rename_tab(self, tab_id: str, label: str) -> None:
        self._ask("tab.rename", tab_id=tab_id, label=label)

    def apply_layout(
        self,
        command: list[str],
        *,
        pane_label: str,
        tab_label: str | None = None,
        workspace_id: str | None = None,
        tab_id: str | None = None,
        env: dict[str, str] | None = None,
    ) -> Pane:
        """Run `command` in a new tab of `workspace_id`, or in place of `tab_id` and every pane in it."""
        root = {"type": "pane", "label": pane_label, "command": command, **({"env": env} if env else {})}
        result = self._ask(
            "layout.apply",
            workspace_id=workspace_id,
            tab_id=tab_id,
            tab_label=tab_label,
            focus=False,
            root=root,
        )
        return replies.layout_pane(field(result, "layout", dict))

    def get_pane(self, pane_id: str) -> Pane:
        return replies.pane(field(self._ask("pane.get", pane_id=pane_id), "pane", dict))

    def read_pane(self, pane_id: str) -> str:
        """The pane's last 1,000 lines, as plain text."""
        result = self._ask("pane.read", pane_id=pane_id, source="recent_unwrapped", lines=1000)
        return field(field(result, "read", dict), "text", str)

    def rename_pane(self, pane_id: str, label: str | None) -> None:
        self._ask("pane.rename", pane_id=pane_id, label=label)

    def move_pane(
        self, pane_id: str, *, beside: Pane, split: Direction = "right", focus: bool = False
    ) -> Pane:
        """Returns the pane with its new ids. herdr moves no pane within a tab, nor into a zoomed one."""
        place = {"type": "tab", "tab_id": beside.tab_id, "target_pane_id": beside.pane_id, "split": split}
        return self._move(pane_id, place, focus=focus)

    def move_pane_to_new_tab(self, pane_id: str, tab_label: str) -> Pane:
        return self._move(pane_id, {"type": "new_tab", "label": tab_label}, focus=False)

    def focus_pane(self, pane_id: str) -> None:
        self._ask("pane.focus", pane_id=pane_id)

    def zoom_pane(self, pane_id: str, *, zoomed: bool) -> bool:
        """Whether that changed the tab's zoom. herdr also gives this pane the focus, wherever it is."""
        result = self._ask("pane.zoom", pane_id=pane_id, mode="on" if zoomed else "off")
        return field(field(result, "zoom", dict), "zoom_changed", bool)

    def close_pane(self, pane_id: str) -> None:
        """Close a pane. A tab goes with its last pane, and a workspace with its last tab."""
        self._ask("pane.close", pane_id=pane_id)

    def process_info(self, pane_id: str) -> Foreground:
        return replies.foreground(
            field(self._ask("pane.process_info", pane_id=pane_id), "process_info", dict)
        )

    def report_agent(self, pane_id: str, agent: str, state: str, message: str = "") -> None:
        """herdr also answers `ok` to a report that it drops: read the pane back to be sure."""
        self._report("pane.report_agent", pane_id, agent=agent, state=state, message=message or None)

    def report_metadata(
        self,
        pane_id: str,
        agent: str | None,
        *,
        title: str | None = None,
        display_agent: str | None = None,
        state_labels: dict[str, str] | None = None,
        tokens: dict[str, str] | None = None,
        seq: int | None = None,
    ) -> None:
        """Tokens merge, and an empty one is removed. Any of the other three replaces all three.

        With an `agent`, those three show only while the pane's agent has that name. With a `seq` that was
        taken earlier from `next_seq`, this report loses to any that was made since.
        """
        self._report(
            "pane.report_metadata",
            pane_id,
            agent=agent,
            title=title,
            display_agent=display_agent,
            state_labels=state_labels,
            tokens=tokens,
            seq=seq,
        )

    def clear_metadata(self, pane_id: str, *, tokens: dict[str, str]) -> None:
        """Take back our title, display agent and state labels, and merge these tokens."""
        cleared = dict.fromkeys(("clear_title", "clear_display_agent", "clear_state_labels"), True)
        self._report("pane.report_metadata", pane_id, **cleared, tokens=tokens)

    def release_agent(self, pane_id: str, agent: str) -> None:
        self._report("pane.release_agent", pane_id, agent=agent)

    def list_agents(self) -> list[Pane]:
        return [replies.pane(entry) for entry in items(self._ask("agent.list"), "agents", dict)]

    def show_notification(self, title: str, body: str, sound: str) -> tuple[bool, str]:
        """Whether herdr showed it, and the reason that it gave."""
        result = self._ask("notification.show", title=title, body=body or None, sound=sound)
        return field(result, "shown", bool), field(result, "reason", str)

    def reload_config(self) -> tuple[str, list[str]]:
        """`applied`, `partial` or `failed`, and what herdr found wrong."""
        result = self._ask("server.reload_config")
        return field(result, "status", str), items(result, "diagnostics", str, [])

    def _report(self, method: str, pane_id: str, **params: object) -> None:
        params["seq"] = params.get("seq") or next_seq()
        self._ask(method, pane_id=pane_id, source=SOURCE, **params)

    def _move(self, pane_id: str, destination: Json, *, focus: bool) -> Pane:
        result = self._ask("pane.move", pane_id=pane_id, destination=destination, focus=focus)
        return replies.pane(field(field(result, "move_result", dict), "pane", dict))

    def _ask(self, method: str, **params: object) -> Json:
        result = self.call(method, {name: value for name, value in params.items() if value is not None})
        if "type" not in result:
            raise HerdrError("protocol", "the result has no type")
        return result
