"""The things that a plan can ask for. They are plain values, which `apply` turns into requests."""

from typing import NamedTuple

from mw_herdr_client import Pane

from .launch import Launch
from .rows import Row

# This stands for the pane that the `OpenPane` earlier in the same change has made.
NEW_PANE = Pane("new", "", "", "", "", "unknown", "", "", {}, {})


class OpenPane(NamedTuple):
    """Start the follower in a new tab. If `workspace_id` is `None`, the workspace is made first."""

    label: str
    launch: Launch
    tab_label: str
    workspace_id: str | None
    workspace_label: str = ""


class MovePane(NamedTuple):
    """Give `pane` one half of the place of `target`, which is in another tab."""

    pane: Pane
    target: Pane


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


class SetTokens(NamedTuple):
    pane: Pane
    tokens: dict[str, str]


Step = OpenPane | MovePane | ClosePane | DisownPane | RenameTab | Report | Release | SetTokens
