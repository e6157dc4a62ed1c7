"""Locks, and the few things that we do to files without git."""

import fcntl
import os
import stat
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress

_DELETING = """PATH=$PATH:/bin
while set -- .deleting-* && [ -e "$1" ]; do
    rm -rf "$@" || { chmod -R u+rwx "$@"; rm -rf "$@"; } || exit
done"""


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


def try_lock(folder: str, kind: int, holding: ExitStack) -> int | None:
    """Gives the lock on a folder if it is free, and leaves it to `holding` to let go."""
    os.makedirs(folder, exist_ok=True)
    lock = os.open(folder, os.O_RDONLY)
    with suppress(BlockingIOError):
        fcntl.flock(lock, kind | fcntl.LOCK_NB)
        holding.callback(os.close, lock)
        return lock
    os.close(lock)
    return None


def read_line(path: str) -> str:
    """The text of one of git's small files, or "" if it is not there."""
    try:
        with open(path, "rb") as file:
            return os.fsdecode(file.read()).rstrip("\r\n")
    except OSError:
        return ""


def write_whole(path: str, text: str) -> None:
    os.makedirs(os.path.dirname(path), exist_ok=True)
    delete(f"{path}.new")  # An agent may have left a link there.
    with open(f"{path}.new", "wb") as file:
        file.write(os.fsencode(text))
    os.replace(f"{path}.new", path)


def next_tick(folder: str) -> int:
    """A time that is later than the ctime of every file so far, and no later than that of any to come.

    It is read from the file system, whose clock may lag behind ours, and advances in steps.
    """
    with tempfile.TemporaryFile(dir=folder) as file:
        now = os.fstat(file.fileno()).st_ctime_ns
        while (tick := os.fstat(file.fileno()).st_ctime_ns) == now:
            time.sleep(0.001)
            os.utime(file.fileno())
    return tick


def fingerprint(folder: str, path: str) -> str:
    with suppress(FileNotFoundError, NotADirectoryError):
        found = os.lstat(f"{folder}/{path}")
        return f"{found.st_mode} {found.st_ino} {found.st_size} {found.st_mtime_ns}"
    return "FileNotFoundError"


def is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def holds_files(folder: str) -> bool:
    return os.path.isdir(folder) and bool(os.listdir(folder))


def folders_above(path: str) -> list[str]:
    """For `a/b/c` they are `a` and `a/b`."""
    return [path[:at] for at, character in enumerate(path) if character == "/"]


def obstacle(root: str, path: str) -> str:
    """The file or link that stands where `path` needs a folder, or ""."""
    present = (folder for folder in folders_above(path) if os.path.lexists(f"{root}/{folder}"))
    return next((folder for folder in present if not is_folder(f"{root}/{folder}")), "")


def is_file(root: str, path: str) -> bool:
    """Whether git would see a file or a link at `path`."""
    full = f"{root}/{path}"
    return (os.path.isfile(full) or os.path.islink(full)) and not obstacle(root, path)


def listing(folder: str) -> list[os.DirEntry[str]]:
    """A folder that a program has closed to us, as Go does with its module cache, is opened first."""
    if not os.access(folder, os.R_OK | os.W_OK | os.X_OK):
        os.chmod(folder, stat.S_IRWXU)
    return list(os.scandir(folder))


def delete(path: str) -> None:
    """Deletes whatever is there."""
    if not is_folder(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            os.unlink(path)
        return
    for entry in listing(path):
        (delete if entry.is_dir(follow_symlinks=False) else os.unlink)(entry.path)
    os.rmdir(path)


def delete_in_background(folder: str) -> None:
    """The folder is renamed first, because half of a worktree would look like work that deletes files.

    One process deletes all such folders that stand side by side, and what a restart cuts short goes with the
    next of them.
    """
    parent = os.path.dirname(folder)
    with suppress(FileNotFoundError), ExitStack() as holding:
        os.rename(folder, f"{parent}/.deleting-{os.urandom(6).hex()}")
        if lock := try_lock(parent, fcntl.LOCK_EX, holding):
            quiet = subprocess.DEVNULL
            subprocess.run(
                ["/bin/sh", "-c", f"{{ {_DELETING}; }} &"],
                cwd=parent,
                stdin=quiet,
                stdout=quiet,
                stderr=quiet,
                pass_fds=[lock],
                start_new_session=True,
            )
