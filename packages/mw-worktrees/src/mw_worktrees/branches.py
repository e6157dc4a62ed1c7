"""Our branches in the project: the one that shows the work, and those that keep what would be lost."""

import itertools
import re
from collections.abc import Collection

from .disk import locked
from .repository import HELD_REFS
from .site import Site
from .work import View, describe


def take_branch(site: Site) -> None:
    """Puts the next free branch at the ledger's tip."""
    name = ".".join(re.findall(r"[^.]+", re.sub(r"[^\w.-]+|\.lock$", "-", site.worktree.name))) or "work"
    with locked(f"{site.project.our_folder}/registry"):
        # The reflog tells a branch that we made just before we were killed from one that another has taken.
        signature = f"mw-worktrees: made for {site.worktree.key}"
        reflog = ("log", "--walk-reflogs", "--no-show-signature", "--format=%gs", site.ref, "--")
        if not (site.branch_tip() and signature in site.git(*reflog)):
            site.record(branch=_free_branch(site, name[:60].rstrip(".")))
            site.git("update-ref", "--create-reflog", "-m", signature, site.ref, site.ledger.tip, "")
    site.record(published=site.ledger.tip)


def commit_work(site: Site, view: View, *, afresh: bool = False) -> None:
    """Makes the ledger's tip have all the work as one commit. What has been pushed is built upon instead."""
    ledger, git = site.ledger, site.git
    pushed = _newest_pushed(site, view.fork)
    if not pushed or (ledger.pushed and git.contains(ledger.pushed, pushed)):
        pushed = ledger.pushed
    is_same = (view.base, view.fork, view.tree) == (ledger.base, ledger.fork, git.tree_of(ledger.tip))
    if is_same and not afresh and (not pushed or git.contains(ledger.tip, pushed)):
        if pushed != ledger.pushed:
            site.record(pushed=pushed)
        return
    message = site.worktree.title or describe(site, view.fork, view.tree).subject
    if ledger.undo:  # If it were the very commit that had landed, the work would seem to be none.
        message += f"\n\nThis work was taken back by {ledger.undo}."
    tip = git.commit_if_new(view.tree, pushed, view.fork, message=message)
    site.hold(view.base, tip)
    site.record(base=view.base, fork=view.fork, tip=tip, pushed=pushed)


def _newest_pushed(site: Site, fork: str) -> str:
    """Of the branch's own commits, the newest that a remote-tracking ref has, or ""."""
    listing = ("rev-list", "--ignore-missing", "--first-parent", site.ref, "--not", fork, site.ledger.base)
    if not (own := site.git(*listing, "--").split()):
        return ""
    unpushed = site.git(*listing, "--remotes", "--").split()
    return next((commit for commit in own if commit not in unpushed), "")


def publish(site: Site, seen: str) -> None:
    """Moves the branch from `seen` to the ledger's tip, unless the operator has it checked out."""
    tip = site.ledger.tip
    if seen != tip and not site.project.checkout_of(site.ledger.branch):
        site.git("update-ref", "-m", "mw-worktrees: save", site.ref, tip, seen)
        seen = tip
    if seen != site.ledger.published:
        site.record(published=seen)


def rescue(site: Site, commits: Collection[str], *safe: str) -> None:
    """Gives each commit a branch of its own, unless the project's refs or those in `safe` reach it."""
    git = site.checkout.with_our_objects(site.git) if site.checkout.exists else site.git
    revisions = "".join([*(f"{each}\n" for each in commits), *(f"^{each}\n" for each in safe if each)])
    options = ("--ignore-missing", "--stdin", "--not", "--branches", "--tags", "--remotes")
    unreached = git("rev-list", *options, stdin=revisions).split()
    for commit in git.independent(*(each for each in unreached if each in commits)):
        if site.checkout.exists:
            site.checkout.give_to_project(commit, site.ledger.base)
        branch = f"{site.ledger.branch}-rescued-{commit[:8]}"
        site.record(rescued=sorted({*site.ledger.rescued, branch}))
        site.git("update-ref", f"refs/heads/{branch}", commit, "")


def release(site: Site) -> None:
    """Lets go of all the commits that were held for this worktree."""
    key = site.worktree.key
    refs = site.git(
        "for-each-ref", "--format=delete %(refname)", f"{HELD_REFS}/{key}", f"refs/mw-worktrees/{key}"
    )
    if refs:
        site.git("update-ref", "--stdin", stdin=f"{refs}\n")


def _free_branch(site: Site, name: str) -> str:
    refs = site.git("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").casefold().split("\n")
    return first_free(f"mw-{name}" if "mw" in refs else f"mw/{name}", refs)


def first_free(wished: str, branches: Collection[str]) -> str:
    # Case is folded because on macOS two refs that differ only in case are one file.
    taken = {"/".join(each.casefold().split("/")[:depth]) for each in branches for depth in (1, 2)}
    candidates = itertools.chain([wished], (f"{wished}-{number}" for number in itertools.count(2)))
    return next(each for each in candidates if each.casefold() not in taken)
