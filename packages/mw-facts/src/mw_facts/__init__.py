"""Say whether this machine has a working herdr. The interface is the `mw-facts` command."""

__version__ = "0.1.0"
