"""Make herdr's rows match the turns' records. The interface is the `mw-reporter` command."""

__version__ = "0.1.0"
