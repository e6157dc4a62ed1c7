"""Every call on a worktree begins here, one at a time."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .disk import delete, locked
from .errors import disk_errors
from .handle import Worktree, ledger_folder, repository_of
from .site import Site
from .upgrade import upgrade

_STALE_LOCK_SECONDS = 10.0


@contextmanager
def opened(worktree: Worktree) -> Iterator[Site]:
    project = repository_of(worktree)
    with disk_errors(), locked(folder := ledger_folder(project, worktree.key)) as lock:
        site = Site(worktree, project._replace(locks=(lock,)))
        if site.ledger.branch and not site.ledger.fork:
            upgrade(site)
        if (
            site.has_folder and not site.checkout.exists
        ):  # The agent has deleted `.git`, or pointed it elsewhere.
            site.create_repository(site.path, site.ledger.tip).files("read-tree", site.ledger.tip)
        _clear_stale_lock(f"{project.common}/{site.ref}.lock")
        try:
            yield site
        finally:
            with suppress(OSError):  # It is empty if the worktree was never made.
                os.rmdir(folder)


def _clear_stale_lock(path: str) -> None:
    """A git that was killed while it moved our branch would otherwise stop every later save."""
    with suppress(FileNotFoundError, NotADirectoryError):
        if abs(time.time() - os.stat(path).st_mtime) > _STALE_LOCK_SECONDS:
            delete(path)
