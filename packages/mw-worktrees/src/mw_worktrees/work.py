"""Say what a worktree's work is now, wherever its HEAD was left. Nothing here changes what anyone can see."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from .checkouts import command_under_way
from .errors import WorktreeError
from .git import Git
from .setup_changes import without_setup
from .site import Site
from .snapshot import snapshot

_FILES_IN_A_SUBJECT = 3


class FileChange(NamedTuple):
    path: str
    insertions: int
    deletions: int
    """Both are 0 for a binary file."""


class SavedWork(NamedTuple):
    branch: str
    tree: str
    files: tuple[FileChange, ...] = ()
    left_out: str = ""
    """Words for what could not be saved."""
    is_merged: bool = False
    commit: str = ""
    """The one with which we have merged it, if the target still has that."""
    is_pushed: bool = False
    has_lost_its_branch: bool = False
    """Someone has deleted the branch that it was pushed to."""
    was_undone: bool = False
    has_lost_its_landing: bool = False
    """The target lacks the commit that was made for it, which has been reset away or never got there."""
    fork: str = ""
    """The commit from which `tree` differs by the work."""

    @property
    def insertions(self) -> int:
        return sum(file.insertions for file in self.files)

    @property
    def deletions(self) -> int:
        return sum(file.deletions for file in self.files)

    @property
    def subject(self) -> str:
        """For a commit that has no better one."""
        names = list(dict.fromkeys(os.path.basename(file.path) for file in self.files))
        if rest := names[_FILES_IN_A_SUBJECT:]:
            names[_FILES_IN_A_SUBJECT:] = [f"{len(rest)} more"]
        listed = " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
        return "".join(each if each.isprintable() else "?" for each in f"Change {listed or 'nothing'}")


class View(NamedTuple):
    """The work is how `tree` differs from `fork`, and it is meant to go on top of `base`."""

    base: str
    fork: str
    tree: str
    left_out: str = ""
    has_landed: bool = False
    """The ledger's landing has put exactly this work on the target."""
    was_undone: bool = False
    """The ledger's undo has reverted its landing."""


def observe(site: Site) -> View:
    """The work as the folder has it, or as it was saved if that has gone."""
    if not site.has_folder:
        return as_saved(site)._replace(left_out="")
    fork, base = _fork(site), site.ledger.base
    files = snapshot(site, fork)
    tree = without_setup(site, fork, files.tree)
    left_out = "; ".join([*_unfinished_command(site), *files.left_out])
    return since_landing(site, View(base if site.git.contains(base, fork) else fork, fork, tree, left_out))


def as_saved(site: Site) -> View:
    if not (ledger := site.ledger).tip:
        raise WorktreeError(f"there is no worktree at {site.path}, and no branch with its work")
    return since_landing(site, View(ledger.base, ledger.fork, site.git.tree_of(ledger.tip), ledger.left_out))


def has_work(site: Site, view: View) -> bool:
    return view.tree != site.git.tree_of(view.fork)


def since_landing(site: Site, view: View) -> View:
    ledger, git = site.ledger, site.git
    if not site.target_with(ledger.landing):
        return view
    if ledger.undo and not git.contains(ledger.landing, ledger.undo) and site.target_with(ledger.undo):
        return view._replace(was_undone=True)
    if view.tree == git.tree_of(ledger.landing_tip):
        # After a true merge HEAD is in the target's history, and the work would seem to be none.
        is_saved = view.tree == git.tree_of(ledger.tip)
        return (View(ledger.base, ledger.fork, view.tree, view.left_out) if is_saved else view)._replace(
            has_landed=True
        )
    if git.contains(view.fork, ledger.landing):
        return view
    # The work went on after it had landed, so only what came since is still to land, on top of that.
    base = view.base if git.contains(view.base, ledger.landing) else ledger.landing
    return view._replace(base=base, fork=ledger.landing_tip)


def _fork(site: Site) -> str:
    """The commit at which HEAD forks from the base, or from the target if the agent has brought that in."""
    if (head := site.checkout.head()) == site.ledger.base:
        return head
    # The operator's unpushed commits must not pass for work, even once they have been rewritten.
    targets = list(site.target_tips())[: 2 if site.worktree.is_for_upstream else 1]
    as_copied = site.checkout.copied_refs().get(f"refs/heads/{site.worktree.target}", "")
    targets += [as_copied] if as_copied not in ("", *targets) and site.git.resolve(as_copied) else []
    reading = site.checkout.with_our_objects(site.git)
    return (head and fork_of(site, reading, head, [site.ledger.base, *targets])) or site.ledger.fork


def fork_of(site: Site, reading: Git, head: str, bases: Sequence[str]) -> str:
    """A commit with all that `head` has of these, of which the first is the base, or ""."""
    git, base = site.git, bases[0]
    if len(forks := reading("merge-base", "--all", head, *bases, ok=(0, 1, 128)).split()) < 2:
        return "".join(forks)
    if set(forks) == set(git("rev-parse", f"{base}^@").split()):
        return base
    # HEAD has both the target, and a base that the target lacks. Neither is any part of the work.
    first, second = forks[:2]
    merged = git.merge(git("merge-base", first, second), first, second)
    if merged.conflicts:
        return first if site.target_with(first) else second
    return git.commit(merged.tree, first, second, message=f"Merge {site.worktree.target}")


def _unfinished_command(site: Site) -> list[str]:
    folder = site.checkout.git_folder
    command = "bisect" if os.path.exists(f"{folder}/BISECT_LOG") else command_under_way(folder)
    return [f"a git {command} is under way"] if command else []


def describe(site: Site, fork: str, tree: str, left_out: str = "") -> SavedWork:
    return SavedWork(site.ledger.branch, tree, files_between(site.git, fork, tree), left_out, fork=fork)


def files_between(git: Git, old: str, new: str) -> tuple[FileChange, ...]:
    options = ("-r", "-z", "--numstat", "--no-renames", "--ignore-submodules=none")
    rows = [line.split("\t", 2) for line in git.fields("diff-tree", *options, old, new)]
    return tuple(
        FileChange(path, int(plus.strip("-") or 0), int(minus.strip("-") or 0)) for plus, minus, path in rows
    )


def landed_change(site: Site) -> Sequence[str]:
    """The two sides between which the ledger's landing has put the work."""
    return site.ledger.landed_change or [f"{site.ledger.landing}^", site.ledger.landing]


def work_in(site: Site, view: View) -> SavedWork:
    ledger = site.ledger
    if view.has_landed and not view.left_out:
        before, after = landed_change(site)
        commit = "" if ledger.landed_change else ledger.landing
        return describe(site, before, after)._replace(
            fork=view.fork, tree=view.tree, is_merged=True, commit=commit
        )
    work = describe(site, view.fork, view.tree, view.left_out)
    if not work.files:
        return work
    is_saved = not view.left_out and view.tree == site.git.tree_of(ledger.tip)
    return work._replace(
        is_pushed=(ledger.remote_tip or ledger.pushed) == ledger.tip and is_saved,
        has_lost_its_branch=ledger.has_lost_its_branch,
        was_undone=view.was_undone or bool(ledger.undo and not ledger.landing),
        has_lost_its_landing=bool(ledger.landing) and not site.target_with(ledger.landing),
    )
