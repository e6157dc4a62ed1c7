"""A project's check folders: private repositories that are reused, each by one check at a time."""

import fcntl
import hashlib
import os
import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import NamedTuple

from . import dependencies
from .disk import (
    delete,
    delete_in_background,
    folders_above,
    is_folder,
    next_tick,
    read_line,
    try_lock,
    write_whole,
)
from .errors import disk_errors
from .git import Change, Git, nul_ended
from .handle import Worktree, repository_of
from .included import copy_included, included_paths
from .private import PrivateRepository
from .repository import Repository
from .untracked import Rebuildable, rebuildable, untracked


class CheckFolder(NamedTuple):
    project: Repository
    slot: str
    """It has the folder itself, and beside it what a check must not be able to write."""
    lock: int

    @property
    def path(self) -> str:
        """It has the project's name, after which some tools name what they build."""
        return f"{self.slot}/files/{os.path.basename(self.project.common.removesuffix('/.git'))}"

    @property
    def checkout(self) -> PrivateRepository:
        return PrivateRepository(self.project, self.path)

    @property
    def _files(self) -> Git:
        """Its index outlives `.git`, so only the files that differ are written, and builds stay warm."""
        return self.project.git_for_files(self.path, f"{self.slot}/index").setting(
            "core.sparseCheckout=false"
        )

    @disk_errors()
    def reset(self, commit: str, branch: str, setup: str, *, keeps_dependencies: bool = True) -> None:
        """Makes it hold exactly the commit, the included files, and the folders that are safe to keep."""
        entries = self.project.git.entries(commit)
        manifests = _digest(setup, *dependencies.manifests_among(entries))
        is_same = keeps_dependencies and manifests == read_line(f"{self.slot}/manifests")
        set_up_at = int(read_line(f"{self.slot}/set-up-at") or 0) if is_same else 0
        delete(f"{self.slot}/set-up-at")
        self.checkout.create(branch, commit, is_sparse=False)
        self._delete_untracked(entries, set_up_at)
        for path in dependencies.build_files_among(entries):
            delete(f"{self.path}/{path}")
        write_whole(f"{self.slot}/manifests", manifests)
        included = included_paths(self.project)
        copy_included(self.project, (path for path in included if not self._has_kept(path)), self.path)
        self._forget_index_if_attributes_differ(entries)
        delete(f"{self.slot}/index.lock")  # We hold the slot, so a git that was killed has left it.
        self._files("read-tree", "--reset", "-u", commit)
        shutil.copy2(f"{self.slot}/index", f"{self.checkout.git_folder}/index")

    @disk_errors()
    def mark_set_up(self) -> None:
        """The dependencies may be kept as they are now, but without anything that is written later."""
        write_whole(f"{self.slot}/set-up-at", str(next_tick(self.slot)))

    def _delete_untracked(self, entries: Mapping[str, str], set_up_at: int) -> None:
        holding_kept: set[str] = set()
        for path, kind in untracked(self.path, entries):
            may_be_kept = kind is Rebuildable.CACHE or (
                kind is Rebuildable.DEPENDENCIES
                and set_up_at
                and dependencies.restore(f"{self.path}/{path}", set_up_at)
            )
            if may_be_kept and path not in entries:
                holding_kept.update(folders_above(path))
            elif path not in holding_kept:
                delete(f"{self.path}/{path}")

    def _forget_index_if_attributes_differ(self, entries: Mapping[str, str]) -> None:
        """They decide how a file is written, so it has to be written again though its entry is the same."""
        attributes = _digest(
            *(f"{path} {entries[path]}" for path in entries if path.endswith(".gitattributes"))
        )
        if attributes != read_line(f"{self.slot}/attributes"):
            delete(f"{self.slot}/index")
            write_whole(f"{self.slot}/attributes", attributes)

    def _has_kept(self, path: str) -> bool:
        return is_folder(full := f"{self.path}/{path}") and rebuildable(full) is not None

    @disk_errors()
    def edits(self, commit: str) -> dict[str, Change]:
        """How the tracked files differ from the commit that the folder was reset to."""
        if not (edited := self._files.fields("ls-files", "-z", "--modified")):
            return {}
        with self.project.scratch_index(commit, self.path) as git:
            files = [path for path in edited if not is_folder(f"{self.path}/{path}")]
            git("update-index", "--remove", "-z", "--stdin", stdin=nul_ended(files))
            return git.changes("diff-index", "--cached", commit, "--")


class CheckFolders(NamedTuple):
    """They are all in `path`, where a caller may keep what should go when they do."""

    project: Repository
    path: str

    @classmethod
    def of(cls, worktree: Worktree) -> "CheckFolders":
        project = repository_of(worktree)
        return cls(project, _place(worktree, project))

    def tree_of(self, commit: str) -> str:
        return self.project.git.tree_of(commit)

    def paths_changed(self, old: str, new: str) -> set[str]:
        return set(self.project.git.changes("diff-tree", old, new))

    def whereabouts(self, folder: str, start: str, commit: str) -> str | None:
        """Where `commit` has the folder that `start` had. It is `None` if its files were deleted."""
        git = self.project.git
        if git("ls-tree", "-d", "--full-tree", commit, "--", folder) or not git.resolve(start):
            return folder
        if not git("ls-tree", "-d", "--full-tree", start, "--", folder):
            return folder  # It has never held a tracked file.
        fields = git.fields("diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", start, commit)
        places = Counter(
            f"./{new}".removesuffix(inside)
            for old, new in zip(fields[1::3], fields[2::3], strict=True)
            if old.startswith(f"{folder}/") and f"/{new}".endswith(inside := old.removeprefix(folder))
        )
        return next((os.path.normpath(place) for place, _ in places.most_common(1)), None)

    @contextmanager
    def one(
        self, count: int, pause: Callable[[], object], *, goes_first: bool = False
    ) -> Iterator[CheckFolder]:
        """Holds the first of `count` that is free. While none is, it calls `pause`, which may raise."""
        with ExitStack() as holding:
            with disk_errors(), ExitStack() as waiting:
                os.makedirs(os.path.dirname(self.path), mode=0o700, exist_ok=True)
                while not (folder := self._free_one(count, holding, waiting if goes_first else None)):
                    pause()
            yield folder

    def _free_one(self, count: int, holding: ExitStack, claims: ExitStack | None) -> CheckFolder | None:
        """One who goes first keeps a shared lock on `first` among its `claims`, and the others stand back."""
        if claims:
            claims.close()
            try_lock(f"{self.path}/first", fcntl.LOCK_SH, claims)
        else:
            with ExitStack() as look:
                if not try_lock(f"{self.path}/first", fcntl.LOCK_EX, look):
                    return None
        for slot in (f"{self.path}/{number}" for number in range(1, count + 1)):
            if lock := try_lock(slot, fcntl.LOCK_EX, holding):
                return CheckFolder(self.project._replace(locks=(lock,)), slot, lock)
        return None


def delete_check_folders(worktree: Worktree, project: Repository) -> None:
    delete_in_background(_place(worktree, project))


def _place(worktree: Worktree, project: Repository) -> str:
    return f"{os.path.realpath(worktree.store)}/checks/{_digest(os.path.realpath(project.common))[:12]}"


def _digest(*texts: str) -> str:
    return hashlib.sha256(os.fsencode(nul_ended(texts))).hexdigest()
