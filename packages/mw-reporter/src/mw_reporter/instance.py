"""Let only one watcher of a kind run for each socket, by a lock that dies with its holder."""

import hashlib
import os

import platformdirs

from mw_herdr_client.polling import polls
from mw_records.files import make_folder
from mw_records.spool import try_lock

ROW_WATCHER = "watch"
NOTIFYING_WATCHER = "watch-notify"


def claim(name: str, socket_path: str) -> bool:
    """Become the one process called `name` for this socket, until we exit."""
    make_folder(os.path.dirname(path := _lock_path(name, socket_path)))
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o600)
    # We try more than once, because `is_claimed` also takes the lock, for an instant.
    return any(try_lock(descriptor) for _ in polls(0.05, within=0.1))


def is_claimed(name: str, socket_path: str) -> bool:
    try:
        with open(_lock_path(name, socket_path), "rb") as lock:
            return not try_lock(lock.fileno())
    except OSError:
        return False


def _lock_path(name: str, socket_path: str) -> str:
    # The runtime folder would not do, because it differs between a login, an ssh command and a service.
    digest = hashlib.sha256(os.fsencode(os.path.realpath(socket_path))).hexdigest()
    return f"{platformdirs.user_state_dir('mw-herdr')}/{name}-{digest[:16]}.lock"
