"""Make a worktree, for the first time or again."""

import os
import shutil
from collections.abc import Sequence

from .branches import take_branch
from .byproducts import set_aside
from .disk import is_file, obstacle
from .errors import ConflictError, WorktreeError
from .git import nul_ended
from .ledger import read_ledger, write_whole
from .removing import delete_branch, dismantle
from .saving import opened
from .site import Site, Worktree, disk_errors, private_folder
from .snapshot import Snapshot
from .work import observe


def ensure(worktree: Worktree, base: str = "", after: Sequence[Worktree] = ()) -> bool:
    """Makes the worktree unless it is there, and says whether it had to.

    A new branch starts from `base`, or else the target's tip, with the saved work of `after` on top.
    """
    with opened(worktree) as site:
        if site.is_whole:
            if not os.path.lexists(f"{site.path}/.git"):
                write_whole(f"{site.path}/.git", f"gitdir: {site.entry}\n")
            return False
        if site.has_files:
            raise WorktreeError(f"{site.path} holds files, but is no worktree of {worktree.project}")
        dismantle(site)
        if (tip := site.branch_tip()) and observe(site).landed:
            delete_branch(site, tip)
            base, after = "", ()
        if not (tip := site.branch_tip()):
            start = _starting_point(site, base, after)
            take_branch(site, start, start)
        elif site.checkout_of(site.ledger.branch):
            take_branch(site, tip, site.ledger.base)
        _check_out(site)
        return True


@disk_errors()
def is_set_up(worktree: Worktree) -> bool:
    """Whether `mark_set_up` has been called since the folder was last made."""
    site = Site(worktree)
    return site.is_whole and site.ledger.set_up


def mark_set_up(worktree: Worktree) -> None:
    with opened(worktree) as site:
        site.record(set_up=True)


def _starting_point(site: Site, base: str, after: Sequence[Worktree]) -> str:
    git = site.repository
    keys = [
        key for each in after for key in (*read_ledger(private_folder(site.common, each.key)).after, each.key)
    ]
    # Their ledgers are read before the target, so work that lands meanwhile is in one or the other.
    ledgers = {key: read_ledger(private_folder(site.common, key)) for key in keys}
    if not (start := git.resolve(base) if base else site.require_target()):
        raise WorktreeError(f"{base} names no commit")
    for theirs in ledgers.values():
        has_landed = theirs.landing_tip == theirs.tip and git.resolve(theirs.landing)
        if not theirs.tip or (has_landed and git.contains(start, theirs.landing)):
            continue
        tree, conflicts = git.merge(theirs.base, start, theirs.tip)
        if conflicts:
            raise ConflictError(f"the work on {theirs.branch} conflicts with the rest of the base", conflicts)
        if tree != git.tree_of(start):
            start = git.commit(tree, start, message=f"Start from the work on {theirs.branch}")
    site.record(start=start, after=list(ledgers), conflicts=[], landing="", landing_tip="")
    return start


def _check_out(site: Site) -> None:
    site.record(making=True, set_up=False, copied=[], byproducts={}, move=[], checked_tree="")
    with site.registry_lock():
        site.repository("worktree", "add", "--quiet", "--no-checkout", "--", site.path, site.ledger.branch)
    site.entry = site.find_entry()
    site.git("reset", "--quiet", "--hard")
    site.ledger.copied = _copy_included(site)
    hooks = site.hooks()
    if os.access(f"{hooks}/post-checkout", os.X_OK):
        # As in git, the worktree is made whether or not this hook succeeds.
        tip = site.branch_tip()
        hook = ("hook", "run", "post-checkout", "--", "0" * len(tip), tip, "1")
        site.git.as_operator(
            f"core.hooksPath={hooks}", hook, lock=site.git.locks[0], log=f"{site.private}/log"
        )
        set_aside(site, Snapshot(site.git.tree_of(tip)))
    site.record(making=False)


def _copy_included(site: Site) -> list[str]:
    """Copies the files that the project's `.worktreeinclude` names and that git ignores too."""
    git = site.repository
    if not os.path.isfile(f"{git.folder}/.worktreeinclude"):
        return []
    named = git.fields("ls-files", "-z", "--others", "--ignored", "--exclude-from=.worktreeinclude")
    # check-ignore refuses to be told that paths are literal, and "./" has the same effect.
    question = nul_ended(f"./{path}" for path in named)
    ignored = git.using(GIT_LITERAL_PATHSPECS="0").fields(
        "check-ignore", "-z", "--stdin", stdin=question, ok=(0, 1)
    )
    copied = []
    for path in (each.removeprefix("./") for each in ignored):
        copy = f"{site.path}/{path}"
        if is_file(git.folder, path) and not os.path.lexists(copy) and not obstacle(site.path, path):
            os.makedirs(os.path.dirname(copy), exist_ok=True)
            shutil.copy2(f"{git.folder}/{path}", copy, follow_symlinks=False)
            copied.append(path)
    return copied
