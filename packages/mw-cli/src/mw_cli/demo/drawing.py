"""Draw what a server holds roughly as herdr would, with our sidebar rows."""

import itertools

from mw_herdr_client import Pane

SIDEBAR_COLUMNS = 25
_ICONS = {"working": "●", "blocked": "●", "done": "●", "idle": "○", "unknown": "·"}


def draw(rows: list[Pane], shown: Pane, transcript: str) -> str:
    sidebar = [" agents", ""]
    for row in rows:
        sidebar += [
            f" {_ICONS[row.agent_status]} {row.label}",
            f"   {row.display_agent}",
            f"   {row.state_labels[row.agent_status]}",
            f"   {row.tokens.get('mw_detail', '')}",
            "",
        ]
    pane = [shown.label, "", *transcript.splitlines()]
    lines = itertools.zip_longest(sidebar, pane, fillvalue="")
    return "\n".join(f"{_fitted(left)}│ {right}".rstrip() for left, right in lines)


def _fitted(text: str) -> str:
    return text.ljust(SIDEBAR_COLUMNS) if len(text) <= SIDEBAR_COLUMNS else f"{text[: SIDEBAR_COLUMNS - 1]}…"
