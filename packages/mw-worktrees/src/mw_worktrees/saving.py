"""Commit a worktree's work on its branch."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .branches import confirm_branch, rescue, take_branch
from .disk import locked
from .moving import finish_move, move, put_on_branch
from .site import Site, Worktree, disk_errors, find_repository, private_folder
from .work import View, Work, describe, observe

# What git leaves in its folder while a command is under way, and that command.
UNDER_WAY = {
    "MERGE_HEAD": "merge",
    "rebase-merge": "rebase",
    "rebase-apply/applying": "am",
    "rebase-apply": "rebase",
    "CHERRY_PICK_HEAD": "cherry-pick",
    "REVERT_HEAD": "revert",
    "sequencer": "cherry-pick",
}


@contextmanager
def opened(worktree: Worktree) -> Iterator[Site]:
    """Takes the worktree's lock, and finishes whatever a killed call left half done."""
    with disk_errors(), locked(private_folder(find_repository(worktree), worktree.key)) as lock:
        site = Site(worktree, (lock,))
        site.clear_stale_locks()
        confirm_branch(site)
        if site.ledger.move and site.is_whole:
            finish_move(site)
        yield site


def save(worktree: Worktree, message: str) -> Work:
    """Commits the work, and leaves the branch checked out. If the folder has gone, describes the branch."""
    with opened(worktree) as site:
        if site.is_whole:
            # Until an index is written again, each command rereads all the files that are as young as it is.
            site.git("update-index", "-q", "--unmerged", "--ignore-submodules", "--refresh", ok=(0, 1))
        view = commit_work(site, observe(site), message)
        return describe(site, view.base, view.tree, view.left_out)


def commit_work(site: Site, view: View, message: str) -> View:
    """Afterwards the ledger's tip has the work, and its base is up to date."""
    git, commit = site.repository, view.parents[0]
    if site.is_whole:
        parents = list(dict.fromkeys([*view.parents, view.base]))
        needed = git("merge-base", "--independent", *parents).split() if parents[1:] else parents
        parents = [each for each in parents if each in needed]
        is_committed = len(parents) == 1 and git.tree_of(parents[0]) == view.tree
        commit = parents[0] if is_committed else git.commit(view.tree, *parents, message=message)
        if site.git("symbolic-ref", "--quiet", "HEAD", ok=(0, 1)) != site.ref:
            _reclaim_branch(site, commit, view.base)
        if view.on_disk == view.tree:
            put_on_branch(site, commit)
        else:
            move(site, view.on_disk, commit, view.base)
        for marker, command in UNDER_WAY.items():
            if os.path.exists(f"{site.entry}/{marker}"):
                site.git(command, "--quit")
    site.record(tip=commit, base=view.base)
    return view


def _reclaim_branch(site: Site, commit: str, base: str) -> None:
    """HEAD has left the branch, which may since be in use elsewhere, or have commits that `commit` lacks."""
    if site.checkout_of(site.ledger.branch):
        take_branch(site, commit, base)
    elif tip := site.branch_tip():
        rescue(site, tip, commit, f"--exclude={site.ledger.branch}", "--branches")
