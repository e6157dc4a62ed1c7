"""Say what a worktree's work is now, wherever its HEAD was left. Nothing here changes what anyone can see."""

import os
from typing import NamedTuple

from .checkouts import command_under_way
from .errors import WorktreeError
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
    commit: str = ""
    """The one that has put exactly this work on the target, if one has."""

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


def observe(site: Site) -> View:
    """The work as the folder has it, or as it was saved if that has gone."""
    if not site.has_folder:
        return as_saved(site)._replace(left_out="")
    fork, base = _fork(site, site.target_tip()), site.ledger.base
    files = snapshot(site, fork)
    tree, left_out = (
        without_setup(site, fork, files.tree),
        "; ".join([*_unfinished_command(site), *files.left_out]),
    )
    return _since_landing(site, View(base if site.git.contains(base, fork) else fork, fork, tree, left_out))


def as_saved(site: Site) -> View:
    if not (ledger := site.ledger).tip:
        raise WorktreeError(f"there is no worktree at {site.path}, and no branch with its work")
    return _since_landing(site, View(ledger.base, ledger.fork, site.git.tree_of(ledger.tip), ledger.left_out))


def _since_landing(site: Site, view: View) -> View:
    ledger, git = site.ledger, site.git
    target = ledger.landing and git.resolve(ledger.landing) and site.target_tip()
    if not (target and git.contains(target, ledger.landing)):
        return view
    if view.tree == git.tree_of(ledger.landing_tip):
        return view._replace(has_landed=True)
    if git.contains(view.fork, ledger.landing):
        return view
    # The work went on after it had landed, so only what came since is still to land, on top of that.
    base = view.base if git.contains(view.base, ledger.landing) else ledger.landing
    return view._replace(base=base, fork=ledger.landing_tip)


def _fork(site: Site, target: str) -> str:
    """The commit at which HEAD forks from the base, or from the target if the agent has brought that in."""
    head, base, git = site.checkout.head(), site.ledger.base, site.git
    if head == base:
        return base
    candidates = filter(None, [base, target])
    reading = site.checkout.with_our_objects(git)
    forks = reading("merge-base", "--all", head, *candidates, ok=(0, 1, 128)).split() if head else []
    if len(forks) < 2:
        return forks[0] if forks else site.ledger.fork
    if set(forks) == set(git("rev-parse", f"{base}^@").split()):
        return base
    # HEAD has both the target, and a base that the target lacks. Neither is any part of the work.
    first, second = forks[:2]
    merged = git.merge(git("merge-base", first, second), first, second)
    if merged.conflicts:
        return first if git.contains(target, first) else second
    return git.commit(merged.tree, first, second, message=f"Merge {site.worktree.target}")


def _unfinished_command(site: Site) -> list[str]:
    folder = site.checkout.git_folder
    command = "bisect" if os.path.exists(f"{folder}/BISECT_LOG") else command_under_way(folder)
    return [f"a git {command} is under way"] if command else []


def describe(site: Site, fork: str, tree: str, left_out: str = "") -> SavedWork:
    options = ("-r", "-z", "--numstat", "--no-renames", "--ignore-submodules=none")
    rows = [line.split("\t", 2) for line in site.git.fields("diff-tree", *options, fork, tree)]
    files = (
        FileChange(path, int(plus.strip("-") or 0), int(minus.strip("-") or 0)) for plus, minus, path in rows
    )
    return SavedWork(site.ledger.branch, tree, tuple(files), left_out)


def work_in(site: Site, view: View) -> SavedWork:
    if view.has_landed and not view.left_out:
        commit = site.ledger.landing
        return describe(site, f"{commit}^", commit)._replace(tree=view.tree, commit=commit)
    return describe(site, view.fork, view.tree, view.left_out)


def target_has(site: Site, view: View) -> bool:
    """Whether merging the work would change nothing, which also finds work that someone else squashed."""
    git = site.git
    if view.has_landed or view.tree == git.tree_of(view.fork):
        return True
    target = site.target_tip()
    return bool(target) and git.merge(view.fork, target, view.tree) == (git.tree_of(target), ())
