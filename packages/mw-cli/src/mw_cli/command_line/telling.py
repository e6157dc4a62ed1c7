"""Print a line of news, or a warning."""

import sys

from mw_herdr_client.program import complain
from mw_herdr_client.text import printable


def say(line: str) -> None:
    """Print a line about work that has to go on, though its reader has had enough, as `head` has."""
    try:
        print(printable(line))
    except BrokenPipeError:
        sys.stdout = None


def warn(text: str) -> None:
    complain(f"mw-cli: {text}")
