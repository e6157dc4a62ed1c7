"""Speak herdr's socket protocol, and make text safe to send."""

from .client import Client
from .connection import Deadline
from .layouts import Cell as Cell, Direction as Direction, Split as Split, TabLayout as TabLayout
from .places import current_socket, default_socket as default_socket
from .protocol import HerdrError, next_seq as next_seq
from .replies import (
    Foreground as Foreground,
    Pane as Pane,
    Process as Process,
    Snapshot as Snapshot,
    Tab as Tab,
    Workspace as Workspace,
)
from .text import scrub

__version__ = "0.1.0"
__all__ = ["Client", "Deadline", "HerdrError", "current_socket", "scrub"]
