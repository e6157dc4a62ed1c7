"""Speak herdr's socket protocol, and make text safe to send."""

from .client import Client
from .connection import Deadline
from .layouts import Cell as Cell, Direction as Direction, Split as Split, TabLayout as TabLayout
from .places import current_socket, default_socket
from .protocol import HerdrError, next_seq as next_seq
from .replies import Foreground, Pane, Process, Snapshot, Tab, Workspace
from .text import scrub

__version__ = "0.1.0"
__all__ = [
    "Client",
    "Deadline",
    "Foreground",
    "HerdrError",
    "Pane",
    "Process",
    "Snapshot",
    "Tab",
    "Workspace",
    "current_socket",
    "default_socket",
    "scrub",
]
