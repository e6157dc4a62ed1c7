"""The operator's repository, which has every object that we rely on, and our ledgers."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from .disk import delete
from .git import Git

HELD_REFS = "refs/mw-herdr"


class Upstream(NamedTuple):
    """The branch on a remote that a local one follows."""

    ref: str
    """Its remote-tracking ref."""
    remote: str
    branch: str
    push_remote: str
    """It is another remote if the operator pushes to a fork."""

    @property
    def name(self) -> str:
        return self.ref.removeprefix("refs/remotes/")


class Repository(NamedTuple):
    root: str
    """The operator's checkout, or the common folder if that was a linked worktree which has gone."""
    git_folder: str
    common: str
    locks: tuple[int, ...] = ()

    @property
    def git(self) -> Git:
        return Git(self.root, locks=self.locks)

    @property
    def our_folder(self) -> str:
        return f"{self.common}/mw-worktrees"

    def git_for_files(self, folder: str, index: str) -> Git:
        """git with this repository's settings, filters and objects, but another folder's files."""
        variables = {"GIT_DIR": self.git_folder, "GIT_WORK_TREE": folder, "GIT_INDEX_FILE": index}
        return Git(folder, variables, self.locks)

    @contextmanager
    def scratch_index(self, tree: str, folder: str = "") -> Iterator[Git]:
        os.makedirs(self.our_folder, exist_ok=True)  # The project may never have had a worktree.
        index = f"{self.our_folder}/index-{os.urandom(6).hex()}"
        try:
            git = self.git_for_files(folder or self.root, index)
            git("read-tree", tree)
            yield git
        finally:
            delete(index)

    def amended(self, tree: str, entries: Mapping[str, str]) -> str:
        """The tree with these entries, and without the paths whose entry is empty."""
        if not entries:
            return tree
        with self.scratch_index(tree) as git:
            git.stage(entries)
            return git("write-tree")

    def has_change(self, commit: str, before: str, after: str) -> bool:
        """Whether the change would add nothing to `commit`, other than because a merge driver drops it."""
        unchanged = (self.git.tree_of(commit), ())
        if self.git.merge(before, commit, after) != unchanged:
            return False
        drivers = self.settings("--name-only", "--get-regexp", r"^merge\..*\.driver$")
        failing = self.git.setting(*(f"{driver}=false" for driver in drivers))
        return not drivers or failing.merge(before, commit, after) == unchanged

    def hold(self, key: str, commits: Iterable[str]) -> None:
        """Keeps these commits from `git gc`, which knows nothing of those who borrow them."""
        lines = (f"update {HELD_REFS}/{key}/{commit} {commit}\n" for commit in set(commits) if commit)
        self.git.setting("core.logAllRefUpdates=false")("update-ref", "--stdin", stdin="".join(lines))

    def upstream_of(self, branch: str) -> Upstream | None:
        fields = ("refname", "upstream", "upstream:remotename", "upstream:remoteref", "push:remotename")
        form = "%00".join(f"%({field})" for field in fields)
        listed = self.git("for-each-ref", "--count=1", f"--format={form}", f"refs/heads/{branch}")
        name, ref, remote, remote_ref, push_remote = listed.split("\0") if listed else [""] * len(fields)
        if name != f"refs/heads/{branch}" or not ref.startswith("refs/remotes/"):
            return None
        return Upstream(ref, remote, remote_ref.removeprefix("refs/heads/"), push_remote or remote)

    def checkout_of(self, branch: str) -> str:
        """The folder of the operator's in which `branch` is checked out, or ""."""
        for record in self.git("worktree", "list", "--porcelain", "-z").split("\0\0"):
            first, *rest = record.split("\0")
            if f"branch refs/heads/{branch}" in rest:
                folder = first.removeprefix("worktree ")
                # For a submodule, git lists the git folder in place of the checkout.
                return self.root if folder == self.common else folder
        return ""

    def settings(self, *options: str) -> list[str]:
        """Those that hold in the operator's checkout, each as its key and its value on two lines."""
        return self.git._replace(settings=()).fields("config", "-z", *options, ok=(0, 1))

    def hooks_folder(self) -> str:
        """A relative `core.hooksPath` starts in the operator's checkout, and not where an agent can write."""
        configured = self.settings("--type=path", "--get", "core.hooksPath")
        return os.path.join(self.root, configured[0]) if configured else f"{self.common}/hooks"

    def has_hook(self, *names: str) -> bool:
        folder, events = self.hooks_folder(), self.settings("--get-regexp", r"^hook\..*\.event$")
        return any(
            os.access(f"{folder}/{name}", os.X_OK) or any(event.endswith(f"\n{name}") for event in events)
            for name in names
        )
