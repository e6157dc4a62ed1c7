"""Change the files in a worktree, so that a kill at any point loses nothing."""

import os
from collections.abc import Mapping
from contextlib import suppress

from .disk import delete, is_folder, obstacle
from .git import SUBMODULE_MODE, nul_ended
from .site import Site
from .trash import throw_away


def write_changes(site: Site, old: str, new: str) -> None:
    """Takes the files from the tree `old`, which must be saved, to `new`.

    Each file is written elsewhere first, and arrives whole.
    """
    changes = site.git.changes("diff-tree", old, new)
    arriving = {path: change for path, change in changes.items() if change.new}
    added = {path: change.new for path, change in arriving.items() if not change.old}
    delete(staging := f"{site.path}.new")
    with site.project.scratch_index(new, site.path) as git:
        options = ("--ignore-skip-worktree-bits", f"--prefix={staging}/", "-z", "--stdin")
        git("checkout-index", *options, stdin=nul_ended(arriving))
    # The index has to track the new files, or those that git ignores would be no part of the work.
    links = {path: change.new for path, change in arriving.items() if change.new.startswith(SUBMODULE_MODE)}
    site.checkout.files.stage(dict.fromkeys(changes.keys() - arriving.keys(), "") | added | links)
    for path in changes.keys() - arriving.keys():
        _remove(site.path, path)
    _move_in(site, staging, {path: path in added for path in arriving.keys() - links.keys()})
    for path in links:
        os.makedirs(f"{site.path}/{path}", exist_ok=True)
    delete(staging)


def _remove(root: str, path: str) -> None:
    if obstacle(root, path):
        return
    with suppress(OSError):  # A submodule's folder is left if it holds anything, as git leaves it.
        (os.rmdir if is_folder(f"{root}/{path}") else os.unlink)(f"{root}/{path}")
        os.removedirs(os.path.dirname(f"{root}/{path}"))


def _move_in(site: Site, staging: str, is_new: Mapping[str, bool]) -> None:
    for path in is_new:
        place = f"{site.path}/{path}"
        # No commit has what is in the way, since git ignores it or setup put it there.
        if blocking := obstacle(site.path, path):
            throw_away(site, blocking)
        elif is_folder(place) or (is_new[path] and os.path.lexists(place)):
            throw_away(site, path)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        os.replace(f"{staging}/{path}", place)
