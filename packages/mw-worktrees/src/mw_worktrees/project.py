"""Tell whether a worktree can start from a folder."""

import os
from collections.abc import Sequence
from typing import NamedTuple

from .checkouts import checkout_root
from .errors import NoRepositoryError, WorktreeError
from .git import Git, require_git
from .handle import worktree_in
from .opening import opened


class Project(NamedTuple):
    root: str
    """That of the operator's checkout."""
    subfolder: str
    branch: str
    base: str
    """It is "" unless a base was named."""
    has_changes: bool
    has_submodules: bool
    parent: str = ""
    """The worktree of ours that holds the folder, if one does. `branch` is then its branch."""


def inspect(folder: str, base: str | None = None) -> Project:
    """Describes the checkout that holds `folder`, and changes nothing."""
    if not (root := checkout_root(folder)):
        raise NoRepositoryError(f"{folder} is not in a git repository")
    require_git()
    if parent := worktree_in(root):
        with opened(parent) as site:
            project, branch, has_changes = site.project.root, site.ledger.branch, False
    else:
        project, (branch, has_changes) = root, _status(Git(root))
    commit = Git(project).resolve(base) if base else ""
    if base and not commit:
        raise WorktreeError(f"{base} names no commit")
    subfolder = os.path.realpath(folder).removeprefix(root).lstrip("/")
    has_submodules = os.path.exists(f"{root}/.gitmodules")
    return Project(project, subfolder, branch, commit, has_changes, has_submodules, root if parent else "")


def _status(git: Git) -> tuple[str, bool]:
    options = ("--branch", "--no-ahead-behind", "--no-renames", "-unormal", "--ignore-submodules=dirty")
    lines = git.fields("status", "--porcelain=v2", "-z", *options)
    headers = dict(line[2:].split(" ", 1) for line in lines if line.startswith("# "))
    if headers["branch.oid"] == "(initial)":
        raise WorktreeError(f"{headers['branch.head']} has no commit yet; make one first")
    if headers["branch.head"] == "(detached)":
        raise WorktreeError("HEAD is detached; switch to the branch that the work is for")
    return headers["branch.head"], len(lines) > len(headers)


def with_tracked_files(root: str, paths: Sequence[str]) -> set[str]:
    """Those of these paths in the operator's checkout that are tracked files, or folders with some."""
    files = Git(root).fields("ls-files", "-z", "--", *paths) if paths else []
    return {path for path in paths if any(f"{file}/".startswith(f"{path}/") for file in files)}
