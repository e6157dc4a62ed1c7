"""Keep the operator's zoom. herdr moves no pane into a zoomed tab, and ends the zoom when a pane closes."""

from mw_herdr_client import Pane

from ..view import View
from .steps import Step, Zoom


def zoomed_pane(view: View, tab_id: str) -> Pane | None:
    layout = view.layouts[tab_id]
    return view.panes.get(layout.focused_pane_id) if layout.zoomed else None


def set_zoom(view: View, tab_id: str, pane: Pane, *, zoomed: bool) -> list[Step]:
    """herdr 0.8 takes the operator to a pane that is zoomed, so one in another tab is taken back at once.

    The way back is to ask for the zoom that their own tab has already. `pane.focus` would do as well, but in
    herdr 0.9 it moves every attached client, and a zoom moves none.
    """
    if view.tabs[tab_id].focused or not view.focused_pane:
        return [Zoom(pane, zoomed)]
    return [Zoom(pane, zoomed), Zoom(view.focused_pane, view.layouts[view.focused_pane.tab_id].zoomed)]


def despite_zoom(view: View, tab_id: str, steps: list[Step], successor: Pane | None = None) -> list[Step]:
    """`successor` gets the zoom afterwards, if it takes the place of the pane that has it now."""
    if not (pane := zoomed_pane(view, tab_id)):
        return steps
    return [
        *set_zoom(view, tab_id, pane, zoomed=False),
        *steps,
        *set_zoom(view, tab_id, successor or pane, zoomed=True),
    ]
