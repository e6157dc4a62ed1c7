"""Tell whether a worktree can start from the operator's checkout."""

import os
from typing import NamedTuple

from .checkouts import checkout_root
from .errors import NoRepositoryError, WorktreeError
from .git import Git, require_git


class Project(NamedTuple):
    root: str
    subfolder: str  # It is "" at the root.
    branch: str
    base: str  # It is "" unless a base was named.
    has_changes: bool
    has_submodules: bool


def inspect(folder: str, base: str | None = None) -> Project:
    """Describes the checkout that holds `folder`, and changes nothing."""
    if not (root := checkout_root(folder)):
        raise NoRepositoryError(f"{folder} is not in a git repository")
    require_git()
    git = Git(root)
    options = ("--branch", "--no-ahead-behind", "--no-renames", "-unormal", "--ignore-submodules=dirty")
    lines = git.fields("status", "--porcelain=v2", "-z", *options)
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    if headers["branch.oid"] == "(initial)":
        raise WorktreeError(f"{headers['branch.head']} has no commit yet; make one first")
    if headers["branch.head"] == "(detached)":
        raise WorktreeError("HEAD is detached; switch to the branch that the work is for")
    commit = git.resolve(base) if base else ""
    if base and not commit:
        raise WorktreeError(f"{base} names no commit")
    return Project(
        root=root,
        subfolder=os.path.realpath(folder).removeprefix(root).lstrip("/"),
        branch=headers["branch.head"],
        base=commit,
        has_changes=len(lines) > len(headers),
        has_submodules=os.path.exists(f"{root}/.gitmodules"),
    )
