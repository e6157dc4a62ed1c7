"""Give memory back once a turn has ended.

A finished pane may stay for days, and drawing has nearly doubled its size, mostly with two libraries that
Python cannot unload. So the follower replaces itself with a fresh one, which leaves the screen as it is.
"""

import contextlib
import os
import signal
import sys
from typing import Any, NamedTuple

import orjson

from mw_herdr_client.siblings import sibling
from mw_records import TurnIds

_VARIABLE = "MW_HERDR_PANE_AT_REST"
_LARGE_LIBRARIES = {"markdown_it", "wcwidth"}
_LARGE_DRAWING_BYTES = 1024 * 1024
# These wait during the change, so that the terminal is still put back if one of them comes.
_ENDING_SIGNALS = {signal.SIGHUP, signal.SIGTERM}


class Handover(NamedTuple):
    """What the fresh follower has to know about the screen that it finds."""

    width: int
    budget: int
    notes: list[str]
    terminal_settings: list[Any] | None


def is_worth_resting(bytes_drawn: int) -> bool:
    return bytes_drawn > _LARGE_DRAWING_BYTES or not _LARGE_LIBRARIES.isdisjoint(sys.modules)


def rest(ids: TurnIds, handover: Handover) -> None:
    """This returns only if the follower cannot be started again, in which case we stay as we are."""
    program = sibling("mw-follow-turn")
    # termios gives each special key as a string of one byte, and takes its number just as well.
    encoded = orjson.dumps(list(handover), default=ord).decode()
    signal.pthread_sigmask(signal.SIG_BLOCK, _ENDING_SIGNALS)
    with contextlib.suppress(OSError):
        os.execve(program, [program, *ids], os.environ | {_VARIABLE: encoded})
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _ENDING_SIGNALS)


def take_handover() -> Handover | None:
    encoded = os.environ.pop(_VARIABLE, "")
    return Handover(*orjson.loads(encoded)) if encoded else None
