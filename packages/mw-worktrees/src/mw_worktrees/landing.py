"""Put a worktree's work on its target as one commit."""

import os
import re
from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from .byproducts import set_aside
from .disk import locked
from .errors import (
    CheckFailedError,
    CommitRefusedError,
    ConflictError,
    InTheWayError,
    LeftOutError,
    WorktreeError,
)
from .ledger import write_whole
from .moving import move, put_files, put_on_branch
from .saving import commit_work, opened
from .site import Site, Worktree, disk_errors
from .snapshot import snapshot
from .target import fast_forward, require_clear_way, require_nothing_half_written
from .work import View, Work, describe, observe

_ATTEMPTS = 3
_COMMIT_HOOKS = ("pre-commit", "prepare-commit-msg", "commit-msg", "post-commit")
_MARKER = "^(<{7,}|>{7,}) "

Check = Callable[[], str]


class Landing(NamedTuple):
    commit: str  # It is "" if there was nothing to merge.
    work: Work


@disk_errors()
def land(
    worktree: Worktree, message: str, check: Check | None = None, on_wait: Callable[[], object] = lambda: None
) -> Landing:
    """Commits the work as the operator would, and fast-forwards the target. Again, it gives the same commit.

    `check` runs while the folder holds the tree that will land, and gives "" or why it failed. It must not
    call this library on the same worktree. `on_wait` is called if another landing has to end first.
    """
    with locked(f"{Site(worktree).shared}/landing", on_wait) as lock, opened(worktree) as site:
        require_nothing_half_written(site)
        for _ in range(_ATTEMPTS):
            view = commit_work(site, observe(site), message)
            if view.landed and not view.is_past_limit:
                break
            target = site.require_target()
            if not (tree := _combine(site, view, target)):
                return Landing("", describe(site, view.base, view.tree, view.left_out))
            if check:  # This spares a long check for a merge that would then be refused.
                require_clear_way(site, target, tree)
            if _try_to_land(site, target, tree, message, check, lock):
                break
        else:
            raise WorktreeError(f"{worktree.target} moved during each of {_ATTEMPTS} tries to merge")
        commit = site.ledger.landing
        return Landing(commit, describe(site, f"{commit}^", commit))


@disk_errors()
def would_land(worktree: Worktree) -> Work | None:
    """What there is to merge. Changes nothing, and raises as `land` would before it commits."""
    site = Site(worktree)
    target = site.require_target()
    if not (tree := _combine(site, observe(site), target)):
        return None
    require_clear_way(site, target, tree)
    return describe(site, target, tree)


def mark_checked(worktree: Worktree) -> None:
    """Records that the check has passed on the work as it is now, so that `land` need not run it again."""
    with opened(worktree) as site:
        view = observe(site)
        # Where a formatter has rewritten a file of the work, the check saw other content than would land.
        rewritten = site.ledger.byproducts.keys() & site.repository.changes("diff-tree", view.base, view.tree)
        site.record(checked_tree="" if rewritten or view.left_out else view.tree)


def merge_target_in(worktree: Worktree) -> list[str]:
    """Merges the target into the branch and its files, markers and all. Gives the files that conflict."""
    with opened(worktree) as site:
        view = commit_work(site, observe(site), f"Save the work before merging {worktree.target}")
        _require_within_limits(view)
        target = site.require_target()
        tree, conflicts = site.repository.merge(view.base, view.tree, target)
        conflicts = sorted({*conflicts, *_unresolved(site, view), *_files_with_markers(site, view, target)})
        site.record(conflicts=conflicts, conflicted_tree=tree)
        _catch_up(site, target, tree)
        return conflicts


def mark_resolved(worktree: Worktree) -> None:
    """Someone has been through the conflicts, so a file that they left as it was is meant to be so."""
    with opened(worktree) as site:
        site.record(conflicts=[])


def _unresolved(site: Site, view: View) -> list[str]:
    if not (conflicts := site.ledger.conflicts):
        return []
    edited = site.repository.changes("diff-tree", site.ledger.conflicted_tree, view.tree)
    return [path for path in conflicts if path not in edited]


def _require_within_limits(view: View) -> None:
    if view.is_past_limit:
        raise LeftOutError(view.left_out, way_out="delete those, or have git ignore them")


