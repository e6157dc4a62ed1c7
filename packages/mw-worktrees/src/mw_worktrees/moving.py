"""Bring a worktree's files, index and branch to another commit, so that a kill at any point loses nothing."""

import os
from collections.abc import Mapping
from contextlib import suppress

from .disk import delete, is_folder, obstacle
from .git import SUBMODULE_MODE, nul_ended
from .site import Site
from .snapshot import scratch_index
from .work import observe


def move(site: Site, start: str, commit: str, base: str) -> None:
    """Goes from the tree `start` to `commit`. What has been edited since `start` is carried along."""
    site.record(move=[start, commit, base])
    finish_move(site)


def finish_move(site: Site) -> None:
    view = observe(site)
    _, commit, base = site.ledger.move
    changes = {path: new for path, (_, new) in site.git.changes("diff-tree", view.on_disk, view.tree).items()}
    put_files(site, view.tree, changes)
    put_on_branch(site, commit)
    byproducts = {path: each for path, each in site.ledger.byproducts.items() if path not in changes}
    site.record(move=[], tip=commit, base=base, byproducts=byproducts)


def put_on_branch(site: Site, commit: str) -> None:
    """Puts the branch at `commit`, and HEAD and the index on the branch. No file changes."""
    git = site.git
    if git("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)) == site.ref:
        git("update-ref", "-m", "mw-worktrees: save", "HEAD", commit)
    else:
        # HEAD goes first, so that its reflog shows that the commit was made here.
        git("update-ref", "--no-deref", "HEAD", commit)
        git("update-ref", "-m", "mw-worktrees: save", site.ref, commit)
        git("symbolic-ref", "HEAD", site.ref)
    git("read-tree", "--reset", "-i", commit)


def put_files(site: Site, tree: str, entries: Mapping[str, str]) -> None:
    """Makes these paths as they are in `tree`. Each file is written elsewhere first, and arrives whole."""
    root, staging = site.path, f"{site.path}.staging"
    arriving = [path for path, entry in entries.items() if entry]
    delete(staging)
    if arriving:
        os.mkdir(staging)
        with scratch_index(site) as git:
            git("read-tree", tree)
            git = git.using(GIT_WORK_TREE=staging)._replace(folder=staging)
            git("checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin", stdin=nul_ended(arriving))
    for path in entries.keys() - arriving:
        if not obstacle(root, path) and not is_folder(f"{root}/{path}"):
            delete(f"{root}/{path}")
            with suppress(OSError):
                os.removedirs(os.path.dirname(f"{root}/{path}"))
    for path in arriving:
        if is_folder(f"{root}/{path}") and entries[path].startswith(SUBMODULE_MODE):
            continue
        # Whatever is still in the way is ignored, and git would overwrite it too.
        if blocking := obstacle(root, path):
            delete(f"{root}/{blocking}")
        if is_folder(f"{root}/{path}") or is_folder(f"{staging}/{path}"):
            delete(f"{root}/{path}")
        os.makedirs(os.path.dirname(f"{root}/{path}"), exist_ok=True)
        os.replace(f"{staging}/{path}", f"{root}/{path}")
    delete(staging)
