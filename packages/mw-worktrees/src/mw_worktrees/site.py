"""A worktree as it is now: its project, its ledger and its folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from .disk import delete, holds_files
from .errors import WorktreeError
from .git import Git
from .handle import Worktree, ledger_folder, worktree_in, write_mark
from .ledger import read_ledger, write_ledger
from .private import PrivateRepository
from .repository import HELD_REFS, Repository, Upstream


class Site:
    def __init__(self, worktree: Worktree, project: Repository) -> None:
        self.worktree, self.project = worktree, project
        self.path = worktree.real_path
        self.checkout = PrivateRepository(project, self.path)
        self.ledger_folder = ledger_folder(project, worktree.key)
        self.ledger = read_ledger(self.ledger_folder)

    @property
    def git(self) -> Git:
        """git in the project."""
        return self.project.git

    @property
    def ref(self) -> str:
        return f"refs/heads/{self.ledger.branch}"

    @property
    def has_folder(self) -> bool:
        """Files without a ledger are somebody else's."""
        return bool(self.ledger.tip) and holds_files(self.path)

    @property
    def trash(self) -> str:
        """A folder that is made again at the same path gets another trash."""
        return f"{self.worktree.store}/trash/{os.path.basename(self.path)}-{self.ledger.ready_at // 10**6:x}"

    def record(self, **changes: object) -> None:
        vars(self.ledger).update(changes)
        write_ledger(self.ledger_folder, self.ledger)

    def hold(self, *commits: str) -> None:
        self.project.hold(self.worktree.key, commits)

    @contextmanager
    def draft(self, head: str = "") -> Iterator[PrivateRepository]:
        """A repository without files, beside the folder. What is unfinished there never looks like work."""
        delete((draft := PrivateRepository(self.project, f"{self.path}.new")).folder)
        draft.create(self.ledger.branch, head or self.ledger.tip)
        write_mark(self.worktree._replace(project=self.project.root))
        yield draft
        delete(draft.folder)

    def branch_tip(self) -> str:
        return self.git.resolve(self.ref) if self.ledger.branch else ""

    @cached_property
    def upstream(self) -> Upstream | None:
        return self.project.upstream_of(self.worktree.target)

    @property
    def target_name(self) -> str:
        return self.upstream.name if self.worktree.is_for_upstream and self.upstream else self.worktree.target

    def target_tips(self) -> Iterator[str]:
        """Those of the target and of its upstream, as far as they exist. The one for the work is first."""
        tips = (self.local_tip, self._upstream_tip)
        return filter(None, (tip() for tip in (tips[::-1] if self.worktree.is_for_upstream else tips)))

    def local_tip(self) -> str:
        return self.git.resolve(f"refs/heads/{self.worktree.target}")

    def _upstream_tip(self) -> str:
        return self.git.resolve(self.upstream.ref) if self.upstream else ""

    def target_tip(self) -> str:
        return next(self.target_tips(), "")

    def target_with(self, commit: str) -> str:
        """The first of the `target_tips` that has this commit, or ""."""
        tips = self.target_tips() if commit else ()
        return next((tip for tip in tips if self.has(tip, commit)), "")

    def has(self, tip: str, commit: str) -> bool:
        """Another worktree's branch is rewritten at each save, but it holds every commit that it took in."""
        if self.git.contains(tip, commit):
            return True
        parent = self.worktree.parent and worktree_in(self.worktree.parent)
        if not (parent and self.git.resolve(commit)):
            return False
        return bool(
            self.git("for-each-ref", "--count=1", f"--contains={commit}", f"{HELD_REFS}/{parent.key}")
        )

    def require_target(self) -> str:
        if not (tip := self.target_tip()):
            way_out = "make it with git branch, or name another with --into"
            raise WorktreeError(f"there is no branch {self.worktree.target}", way_out=way_out)
        return tip
