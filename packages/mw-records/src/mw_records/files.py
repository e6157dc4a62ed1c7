"""Write files that only their owner can read, and that are either whole or not there."""

import contextlib
import os


def make_folder(path: str) -> None:
    """Like `os.makedirs`, which would leave the parents that it makes open to others."""
    for _ in range(3):  # A `close` may remove an empty parent just after we have made it.
        try:
            return os.mkdir(path, 0o700)
        except FileExistsError:
            return None
        except FileNotFoundError:
            make_folder(os.path.dirname(path))
    return os.mkdir(path, 0o700)


def open_log(path: str) -> int:
    return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)


def replace_file(path: str, data: bytes, mode: int = 0o600, *, draft: str = "", durable: bool = True) -> None:
    """`draft` names a file to write over and rename, whose room a full disk cannot take away.

    A file that is not `durable` is written sooner, but may be empty after a power cut.
    """
    draft = draft or f"{os.path.dirname(path)}/.{os.path.basename(path)}.{os.getpid()}"
    try:
        with open(os.open(draft, os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file:
            os.fchmod(file.fileno(), mode)
            file.write(data)
            file.truncate()
            if durable:
                os.fsync(file.fileno())
        os.replace(draft, path)
    except OSError:
        with contextlib.suppress(OSError):
            os.unlink(draft)
        raise
