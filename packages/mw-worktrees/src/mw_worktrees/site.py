"""A worktree as it is now: its project, its ledger and its folder."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from .disk import delete, holds_files
from .errors import WorktreeError
from .git import Git
from .handle import Worktree, ledger_folder, write_mark
from .ledger import read_ledger, write_ledger
from .private import PrivateRepository
from .repository import Repository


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

    def target_tip(self) -> str:
        return self.git.resolve(f"refs/heads/{self.worktree.target}")

    def require_target(self) -> str:
        if not (tip := self.target_tip()):
            way_out = "make it again with git branch"
            raise WorktreeError(f"the branch {self.worktree.target} no longer exists", way_out=way_out)
        return tip
