"""One watcher for each socket, by a lock that dies with its holder."""

import hashlib
import os
import time

import platformdirs

from .lock import try_lock

ROW_WATCHER = "watch"
NOTIFYING_WATCHER = "watch-notify"


def claim(name: str, socket_path: str) -> bool:
    """Become the one process called `name` for this socket, until we exit."""
    path = _lock_path(name, socket_path)
    os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    if try_lock(descriptor):
        return True
    time.sleep(0.1)  # `is_claimed` holds the lock for an instant.
    return try_lock(descriptor)


def is_claimed(name: str, socket_path: str) -> bool:
    try:
        with open(_lock_path(name, socket_path), "rb") as lock:
            return not try_lock(lock.fileno())
    except OSError:
        return False


def _lock_path(name: str, socket_path: str) -> str:
    # Not the runtime folder, which differs between a login, an ssh command and a service.
    digest = hashlib.sha256(os.fsencode(os.path.realpath(socket_path))).hexdigest()
    return f"{platformdirs.user_state_dir('mw-herdr')}/{name}-{digest[:16]}.lock"
