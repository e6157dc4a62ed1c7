"""Draw what a server holds roughly as herdr would: its sidebar, and one pane."""

import itertools

from mw_herdr_client import Snapshot

SIDEBAR_COLUMNS = 38
_ICONS = {"working": "●", "blocked": "●", "done": "●", "idle": "○", "unknown": "·"}


def draw(snapshot: Snapshot, transcript: str) -> str:
    workspaces = {workspace.workspace_id: workspace.label for workspace in snapshot.workspaces}
    tabs = {tab.tab_id: tab.label for tab in snapshot.tabs}
    sidebar = [" agents", ""]
    for row in snapshot.panes:
        if row.agent:
            sidebar += [
                f" {_ICONS[row.agent_status]} {workspaces[row.workspace_id]} · {tabs[row.tab_id]}",
                f"   {row.display_agent}",
            ]
    lines = itertools.zip_longest(sidebar, transcript.splitlines(), fillvalue="")
    return "\n".join(f"{_fitted(left)}│ {right}".rstrip() for left, right in lines)


def _fitted(text: str) -> str:
    return text.ljust(SIDEBAR_COLUMNS) if len(text) <= SIDEBAR_COLUMNS else f"{text[: SIDEBAR_COLUMNS - 1]}…"
