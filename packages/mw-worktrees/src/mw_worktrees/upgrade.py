"""Convert a linked git worktree, as the first release with worktrees made them, into a private repository.

HEAD, the index and any unfinished git command come along. The ledger gets its `fork` last, so a conversion
that is cut short is done again.
"""

import glob
import os
import shutil
from typing import Any

from .branches import commit_work, publish, rescue
from .checkouts import follow, linked_git_folders
from .disk import delete, fingerprint, holds_files, write_whole
from .git import Git
from .ledger import stored_ledger
from .setup_changes import commit_of_setup
from .site import Site
from .snapshot import snapshot
from .work import View
from .writing import write_changes

_NOT_TAKEN_ALONG = ("commondir", "gitdir", "locked", "config.worktree", "reftable")


def upgrade(site: Site) -> None:
    stored: Any = stored_ledger(site.ledger_folder)
    ledger, git = site.ledger, site.git
    if stored.get("making"):  # The folder holds nothing but an unfinished checkout.
        delete(site.path)
    for linked in linked_git_folders(site.project.common):
        if follow(f"{linked}/gitdir") == f"{site.path}/.git":
            _unlink(site, linked)
    if not ledger.tip:
        site.record(branch="")
        return
    site.hold(ledger.base, ledger.start, ledger.tip, ledger.landing_tip)
    ledger.published, ledger.converted, branch_tip = ledger.tip, [ledger.tip], site.branch_tip()
    if site.checkout.exists:
        if stored.get("move"):
            _finish_move(site, *stored["move"])
        # A commit that was made in the worktree has moved the branch too, and is not one to take in.
        if branch_tip and (
            stored.get("move") or git.contains(site.checkout.head() or ledger.tip, branch_tip)
        ):
            ledger.published = branch_tip
        ledger.setup_commit = _commit_of_setup(site, stored.get("byproducts", {}))
    site.record(fork=ledger.base)
    # Its commits may have the prompt as their subject.
    if branch_tip == ledger.published and not ledger.landing:
        commit_work(site, View(ledger.base, ledger.base, git.tree_of(ledger.tip)), afresh=True)
        publish(site, branch_tip)


def _unlink(site: Site, linked: str) -> None:
    git = Git(site.project.common, {"GIT_DIR": linked})
    head = git("rev-parse", "--quiet", "--verify", "HEAD", ok=(0, 1, 128))
    if site.ledger.tip and holds_files(site.path):
        site.hold(head)
        with site.draft(site.branch_tip()) as draft:
            shutil.copytree(linked, draft.git_folder, symlinks=True, dirs_exist_ok=True)
            for name in _NOT_TAKEN_ALONG:
                delete(f"{draft.git_folder}/{name}")
            branch = git("symbolic-ref", "--quiet", "HEAD", ok=(0, 1, 128))
            write_whole(
                f"{draft.git_folder}/HEAD", f"ref: {branch}\n" if branch else f"{head or site.ledger.tip}\n"
            )
            if branch and head:
                write_whole(f"{draft.git_folder}/{branch}", f"{head}\n")
            delete(site.checkout.git_folder)
            os.rename(draft.git_folder, site.checkout.git_folder)
        _point_submodules(site, linked)
    elif head:
        rescue(site, [head])
    os.unlink(f"{linked}/gitdir")
    delete(linked)


def _point_submodules(site: Site, linked: str) -> None:
    """Each submodule's folder and its git folder name each other, and the second has moved."""
    for config in glob.glob("modules/**/config", root_dir=linked, recursive=True):
        inner, setting = os.path.dirname(config), ("config", f"--file={site.checkout.git_folder}/{config}")
        if relative := site.git(*setting, "core.worktree", ok=(0, 1)):
            folder = os.path.normpath(os.path.join(linked, inner, relative))
            site.git(*setting, "core.worktree", folder)
            if os.path.isfile(f"{folder}/.git"):
                write_whole(f"{folder}/.git", f"gitdir: {site.checkout.git_folder}/{inner}\n")


def _finish_move(site: Site, start: str, commit: str, base: str) -> None:
    """That release was killed while it took the files from the tree `start` to `commit`, on `base`."""
    checkout, files = site.checkout, snapshot(site, base, is_limited=False).tree
    site.hold(commit, base)
    write_changes(site, files, site.git.merge(start, files, commit).tree)
    checkout.files("read-tree", "--reset", "-i", commit)
    checkout.plumbing("update-ref", site.ref, commit)
    checkout.plumbing("symbolic-ref", "HEAD", site.ref)
    site.ledger.tip, site.ledger.base, site.ledger.converted = commit, base, [commit]


def _commit_of_setup(site: Site, byproducts: dict[str, list[str]]) -> str:
    """That release listed each file that only setup or a check had changed, with its entry in the work.

    It did not note when setup ended, so every ignored file that cannot be rebuilt will go to the trash.
    """
    site.ledger.copied += [path.rstrip("/") for path in byproducts if path.endswith("/")]
    in_work = {
        path: entry for path, (mark, entry) in byproducts.items() if mark == fingerprint(site.path, path)
    }
    if not in_work:
        return ""
    after = snapshot(site, site.ledger.base, is_limited=False).tree
    return commit_of_setup(site, site.ledger.base, site.project.amended(after, in_work), after)
