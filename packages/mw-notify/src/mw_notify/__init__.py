"""Tell the operator that a turn has ended. The interface is the `mw-notify` command."""

__version__ = "0.1.0"
