"""Every call on a worktree begins here, one at a time."""

import glob
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from .disk import delete, locked
from .errors import disk_errors
from .handle import Worktree, ledger_folder, repository_of
from .moving import finish_move
from .repository import HELD_REFS
from .site import Site
from .trash import throw_away
from .upgrade import upgrade

_STALE_LOCK_SECONDS = 10.0


@contextmanager
def opened(worktree: Worktree) -> Iterator[Site]:
    project = repository_of(worktree)
    with disk_errors(), locked(folder := ledger_folder(project, worktree.key)) as lock:
        site = Site(worktree, project._replace(locks=(lock,)))
        if os.path.islink(site.path):
            os.unlink(site.path)
        if site.ledger.branch and not site.ledger.fork:
            upgrade(site)
        if site.has_folder:
            _mend_repository(site)
        _clear_stale_locks(site)
        if site.ledger.moving:
            finish_move(site, *site.ledger.moving)
        try:
            yield site
        finally:
            with suppress(OSError):  # It is empty if the worktree was never made.
                os.rmdir(folder)


def _mend_repository(site: Site) -> None:
    """The agent may have deleted `.git` or its index, or pointed either elsewhere. No file is changed."""
    checkout = site.checkout
    if checkout.exists:
        checkout.drop_links()
    if checkout.exists and os.path.exists(f"{checkout.git_folder}/index"):
        return
    with site.draft() as draft:
        # Only a checkout gives an index that knows which files a sparse worktree is meant to lack.
        draft.files("read-tree", "--reset", "-u", site.ledger.tip)
        if checkout.exists:
            os.rename(f"{draft.git_folder}/index", f"{checkout.git_folder}/index")
            return
        if os.path.lexists(checkout.git_folder):
            throw_away(site, ".git")
        os.rename(draft.git_folder, checkout.git_folder)


def _clear_stale_locks(site: Site) -> None:
    """A git that was killed while it wrote a ref of ours would otherwise stop every later save."""
    common = site.project.common
    held = glob.glob(f"{glob.escape(common)}/{HELD_REFS}/{site.worktree.key}/*.lock")
    for path in (f"{common}/{site.ref}.lock", *held):
        with suppress(FileNotFoundError, NotADirectoryError):
            if abs(time.time() - os.stat(path).st_mtime) > _STALE_LOCK_SECONDS:
                delete(path)
