"""Print a line of news, or a warning."""

import functools
import sys

from mw_herdr_client.program import complain
from mw_herdr_client.text import printable

from ..settings import Settings


def say(line: str) -> None:
    """Print a line about work that has to go on, though its reader has had enough, as `head` has."""
    try:
        print(printable(line))
    except BrokenPipeError:
        sys.stdout = None


def warn(text: str) -> None:
    complain(f"mw-cli: {text}")


@functools.cache  # A retry of twenty tasks says it once.
def _warn_of_key(line: str) -> None:
    warn(f"warning: {line}")


def warn_of_unknown_keys(settings: Settings | None) -> None:
    for line in settings.unknown_keys if settings else ():
        _warn_of_key(line)
