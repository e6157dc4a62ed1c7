"""Make a worktree, for the first time or again, and tell what its setup changes from the work."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from .branches import take_branch
from .disk import holds_files
from .errors import WorktreeError
from .handle import Worktree
from .included import copy_included, included_paths
from .opening import opened
from .removing import delete_branch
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
        if ledger.branch and (not site.has_folder or site.branch_tip() != ledger.published):
            has_landed = save_work(site).has_landed
            if has_landed and not site.has_folder:
                delete_branch(site)
        if site.has_folder:
            site.checkout.copy_refs()
            return Found(is_new=False, is_set_up=ledger.set_up)
        if holds_files(site.path):
            raise WorktreeError(f"{site.path} holds files, but is no worktree of {worktree.project}")
        if not ledger.branch:
            save_parent(worktree)
            _begin(site, *(("", ()) if ledger.landing else (base, after)))
        _check_out(site, local_files)
        return Found(is_new=True, is_set_up=False)


def _begin(site: Site, base: str, after: Sequence[str]) -> None:
    stack = Stack.of(site, after)
    if not (start := site.git.resolve(base) if base else site.require_target()):
        raise WorktreeError(f"{base} names no commit")
    site.hold(start := stack.on_top_of(start))
    commits = dict.fromkeys(("start", "base", "fork", "tip"), start)
    commits |= dict.fromkeys(("published", "pushed", "landing", "landing_tip"), "")
    site.record(**commits, after=list(stack.ledgers), after_tips=stack.tips, conflicts=[])
    take_branch(site)


def _check_out(site: Site, local_files: Sequence[str]) -> None:
    with site.draft() as draft:
        copied = included_paths(site.project, local_files)
        copy_included(site.project, copied, draft.folder)
        draft.files("read-tree", "--reset", "-u", site.ledger.tip)
        site.record(copied=copied, set_up=False, setup_commit="")
        note_ready(site, draft.folder)
        os.rename(draft.folder, site.path)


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