def _combine(site: Site, view: View, target: str) -> str:
    """The target's tree with the work in it, or "" if that is nothing new."""
    _require_within_limits(view)
    if view.landed:
        return ""
    tree, conflicts = site.repository.merge(view.base, view.tree, target)
    if conflicts:
        raise ConflictError(f"the work conflicts with {site.worktree.target}", conflicts)
    if marked := _files_with_markers(site, view, target):
        raise ConflictError("conflict markers are left", marked)
    if unresolved := _unresolved(site, view):
        raise ConflictError(f"a conflict with {site.worktree.target} has not been resolved", unresolved)
    return "" if tree == site.repository.tree_of(target) else tree


def _files_with_markers(site: Site, view: View, target: str) -> list[str]:
    git = site.repository

    def markers(tree: str, path: str) -> Counter[str]:
        text = git("cat-file", "blob", f"{tree}:{path}", ok=(0, 128))
        return Counter(re.findall(_MARKER, text, re.MULTILINE))

    suspects = git.changes("diff-tree", f"-G{_MARKER}", view.base, view.tree)
    return [
        path
        for path in suspects
        if markers(view.tree, path) - (markers(view.base, path) | markers(target, path))
    ]


def _catch_up(site: Site, target: str, tree: str) -> None:
    """Makes `tree` the branch's and the folder's, and the target's tip their base."""
    if not site.is_whole:
        raise WorktreeError(f"there is no worktree at {site.path}")
    git, tip = site.repository, site.ledger.tip
    if site.ledger.base != target:
        move(site, tip, git.commit(tree, tip, target, message=f"Merge {site.worktree.target}"), target)


def _try_to_land(site: Site, target: str, tree: str, message: str, check: Check | None, lock: int) -> bool:
    """Gives False if the target has moved meanwhile. After a refusal, the worktree is put back."""
    tip, base = site.ledger.tip, site.ledger.base
    _catch_up(site, target, tree)
    caught_up = site.ledger.tip
    try:
        commit = _commit_as_operator(site, target, message)
        if check and site.git.tree_of(commit) != site.ledger.checked_tree:
            _run_check(site, tree, commit, check)
        site.record(landing=commit, landing_tip=caught_up)
        return fast_forward(site, target, commit, lock)
    except (CommitRefusedError, CheckFailedError, InTheWayError):
        if site.branch_tip() == caught_up != tip:
            move(site, caught_up, tip, base)
        raise


def _commit_as_operator(site: Site, target: str, message: str) -> str:
    """Runs `git commit` on a HEAD detached at the target, so that the hooks see the whole work as staged."""
    git, tip, hooks = site.git, site.ledger.tip, site.hooks()
    write_whole(f"{site.private}/message", message.replace("\0", ""))
    command = ("commit", "--quiet", "--cleanup=whitespace", f"--file={site.private}/message")
    has_hooks = any(os.access(f"{hooks}/{name}", os.X_OK) for name in _COMMIT_HOOKS)
    before = snapshot(site, target, site.ledger.byproducts) if has_hooks else None
    # If we are killed while HEAD is detached, the next call finds this unfinished move and finishes it,
    # which changes no file and puts HEAD back on the branch.
    site.record(move=[tip, tip, target])
    git("update-ref", "--no-deref", "HEAD", target)
    failure = git.as_operator(
        f"core.hooksPath={hooks}", command, lock=git.locks[0], log=f"{site.private}/log"
    )
    commit = git.resolve("HEAD")
    if before:
        set_aside(site, before)
    put_on_branch(site, tip)
    site.record(move=[])
    if failure or commit == target:
        raise CommitRefusedError(failure or "a hook undid it")
    return commit


def _run_check(site: Site, tree: str, commit: str, check: Check) -> None:
    git = site.git
    before = snapshot(site, site.ledger.base, site.ledger.byproducts)
    # The check must see the files that land as they land, whatever a hook or a formatter did to them.
    changes = git.changes("diff-tree", site.ledger.base, commit)
    stale = {path: changes[path].new for path in changes.keys() & site.ledger.byproducts}
    stale |= {path: new for path, (_, new) in git.changes("diff-tree", tree, commit).items()}
    try:
        put_files(site, commit, stale)
        failure = check()
    finally:
        set_aside(site, before)
    if failure:
        raise CheckFailedError(failure)
    site.record(checked_tree=git.tree_of(commit))
