"""Locks, and the few things that we do to files without git."""

import fcntl
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress


@contextmanager
def locked(folder: str, on_wait: Callable[[], object] = lambda: None) -> Iterator[int]:
    """Holds a lock on a folder, which is made if need be. Its holder may delete it."""
    while True:
        os.makedirs(folder, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                on_wait()
                fcntl.flock(lock, fcntl.LOCK_EX)
            if os.path.isdir(folder) and os.path.samestat(os.fstat(lock), os.stat(folder)):
                yield lock
                return
        finally:
            os.close(lock)


def fingerprint(path: str) -> str:
    """Changes whenever a file is written, even with the same content."""
    try:
        found = os.lstat(path)
    except OSError as error:
        return type(error).__name__
    return f"{found.st_mode} {found.st_ino} {found.st_size} {found.st_mtime_ns}"


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def obstacle(root: str, path: str) -> str:
    """The file or link that stands where `path` needs a folder, or ""."""
    while path := os.path.dirname(path):
        if os.path.lexists(f"{root}/{path}") and not is_folder(f"{root}/{path}"):
            return obstacle(root, path) or path
    return ""


def is_file(root: str, path: str) -> bool:
    """Whether git would see a file or a link at `path`."""
    full = f"{root}/{path}"
    return (os.path.isfile(full) or os.path.islink(full)) and not obstacle(root, path)


def delete(path: str) -> None:
    """Deletes whatever is there, also read-only folders such as Go's module cache leaves."""
    if not is_folder(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
        return
    if not os.access(path, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(path, stat.S_IRWXU)
    for entry in list(os.scandir(path)):
        (delete if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    os.rmdir(path)
