"""The operator's commands. The interface is the `mw-cli` command."""

__version__ = "0.1.0"
