"""Make a worktree, for the first time or again, and tell what its setup changes from the work."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from .branches import take_branch
from .disk import holds_files
from .errors import WorktreeError
from .handle import Worktree, write_mark
from .included import copy_included, included_paths
from .ledger import Ledger
from .opening import opened
from .removing import delete_branch
from .restoring import restore_branch
from .saving import save_parent, save_work
from .setup_changes import commit_of_setup
from .site import Site
from .snapshot import snapshot
from .stacking import Stack
from .trash import note_ready
from .work import observe


class Found(NamedTuple):
    is_new: bool
    is_set_up: bool


def ensure(
    worktree: Worktree, base: str = "", after: Sequence[str] = (), local_files: Sequence[str] = ()
) -> Found:
    """Makes the worktree unless it is there.

    A new branch starts from `base`, or else the target's tip, with the saved work of the worktrees with the
    keys in `after` on top. Those of `local_files` that git ignores are copied too.
    """
    with opened(worktree) as site:
        ledger = site.ledger
        if site.has_folder:
            with suppress(WorktreeError):  # The turn may be the one that mends this.
                save_work(site)
            site.checkout.copy_refs()
            return Found(is_new=False, is_set_up=ledger.set_up)
        if restore_branch(site) and save_work(site).has_landed:
            delete_branch(site)
        if holds_files(site.path):
            raise WorktreeError(f"{site.path} holds files, but is no worktree of {worktree.project}")
        if not ledger.branch:
            save_parent(worktree)
            _begin(site, *((site.target_with(ledger.landing), ()) if ledger.landing else (base, after)))
        _check_out(site, local_files)
        return Found(is_new=True, is_set_up=False)


def _begin(site: Site, base: str, after: Sequence[str]) -> None:
    stack = Stack.of(site, after)
    if not (root := site.git.resolve(base) if base else site.require_target()):
        raise WorktreeError(f"{base} names no commit")
    site.hold(start := stack.on_top_of(root))
    site.ledger = Ledger(root=root, start=start, base=start, fork=start, tip=start)
    site.record(after=list(stack.ledgers), after_tips=stack.tips)
    take_branch(site)


def _check_out(site: Site, local_files: Sequence[str]) -> None:
    with site.draft() as draft:
        copied = included_paths(site.project, local_files)
        copy_included(site.project, copied, draft.folder)
        draft.files("read-tree", "--reset", "-u", site.ledger.tip)
        site.record(copied=copied, set_up=False, setup_commit="")
        note_ready(site, draft.folder)
        os.rename(draft.folder, site.path)


def aim(worktree: Worktree) -> None:
    """Call this when the worktree has been given another target. It raises if there is no such branch."""
    with opened(worktree) as site:
        site.require_target()
        if site.has_folder:
            write_mark(worktree._replace(project=site.project.root))


@contextmanager
def setting_up(worktree: Worktree) -> Iterator[None]:
    """What changes inside the block is no part of the work, also if it raises.

    If the process is killed inside, nobody can tell later who changed what, so all of it counts as work.
    """
    with opened(worktree) as site:
        before = observe(site)
    try:
        yield
    finally:
        with opened(worktree) as site:
            after = snapshot(site, before.fork, is_limited=False)
            commit = commit_of_setup(site, before.fork, before.tree, after.tree)
            site.record(setup_commit=commit, copied=[*site.ledger.copied, *after.repositories])


def mark_set_up(worktree: Worktree, *, is_untouched: bool) -> list[str]:
    """It gives the files that setup has changed, and that git does not ignore.

    If nobody but setup has written in the folder so far, none of its files will be worth the trash.
    """
    with opened(worktree) as site:
        if is_untouched:
            note_ready(site, site.path)
        site.record(set_up=True)
        commit = site.ledger.setup_commit
        return list(site.git.changes("diff-tree", f"{commit}^", commit)) if commit else []
