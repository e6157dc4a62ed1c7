"""The things that a plan can ask for. They are plain values, which `apply` turns into requests."""

from typing import NamedTuple

from mw_herdr_client import Direction, Pane
from mw_records.row import Row

from ..launch import Launch

# This stands for the pane that the `OpenPane` earlier in the same change has made.
NEW_PANE = Pane("new", "", "", "", "", "unknown", "", "", {}, {})


class OpenPane(NamedTuple):
    """Start the follower in a new tab. If `workspace_id` is `None`, the workspace is made first."""

    label: str
    launch: Launch
    tab_label: str
    workspace_id: str | None
    workspace_label: str = ""


class OpenShell(NamedTuple):
    """Add a tab with a plain shell, which is the operator's from then on."""

    workspace_id: str


class MovePane(NamedTuple):
    """Give `pane` one half of the place of `target`, which is in another tab."""

    pane: Pane
    target: Pane
    direction: Direction
    takes_focus: bool = False


class MovePaneToNewTab(NamedTuple):
    pane: Pane


class Zoom(NamedTuple):
    pane: Pane
    zoomed: bool


class ClosePane(NamedTuple):
    pane: Pane


class DisownPane(NamedTuple):
    """Take our label off a pane in which the operator has started a program."""

    pane: Pane


class RenameTab(NamedTuple):
    tab_id: str
    label: str


class Report(NamedTuple):
    pane: Pane
    row: Row


class Release(NamedTuple):
    """Take a pane's row out of the sidebar."""

    pane: Pane


class ClearMetadata(NamedTuple):
    """Take back the row's texts, and merge these tokens."""

    pane: Pane
    tokens: dict[str, str]


class SetTokens(NamedTuple):
    pane: Pane
    tokens: dict[str, str]


LayoutStep = OpenPane | OpenShell | MovePane | MovePaneToNewTab | Zoom | ClosePane | DisownPane | RenameTab
RowStep = Report | Release | ClearMetadata | SetTokens
Step = LayoutStep | RowStep
