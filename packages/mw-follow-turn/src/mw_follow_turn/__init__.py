"""Show a turn: its `transcript`, and the `pane` that holds it."""

__version__ = "0.1.0"
