"""Let only one process of a kind run for each socket, by a lock that dies with its holder."""

import hashlib
import os
import time

import platformdirs

from mw_records.files import make_folder

from .lock import try_lock

ROW_WATCHER = "watch"
NOTIFYING_WATCHER = "watch-notify"


def claim(name: str, socket_path: str) -> bool:
    """Become the one process called `name` for this socket, until we exit."""
    if try_claim(name, socket_path) is not None:
        return True
    time.sleep(0.1)  # The holder may only have been `is_claimed`, which takes the lock for an instant.
    return try_claim(name, socket_path) is not None


def try_claim(name: str, socket_path: str) -> int | None:
    """The descriptor that holds the claim until it is closed, or `None` if another process has it."""
    path = f"{state_path(name, socket_path)}.lock"
    make_folder(os.path.dirname(path))
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    if try_lock(descriptor):
        return descriptor
    os.close(descriptor)
    return None


def is_claimed(name: str, socket_path: str) -> bool:
    try:
        with open(f"{state_path(name, socket_path)}.lock", "rb") as lock:
            return not try_lock(lock.fileno())
    except OSError:
        return False


def state_path(name: str, socket_path: str) -> str:
    # The runtime folder would not do, because it differs between a login, an ssh command and a service.
    digest = hashlib.sha256(os.fsencode(os.path.realpath(socket_path))).hexdigest()
    return f"{platformdirs.user_state_dir('mw-herdr')}/{name}-{digest[:16]}"
