"""Convert a linked git worktree, as the first release with worktrees made them, into a private repository.

No working file is touched, and HEAD, the index and any unfinished git command come along. The ledger is
written last, so a conversion that is cut short is done again.
"""

import glob
import os
import shutil
from contextlib import suppress

from .branches import rescue
from .checkouts import follow, linked_git_folders
from .disk import delete, holds_files, read_line, write_whole
from .git import Git
from .ledger import stored_ledger
from .site import Site
from .snapshot import snapshot

_ONLY_FOR_A_LINKED_WORKTREE = ("commondir", "gitdir", "locked", "config.worktree")


def upgrade(site: Site) -> None:
    ledger, stored = site.ledger, stored_ledger(site.ledger_folder)
    assert isinstance(stored, dict)
    if stored.get("making"):  # The folder holds nothing but an unfinished checkout.
        delete(site.path)
    tip = (ledger.tip and site.branch_tip()) or ledger.tip
    for linked in linked_git_folders(site.project.common):
        if follow(f"{linked}/gitdir") == f"{site.path}/.git":
            _unlink(site, linked, tip)
    if not tip:
        site.record(branch="")
        return
    ledger.published = ledger.tip
    ledger.setup_commit = _setup_commit(site, stored.get("byproducts", {})) if site.checkout.exists else ""
    site.hold(ledger.base, ledger.start, ledger.tip, ledger.setup_commit, ledger.landing_tip)
    # Nobody noted when setup ended, so all that is no part of the work will go to the trash.
    site.record(fork=ledger.base, ready_at=0)


def _unlink(site: Site, linked: str, tip: str) -> None:
    head = Git(site.project.common, {"GIT_DIR": linked})(
        "rev-parse", "-q", "--verify", "HEAD", ok=(0, 1, 128)
    )
    if tip and holds_files(site.path):
        delete(draft := f"{site.path}.new")
        checkout = site.create_repository(draft, tip)
        ignored = shutil.ignore_patterns(*_ONLY_FOR_A_LINKED_WORKTREE)
        shutil.copytree(linked, checkout.git_folder, symlinks=True, ignore=ignored, dirs_exist_ok=True)
        if (branch := read_line(f"{linked}/HEAD")).startswith("ref: ") and head:
            write_whole(f"{checkout.git_folder}/{branch.removeprefix('ref: ')}", f"{head}\n")
        site.hold(head)
        delete(site.checkout.git_folder)
        os.rename(checkout.git_folder, site.checkout.git_folder)
        delete(draft)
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


def _setup_commit(site: Site, byproducts: dict[str, list[str]]) -> str:
    """That release listed each file that only setup or a check had changed, with its entry in the work."""
    site.ledger.copied += [path.rstrip("/") for path in byproducts if path.endswith("/")]
    in_work = {
        path: entry for path, (mark, entry) in byproducts.items() if mark == fingerprint(site.path, path)
    }
    if not in_work:
        return ""
    after = snapshot(site, site.ledger.base, is_limited=False).tree
    before = site.git.commit(site.project.amended(after, in_work), message="Before setup")
    return site.git.commit(after, before, message="What setup changed")


def fingerprint(folder: str, path: str) -> str:
    with suppress(FileNotFoundError):
        found = os.lstat(f"{folder}/{path}")
        return f"{found.st_mode} {found.st_ino} {found.st_size} {found.st_mtime_ns}"
    return "FileNotFoundError"
