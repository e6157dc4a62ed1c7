"""Keep what only setup, a hook or a check changed out of the work.

Such a file stays on disk, and the ledger has its fingerprint. Once anyone writes it again, it is work.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from .disk import is_folder
from .saving import opened
from .site import Site, Worktree
from .snapshot import Snapshot, list_files, mark_of, scratch_index, snapshot


@contextmanager
def not_work(worktree: Worktree) -> Iterator[None]:
    """What changes inside the block is no part of the work, also if it raises.

    If the process is killed inside, nobody can tell later who changed what, so all of it counts as work.
    """
    with opened(worktree) as site:
        before = snapshot(site, site.ledger.base, site.ledger.byproducts) if site.is_whole else None
    try:
        yield
    finally:
        with opened(worktree) as site:
            if before and site.is_whole:
                set_aside(site, before)


def set_aside(site: Site, before: Snapshot) -> None:
    """Records every way in which the files differ from `before` as a by-product."""
    with scratch_index(site) as git:
        git("read-tree", "--reset", "-i", before.tree)
        entries, changed = list_files(git)
    byproducts = {
        path: [mark_of(site.path, path), entries.get(path, "")]
        for path in changed - before.skipped
        if path.endswith("/") or not is_folder(f"{site.path}/{path}")
    }
    if byproducts == site.ledger.byproducts:
        return
    site.record(byproducts=byproducts)
    # An edit that a person made during the block looks like any other, so a commit keeps them all.
    git = site.repository
    earlier = filter(None, [git.resolve(site.private_ref)])
    work = git.commit(before.tree, *earlier, message="The work before setup, a hook or a check")
    after = snapshot(site, site.ledger.base, {}).tree
    git("update-ref", site.private_ref, git.commit(after, work, message="What changed while it ran"))
