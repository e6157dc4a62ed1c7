"""One reporter at a time for each herdr, by a lock that dies with its holder."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager

from mw_herdr_client import Deadline, HerdrError

from .sidebar import Sidebar

RETRY_SECONDS = 0.01


@contextmanager
def locked_sidebar(socket_path: str, deadline: Deadline) -> Iterator[Sidebar]:
    """Read records inside this block, or a slower reporter could overwrite a newer row with an older one.

    The lock is on the socket's folder. That writes nothing, and it is the one place on which reporters
    agree when their `HOME` differs, as a job's does.
    """
    try:
        descriptor = os.open(os.path.dirname(os.path.realpath(socket_path)), os.O_RDONLY | os.O_DIRECTORY)
    except OSError as error:
        raise HerdrError("refused" if isinstance(error, PermissionError) else "absent") from None
    try:
        while not try_lock(descriptor):
            time.sleep(min(RETRY_SECONDS, deadline.left()))
        yield Sidebar(socket_path, deadline)
    finally:
        os.close(descriptor)


def try_lock(descriptor: int) -> bool:
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
