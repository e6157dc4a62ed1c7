"""The caller's handle, and what it stands for on disk."""

import os
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import NamedTuple

from .checkouts import common_folder, follow, worktree_entries
from .disk import delete, locked
from .errors import NoRepositoryError, WorktreeError
from .git import Git, require_git
from .ledger import read_ledger, write_ledger

_STALE_LOCK_SECONDS = 2.0


class Worktree(NamedTuple):
    """All that a caller stores. It never changes."""

    project: str  # The root of the checkout where the operator was.
    path: str  # The worktree's folder.
    target: str  # The branch that the work is for.
    name: str  # The branch is `mw/<name>`, if that is free.
    key: str  # Unique in the repository, and fit to name a file and a ref.


class Site:
    """A worktree as it is now: its repository, its ledger and its folder."""

    def __init__(self, worktree: Worktree, locks: tuple[int, ...] = ()) -> None:
        require_git()
        self.worktree = worktree
        self.path = os.path.realpath(worktree.path)
        self.common = find_repository(worktree)
        self.shared = f"{self.common}/mw-worktrees"
        self.private = private_folder(self.common, worktree.key)
        self.private_ref = f"refs/mw-worktrees/{worktree.key}"
        self.ledger = read_ledger(self.private)
        self.entry = self.find_entry()
        in_project = common_folder(worktree.project) == self.common
        self.repository = Git(worktree.project if in_project else self.common, locks=locks)

    @property
    def git(self) -> Git:
        """git in the folder. It is told where it is, because the agent may have changed `.git`."""
        return Git(self.path, {"GIT_DIR": self.entry, "GIT_WORK_TREE": self.path}, self.repository.locks)

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.ledger.branch}"

    @property
    def has_files(self) -> bool:
        return not self.ledger.making and holds_files(self.path)

    @property
    def is_whole(self) -> bool:
        return bool(self.entry and self.ledger.tip) and self.has_files

    def find_entry(self) -> str:
        """The folder in which git keeps this worktree's HEAD and index, or ""."""
        entries = worktree_entries(self.common)
        return next((each for each in entries if follow(f"{each}/gitdir") == f"{self.path}/.git"), "")

    def record(self, **changes: object) -> None:
        vars(self.ledger).update(changes)
        write_ledger(self.private, self.ledger)

    def branch_tip(self) -> str:
        return self.repository.resolve(self.ref) if self.ledger.tip else ""

    def target_tip(self) -> str:
        return self.repository.resolve(f"refs/heads/{self.worktree.target}")

    def require_target(self) -> str:
        if not (tip := self.target_tip()):
            way_out = "make it again with git branch"
            raise WorktreeError(f"the branch {self.worktree.target} no longer exists", way_out=way_out)
        return tip

    def hooks(self) -> str:
        """The project's hooks. A relative `core.hooksPath` must not lead to where the agent can write."""
        configured = self.repository("config", "-z", "--type=path", "--get-all", "core.hooksPath")
        # The last value is our own, which turns hooks off.
        *theirs, _ = configured.split("\0")[:-1]
        return os.path.join(self.repository.folder, theirs[-1]) if theirs else f"{self.common}/hooks"

    def registry_lock(self) -> AbstractContextManager[int]:
        """Held for a moment, to take a branch or touch the list of worktrees, which git does not guard."""
        return locked(f"{self.shared}/registry")

    def checkout_of(self, branch: str) -> str:
        """The folder, other than ours, in which `branch` is checked out, or ""."""
        with self.registry_lock():
            listing = self.repository("worktree", "list", "--porcelain", "-z")
        for record in listing.split("\0\0"):
            first, *rest = record.split("\0")
            folder = first.removeprefix("worktree ")
            if f"branch refs/heads/{branch}" in rest and os.path.realpath(folder) != self.path:
                # For a submodule, git lists the git folder in place of the checkout.
                return self.repository.folder if folder == self.common else folder
        return ""

    def clear_stale_locks(self) -> None:
        """Deletes what a killed git left. One that somebody is running here gets a moment to finish."""
        names = [f"{self.entry}/{name}" for name in ("index", "HEAD", "ORIG_HEAD") if self.entry]
        for name in (*names, f"{self.common}/{self.ref}", f"{self.common}/{self.private_ref}"):
            with suppress(FileNotFoundError, NotADirectoryError):
                while abs(time.time() - os.stat(f"{name}.lock").st_mtime) < _STALE_LOCK_SECONDS:
                    time.sleep(0.05)
                delete(f"{name}.lock")


def holds_files(folder: str) -> bool:
    return os.path.isdir(folder) and bool(os.listdir(folder))


def private_folder(common: str, key: str) -> str:
    return f"{common}/mw-worktrees/by-key/{key}"


def find_repository(worktree: Worktree) -> str:
    """The common git folder. The worktree may still know it when the project has gone."""
    in_project = common_folder(worktree.project)
    for common in filter(None, [in_project, common_folder(worktree.path)]):
        if os.path.exists(f"{private_folder(common, worktree.key)}/ledger.json"):
            return common
    if not in_project:
        raise NoRepositoryError(f"the repository at {worktree.project} has been moved or deleted")
    return in_project


@contextmanager
def disk_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WorktreeError(str(error)) from error
