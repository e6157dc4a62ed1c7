"""Take branches that nobody else has."""

import itertools
import re

from .site import Site


def take_branch(site: Site, commit: str, base: str) -> None:
    """Makes the next free branch at `commit`. If we are killed, `confirm_branch` finds out how far we got."""
    name = ".".join(re.findall(r"[^.]+", re.sub(r"[^\w.-]+|\.lock$", "-", site.worktree.name))) or "work"
    with site.registry_lock():
        site.record(branch=_free_branch(site, name[:60].rstrip(".")), base=base, tip="")
        site.repository("update-ref", "--create-reflog", "-m", _signature(site), site.ref, commit, "")
    site.record(tip=commit)


def confirm_branch(site: Site) -> None:
    """Adopts the branch that an interrupted `take_branch` was making, unless another has taken the name."""
    ledger, git = site.ledger, site.repository
    if ledger.branch and not ledger.tip:
        tip = git.resolve(site.ref)
        is_ours = tip and _signature(site) in git.reflog(site.ref)
        site.record(branch=ledger.branch if is_ours else "", tip=tip if is_ours else "")


def rescue(site: Site, commit: str, *safe: str) -> None:
    """Gives `commit` a branch of its own, unless the revisions in `safe` reach it."""
    if site.repository("rev-list", "-1", "--ignore-missing", commit, "--not", *safe, "--"):
        branch = f"{site.ledger.branch}-rescued-{commit[:8]}"
        site.record(rescued=sorted({*site.ledger.rescued, branch}))
        if not site.repository.resolve(f"refs/heads/{branch}"):
            site.repository("update-ref", f"refs/heads/{branch}", commit, "")


def _free_branch(site: Site, name: str) -> str:
    # Case is folded because on macOS two refs that differ only in case are one file.
    refs = site.repository("for-each-ref", "--format=%(refname:strip=2)", "refs/heads").casefold().split("\n")
    taken = {"/".join(ref.split("/")[:depth]) for ref in refs for depth in (1, 2)}
    wished = f"mw-{name}" if "mw" in refs else f"mw/{name}"
    candidates = itertools.chain([wished], (f"{wished}-{number}" for number in itertools.count(2)))
    return next(each for each in candidates if each.casefold() not in taken)


def _signature(site: Site) -> str:
    return f"mw-worktrees: made for {site.worktree.key}"
