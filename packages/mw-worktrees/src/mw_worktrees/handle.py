"""The value by which a caller names a worktree, and the repository that it belongs to."""

import json
import os
import shlex
from contextlib import suppress
from typing import NamedTuple

from mw_records.codec import decode, encode

from .checkouts import checkout_root, common_folder, git_folder
from .disk import read_line, write_whole
from .errors import NoRepositoryError
from .git import require_git
from .repository import Repository


class Worktree(NamedTuple):
    """All that a caller stores."""

    project: str
    """The root of the operator's checkout."""
    path: str
    target: str
    """The branch that the work is for."""
    name: str
    """Its own branch is `mw/<name>`, if that is free."""
    key: str
    """It is unique in the repository, and fit to name a file and a ref."""
    title: str = ""
    """The subject of its commits. Without one, that names the files."""
    parent: str = ""
    """The folder of the worktree whose branch is the target, if it was started in one."""
    is_for_upstream: bool = False
    """The work is to be pushed, and so goes on top of the target's upstream."""
    merged_as: str = ""
    """The commit as which the caller knows it to be merged. An earlier release kept no ledger after that."""

    @property
    def real_path(self) -> str:
        """A link in the place of the folder itself is not followed, since it could lead to anyone's files."""
        return os.path.join(os.path.realpath(os.path.dirname(self.path)), os.path.basename(self.path))

    @property
    def store(self) -> str:
        """The folder that has the folder of all worktrees, and beside it the check folders and the trash."""
        return os.path.dirname(os.path.dirname(self.path))


def mark_of(folder: str) -> str:
    """The file that says this folder is a worktree. It is beside it, out of a confined setup's reach."""
    return f"{os.path.dirname(folder)}/.{os.path.basename(folder)}.mw-worktree"


def write_mark(worktree: Worktree) -> None:
    write_whole(mark_of(worktree.path), json.dumps(encode(worktree)))


def worktree_in(root: str) -> Worktree | None:
    """The worktree that the checkout at `root` is, if it is one of ours."""
    with suppress(ValueError):
        return decode(Worktree, json.loads(read_line(mark_of(root))))
    return None


def project_root(folder: str) -> str:
    """The root of the operator's checkout, also for a folder in one of our worktrees, or ""."""
    root = checkout_root(folder)
    return worktree.project if root and (worktree := worktree_in(root)) else root


def ledger_folder(project: Repository, key: str) -> str:
    return f"{project.our_folder}/by-key/{key}"


def repository_of(worktree: Worktree) -> Repository:
    """If the operator's checkout was a linked worktree that has gone, ours still knows the repository."""
    require_git()
    root = outer.project if (outer := worktree_in(worktree.project)) else worktree.project
    if common := common_folder(root):
        return Repository(root, git_folder(root), common)
    borrowed = os.path.dirname(read_line(f"{worktree.path}/.git/objects/info/alternates"))
    for common in filter(None, [borrowed, common_folder(worktree.path)]):
        if os.path.isdir(ledger_folder(project := Repository(common, common, common), worktree.key)):
            return project
    way_out = f"move it back, or link to it with: ln -s ITS-NEW-PLACE {shlex.quote(root)}"
    raise NoRepositoryError(f"the repository at {root} has been moved or deleted", way_out=way_out)
